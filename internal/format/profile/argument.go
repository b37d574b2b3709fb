package profile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

type argumentType string

const (
	integerArgument argumentType = "integer"
	numberArgument  argumentType = "number"
	booleanArgument argumentType = "boolean"
	choiceArgument  argumentType = "choice"
	colourArgument  argumentType = "colour"
	textArgument    argumentType = "text"
	bytesArgument   argumentType = "bytes"
)

var argumentTypes = []string{"integer", "number", "boolean", "choice", "colour", "text", "bytes"}

func (t *argumentType) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("argument type", string(text), "_", argumentTypes)
	*t = argumentType(word)
	return err
}

type argumentSpec struct {
	Name        identifier          `yaml:"name,required" jsonschema:"What requests call it, and its variable in frames. A colour gives NAME_red, NAME_green and NAME_blue."`
	Type        argumentType        `yaml:"type,required" jsonschema:"What it holds."`
	Description string              `yaml:"description" jsonschema:"What it means, for agents and people."`
	Min         *float64            `yaml:"min" jsonschema:"The lowest number, or the fewest bytes."`
	Max         *float64            `yaml:"max" jsonschema:"The highest number, or the most bytes."`
	Choices     map[identifier]code `yaml:"choices" jsonschema:"For a choice, the number that each word stands for."`
	Default     *string             `yaml:"default" jsonschema:"Its value if none is given. Without one, it is required."`
	Strength    strength            `yaml:"strength" jsonschema:"In a body or hazard command: rising if a higher number is stronger, falling if it is gentler, and none if the cap should not bound it. By default a number is rising, and every choice counts as 100%."`
	Displayed   bool                `yaml:"displayed" jsonschema:"For text that the device only shows. Other text and bytes make the command a raw write."`
}

// Validate implements yamlfile.Validator.
func (a *argumentSpec) Validate() error {
	numeric := a.Type == integerArgument || a.Type == numberArgument
	switch {
	case numeric && (a.Min == nil || a.Max == nil):
		return yamlfile.Invalid("the argument %s needs `min:` and `max:`", a.Name)
	case !numeric && !a.free() && (a.Min != nil || a.Max != nil):
		return yamlfile.Invalid("a %s has no min or max", a.Type)
	case (a.Type == choiceArgument) != (len(a.Choices) > 0):
		return yamlfile.Invalid("an argument has `choices:` if, and only if, its type is choice")
	case a.Displayed && a.Type != textArgument:
		return yamlfile.Invalid("only text can be `displayed:`")
	}
	if a.free() {
		a.Min, a.Max = cmp.Or(a.Min, new(1.0)), cmp.Or(a.Max, new(float64(ble.MaxValueLength)))
	}
	if a.Min != nil && (*a.Min > *a.Max || max(-*a.Min, *a.Max) > math.MaxUint32) {
		return yamlfile.Invalid("min must not be above max, and both must fit in 32 bits")
	}
	if a.Default != nil {
		return a.bind(*a.Default, variables{})
	}
	return nil
}

// free reports whether the caller chooses the bytes.
func (a *argumentSpec) free() bool { return a.Type == textArgument || a.Type == bytesArgument }

func (a *argumentSpec) public() Argument {
	return Argument{string(a.Name), string(a.Type), a.Description, a.Min, a.Max, a.choices(), a.Default == nil}
}

func (a *argumentSpec) choices() []string {
	words := slices.SortedFunc(maps.Keys(a.Choices), func(x, y identifier) int {
		return cmp.Or(cmp.Compare(a.Choices[x], a.Choices[y]), cmp.Compare(x, y))
	})
	return mapped(words, func(word identifier) string { return string(word) })
}

func (a *argumentSpec) variables() []string {
	name := string(a.Name)
	if a.Type == colourArgument {
		return []string{name + "_red", name + "_green", name + "_blue"}
	}
	return []string{name}
}

func (a *argumentSpec) expected() string {
	switch a.Type {
	case integerArgument:
		return fmt.Sprintf("a whole number from %v to %v", *a.Min, *a.Max)
	case numberArgument:
		return fmt.Sprintf("a number from %v to %v", *a.Min, *a.Max)
	case booleanArgument:
		return "true or false"
	case choiceArgument:
		return "one of: " + strings.Join(a.choices(), ", ")
	case colourArgument:
		return "a CSS colour name such as orange, #rrggbb, or r,g,b with each from 0 to 255"
	case textArgument:
		return fmt.Sprintf("text of %v to %v bytes", *a.Min, *a.Max)
	}
	return fmt.Sprintf("%v to %v bytes as hex text, such as \"01ff\"", *a.Min, *a.Max)
}

// bind sets the argument's variables.
func (a *argumentSpec) bind(given any, values variables) error {
	text, usable := a.textOf(given)
	parsed, ok := a.parse(text)
	if !usable || !ok {
		return yamlfile.Invalid("%s is not a valid %s", ble.Quote(text), a.Name).With("argument", string(a.Name)).WithHint("Give %s.", a.expected())
	}
	for i, name := range a.variables() {
		values[name] = parsed[i]
	}
	return nil
}

// textOf spells a JSON value as it would be typed. A number cannot stand for hex, whose leading zeros it has lost.
func (a *argumentSpec) textOf(given any) (text string, usable bool) {
	switch value := given.(type) {
	case string:
		return value, true
	case []any:
		return strings.Join(mapped(value, func(item any) string { return fmt.Sprint(item) }), ","), a.Type == colourArgument
	case map[string]any:
		return fmt.Sprint(value), false
	case float64:
		given = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(given), a.Type != bytesArgument && a.Type != colourArgument
}

// parse gives a value for each of the argument's variables.
func (a *argumentSpec) parse(text string) (values []any, ok bool) {
	within := func(n float64) bool { return *a.Min <= n && n <= *a.Max }
	switch a.Type {
	case integerArgument:
		n, ok := yamlfile.Number(text)
		return []any{int(n)}, ok && within(n) && n == math.Trunc(n)
	case numberArgument:
		n, ok := yamlfile.Number(text)
		return []any{n}, ok && within(n)
	case booleanArgument:
		truth, ok := yamlfile.Bool(strings.TrimSpace(text))
		if truth {
			return []any{1}, ok
		}
		return []any{0}, ok
	case choiceArgument:
		n, ok := a.Choices[identifier(folded(text))]
		return []any{int(n)}, ok
	case colourArgument:
		rgb, ok := parseColour(text)
		return []any{int(rgb[0]), int(rgb[1]), int(rgb[2])}, ok
	case textArgument:
		return []any{[]byte(text)}, within(float64(len(text)))
	}
	data, err := ble.ParseHex(text)
	return []any{data}, err == nil && within(float64(len(data)))
}
