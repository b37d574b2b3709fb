package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// onField returns the check on one decoded field. The field must be present and have a value.
func onField(name spec.Label, want spec.FieldCheck) check {
	return check{
		key: "decoded." + string(name), expected: words(want),
		holds: func(v *Value) bool {
			field := v.field(name)
			return field != nil && accepts(want, field.Value)
		},
		actual: func(v *Value) string { return v.describeField(name, want) },
	}
}

// field returns the decoded field with that name, or nil.
func (v *Value) field(name spec.Label) *decode.Field {
	if v.Decoded == nil {
		return nil
	}
	if i := slices.IndexFunc(v.Decoded.Fields, func(f decode.Field) bool { return f.Name == string(name) }); i >= 0 {
		return &v.Decoded.Fields[i]
	}
	return nil
}

func (v *Value) fieldNames() (names []string) {
	if v.Decoded != nil {
		for _, f := range v.Decoded.Fields {
			names = append(names, f.Name)
		}
	}
	return names
}

// omits reports whether v is well formed and leaves the field out, as many formats allow.
func (v *Value) omits(name spec.Label) bool {
	return v.Decoded != nil && v.Decoded.Error == "" && v.field(name) == nil
}

func (v *Value) describeField(name spec.Label, want spec.FieldCheck) string {
	switch field := v.field(name); {
	case v.Decoded == nil:
		return asHex(v) + ", which is in no known format and so has no fields"
	case v.omits(name):
		return "no such field; " + listFields(v.fieldNames())
	case field == nil:
		return fmt.Sprintf(
			"%s, which cannot be decoded (%s); %s",
			asHex(v),
			v.Decoded.Error,
			listFields(v.fieldNames()),
		)
	case field.Value == nil:
		return fmt.Sprintf("no value (%s); %s", field.Missing, listFields(v.fieldNames()))
	default:
		text := (&decode.Value{Fields: decode.Fields{*field}}).String()
		if want.Equals == nil && numbersOf(field.Value) == nil {
			text += ", which is not a number"
		}
		return text
	}
}

func listFields(names []string) string {
	if len(names) == 0 {
		return "there are no fields"
	}
	return "the fields are " + strings.Join(names, ", ")
}

func accepts(f spec.FieldCheck, actual any) bool {
	if f.Equals == nil {
		numbers := numbersOf(actual)
		return len(numbers) > 0 &&
			(f.Min == nil || slices.Min(numbers) >= *f.Min) &&
			(f.Max == nil || slices.Max(numbers) <= *f.Max)
	}
	verbatim := func(text string) (string, bool) { return text, true }
	switch actual := actual.(type) {
	case float64, []float64:
		return equalAs(yamlfile.Number, f.Equals, numbersOf(actual)...)
	case bool:
		return equalAs(yamlfile.Bool, f.Equals, actual)
	case string:
		return equalAs(verbatim, f.Equals, actual)
	case []string:
		return equalAs(verbatim, f.Equals, actual...)
	default:
		return false
	}
}

// equalAs parses the text that was typed as the field's own type, and compares it with the actual values.
func equalAs[T comparable](parse func(string) (T, bool), typed []spec.WholeText, actual ...T) bool {
	return slices.EqualFunc(typed, actual, func(text spec.WholeText, item T) bool {
		parsed, ok := parse(string(text))
		return ok && parsed == item
	})
}

func numbersOf(actual any) []float64 {
	if number, ok := actual.(float64); ok {
		return []float64{number}
	}
	numbers, _ := actual.([]float64)
	return numbers
}

// words describes the check, for the "expected" part of a mismatch.
func words(f spec.FieldCheck) string {
	switch {
	case f.Equals == nil:
		return boundWords(spec.Bound{Min: f.Min, Max: f.Max})
	case len(f.Equals) == 1:
		return string(f.Equals[0])
	default:
		return fmt.Sprint(f.Equals)
	}
}
