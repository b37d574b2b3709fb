// Package argument describes the arguments of a profile's commands. It parses the values that a caller gives, and works
// out how strong each is, so that the owner's cap can be applied to it.
package argument

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Type is the kind of value that an argument holds.
type Type string

const (
	integerType Type = "integer"
	numberType  Type = "number"
	booleanType Type = "boolean"
	choiceType  Type = "choice"
	colourType  Type = "colour"
	textType    Type = "text"
	bytesType   Type = "bytes"
)

// Types lists the names of the argument types.
var Types = []string{"integer", "number", "boolean", "choice", "colour", "text", "bytes"}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("argument type", string(text), "_", Types)
	*t = Type(word)
	return err
}

// Spec is an argument as a profile declares it.
type Spec struct {
	Name        scalar.Identifier                 `yaml:"name,required" jsonschema:"What requests call it, and its variable in frames. A colour gives NAME_red, NAME_green and NAME_blue."`
	Type        Type                              `yaml:"type,required" jsonschema:"What it holds."`
	Description string                            `yaml:"description" jsonschema:"What it means, for agents and people."`
	Min         *float64                          `yaml:"min" jsonschema:"The lowest number, or the fewest bytes."`
	Max         *float64                          `yaml:"max" jsonschema:"The highest number, or the most bytes."`
	Choices     map[scalar.Identifier]scalar.Code `yaml:"choices" jsonschema:"For a choice, the number that each word stands for."`
	Default     *string                           `yaml:"default" jsonschema:"Its value if none is given. Without one, it is required."`
	Strength    Strength                          `yaml:"strength" jsonschema:"In a body or hazard command: rising if a higher number is stronger, falling if it is gentler, and none if the cap should not bound it. By default a number is rising, and every choice counts as 100%."`
	Displayed   bool                              `yaml:"displayed" jsonschema:"For text that the device only shows. Other text and bytes make the command a raw write."`
}

// Validate implements yamlfile.Validator.
func (a *Spec) Validate() error {
	numeric := a.Type == integerType || a.Type == numberType
	switch {
	case numeric && (a.Min == nil || a.Max == nil):
		return yamlfile.Invalid("the argument %s needs `min:` and `max:`", a.Name)
	case !numeric && !a.Free() && (a.Min != nil || a.Max != nil):
		return yamlfile.Invalid("a %s has no min or max", a.Type)
	case (a.Type == choiceType) != (len(a.Choices) > 0):
		return yamlfile.Invalid("an argument has `choices:` if, and only if, its type is choice")
	case a.Displayed && a.Type != textType:
		return yamlfile.Invalid("only text can be `displayed:`")
	}
	if a.Free() {
		a.Min = cmp.Or(a.Min, new(1.0))
		a.Max = cmp.Or(a.Max, new(float64(ble.MaxValueLength)))
	}
	if a.Min != nil && (*a.Min > *a.Max || max(-*a.Min, *a.Max) > math.MaxUint32) {
		return yamlfile.Invalid("min must not be above max, and both must fit in 32 bits")
	}
	if a.Default != nil {
		return a.bind(*a.Default, expression.Variables{})
	}
	return nil
}

// Free reports whether the caller chooses the very bytes that are sent.
func (a *Spec) Free() bool { return a.Type == textType || a.Type == bytesType }

// Words lists the words of a choice, in the order of their numbers.
func (a *Spec) Words() []string {
	words := slices.SortedFunc(maps.Keys(a.Choices), func(x, y scalar.Identifier) int {
		return cmp.Or(cmp.Compare(a.Choices[x], a.Choices[y]), cmp.Compare(x, y))
	})
	return lists.Map(words, func(word scalar.Identifier) string { return string(word) })
}

// Variables lists the variables that the argument sets for the command's frames.
func (a *Spec) Variables() []string {
	name := string(a.Name)
	if a.Type == colourType {
		return []string{name + "_red", name + "_green", name + "_blue"}
	}
	return []string{name}
}
