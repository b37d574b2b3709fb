package argument

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Bind checks a caller's args against a command's specs, applies the defaults, and returns the variables for the
// command's frames. Each of args is a JSON value, or text as typed at a shell.
func Bind(command scalar.Identifier, specs []*Spec, args map[string]any) (expression.Variables, error) {
	names := lists.Map(specs, func(a *Spec) string { return string(a.Name) })
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(names, name) {
			return nil, yamlfile.Invalid("the command %s has no argument %s", command, ble.Quote(name)).
				WithHint("%s", spelling.Hint(name, names))
		}
	}
	values := expression.Variables{}
	for _, a := range specs {
		given := args[string(a.Name)]
		if given == nil && a.Default == nil {
			return nil, yamlfile.Invalid("the command %s needs the argument %s", command, a.Name).
				WithHint("Give %s.", a.expected())
		}
		if given == nil {
			given = *a.Default
		}
		if err := a.bind(given, values); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// bind parses the given value, and stores it in values under the argument's variables.
func (a *Spec) bind(given any, values expression.Variables) error {
	text, usable := a.textOf(given)
	parsed, ok := a.parse(text)
	if !usable || !ok {
		return yamlfile.Invalid("%s is not a valid %s", ble.Quote(text), a.Name).With("argument", string(a.Name)).
			WithHint("Give %s.", a.expected())
	}
	for i, name := range a.Variables() {
		values[name] = parsed[i]
	}
	return nil
}

// expected describes the values that the argument accepts, for a hint.
func (a *Spec) expected() string {
	switch a.Type {
	case integerType:
		return fmt.Sprintf("a whole number from %v to %v", *a.Min, *a.Max)
	case numberType:
		return fmt.Sprintf("a number from %v to %v", *a.Min, *a.Max)
	case booleanType:
		return "true or false"
	case choiceType:
		return "one of: " + strings.Join(a.Words(), ", ")
	case colourType:
		return "a CSS colour name such as orange, #rrggbb, or r,g,b with each from 0 to 255"
	case textType:
		return fmt.Sprintf("text of %v to %v bytes", *a.Min, *a.Max)
	}
	return fmt.Sprintf("%v to %v bytes as hex text, such as \"01ff\"", *a.Min, *a.Max)
}

// textOf converts a JSON value to the text that a person would type for it. usable is false if that kind of JSON value
// does not suit the argument. For example, a number cannot stand for hex, because it has lost its leading zeros.
func (a *Spec) textOf(given any) (text string, usable bool) {
	switch value := given.(type) {
	case string:
		return value, true
	case []any:
		items := lists.Map(value, func(item any) string { return fmt.Sprint(item) })
		return strings.Join(items, ","), a.Type == colourType
	case map[string]any:
		return fmt.Sprint(value), false
	case float64:
		given = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(given), a.Type != bytesType && a.Type != colourType
}

// parse returns a value for each of the argument's variables.
func (a *Spec) parse(text string) (values []any, ok bool) {
	within := func(n float64) bool { return *a.Min <= n && n <= *a.Max }
	switch a.Type {
	case integerType:
		n, ok := yamlfile.Number(text)
		return []any{int(n)}, ok && within(n) && n == math.Trunc(n)
	case numberType:
		n, ok := yamlfile.Number(text)
		return []any{n}, ok && within(n)
	case booleanType:
		truth, ok := yamlfile.Bool(strings.TrimSpace(text))
		if truth {
			return []any{1}, ok
		}
		return []any{0}, ok
	case choiceType:
		n, ok := a.Choices[scalar.Fold(text)]
		return []any{int(n)}, ok
	case colourType:
		rgb, ok := parseColour(text)
		return []any{int(rgb[0]), int(rgb[1]), int(rgb[2])}, ok
	case textType:
		return []any{[]byte(text)}, within(float64(len(text)))
	}
	data, err := ble.ParseHex(text)
	return []any{data}, err == nil && within(float64(len(data)))
}
