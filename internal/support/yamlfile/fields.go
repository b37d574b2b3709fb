package yamlfile

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is a struct field that a file can set. It is tagged `yaml:"key"`,
// `yaml:"key,required"` or `yaml:"key,shorthand"`.
type Field struct {
	reflect.StructField
	Key      string
	Required bool
	// Shorthand says that a value which stands in place of the whole mapping goes to this field.
	Shorthand bool
}

// Fields lists the fields of a struct type, those of embedded structs included. The list is shared.
func Fields(t reflect.Type) []Field { return layoutOf(t).settable }

type layout struct {
	visible  []reflect.StructField
	settable []Field
}

// layouts halves the time that a command takes to load the shipped profiles.
var layouts sync.Map

func layoutOf(t reflect.Type) layout {
	cached, _ := layouts.Load(t)
	l, found := cached.(layout)
	if found {
		return l
	}
	l.visible = reflect.VisibleFields(t)
	for _, field := range l.visible {
		if key, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" {
			l.settable = append(l.settable, Field{field, key, option == "required", option == "shorthand"})
		}
	}
	layouts.Store(t, l)
	return l
}

// Key is a key that a file gave, spelt as its tag spells it.
type Key struct {
	Name string
	Line Line
}

// Keys is the keys of one mapping. A struct field of this type receives the struct's own.
type Keys []Key

// Line is where the key was given, or 0 if it was not.
func (k Keys) Line(name string) Line {
	if i := slices.IndexFunc(k, func(key Key) bool { return key.Name == name }); i >= 0 {
		return k[i].Line
	}
	return 0
}

// Has reports whether the key was given.
func (k Keys) Has(name string) bool { return k.Line(name) != 0 }
