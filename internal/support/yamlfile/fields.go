package yamlfile

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// Field is a struct field that a file can set. It is tagged `yaml:"key"`,
// `yaml:"key,required"` or `yaml:"key,shorthand"`.
type Field struct {
	reflect.StructField
	Key      string
	Required bool
	// Shorthand marks the field that receives the value when a file gives a single value or a list in place of the
	// struct's mapping.
	Shorthand bool
}

// Fields lists the fields of a struct type that a file can set, including those of embedded structs.
// The list is shared between callers, so do not modify it.
func Fields(t reflect.Type) []Field { return layoutOf(t).fields }

// layout is what the decoder needs to know about a struct type.
type layout struct {
	fields []Field
	// byKey finds a field by foldKey of its key.
	byKey map[string]*Field
	// shorthand is nil if the struct has no shorthand field.
	shorthand *Field
	// lineIndex and keysIndex locate the struct's fields of type Line and Keys. Each is nil if there is no such field.
	lineIndex, keysIndex []int
}

// layouts caches a *layout for each reflect.Type. Reflecting on a type is slow, and a file has many structs of one
// type.
var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if cached, found := layouts.Load(t); found {
		return cached.(*layout)
	}
	l := &layout{byKey: map[string]*Field{}}
	for _, visible := range reflect.VisibleFields(t) {
		key, option, _ := strings.Cut(visible.Tag.Get("yaml"), ",")
		switch {
		case key != "":
			field := &Field{visible, key, option == "required", option == "shorthand"}
			l.fields = append(l.fields, *field)
			l.byKey[foldKey(key)] = field
			if field.Shorthand {
				l.shorthand = field
			}
		case visible.Type == reflect.TypeFor[Line]():
			l.lineIndex = visible.Index
		case visible.Type == reflect.TypeFor[Keys]():
			l.keysIndex = visible.Index
		}
	}
	layouts.Store(t, l)
	return l
}

// fieldFor returns the field that a key sets. The error for an unknown key suggests the nearest known one.
func (l *layout) fieldFor(key *yaml.Node) (*Field, error) {
	if field := l.byKey[foldKey(key.Value)]; field != nil {
		return field, nil
	}
	known := lists.Map(l.fields, func(f Field) string { return f.Key })
	return nil, Line(key.Line).Errorf("unknown key %s", ble.Quote(key.Value)).
		WithHint("%s", spelling.Hint(key.Value, known))
}

// foldKey returns the form in which keys are compared, which ignores letter case and treats - as _.
func foldKey(key string) string { return strings.ReplaceAll(strings.ToLower(key), "-", "_") }

// Key is a key that appears in a file. Name is spelt as in the field's tag, however the file spelt it.
type Key struct {
	Name string
	Line Line
}

// Keys lists the keys of one mapping. If a struct has a field of this type, the decoder fills it with the keys that the
// file gave for that struct.
type Keys []Key

// Line returns the line of the named key, or 0 if the file did not give it.
func (k Keys) Line(name string) Line {
	if i := slices.IndexFunc(k, func(key Key) bool { return key.Name == name }); i >= 0 {
		return k[i].Line
	}
	return 0
}

// Has reports whether the key was given.
func (k Keys) Has(name string) bool { return k.Line(name) != 0 }
