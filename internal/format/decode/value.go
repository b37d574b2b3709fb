// Package decode turns the bytes of characteristics, descriptors and
// advertisements into named values with units.
//
// Text from a device passes through ble.CleanText, so a Value is safe to show.
package decode

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/gattkeeper/gattkeeper/internal/support/jsonfield"
)

// Value is the decoded meaning of some bytes.
type Value struct {
	// Format names the layout, such as "heart_rate_measurement" or "bthome_v2".
	Format string `json:"format"`
	Fields Fields `json:"fields"`
	// Variant names the known departure from the standard layout by which the bytes were read, if any.
	Variant string `json:"variant,omitempty"`
	// Error says how the bytes are short or malformed. A field that has a value is sound even so.
	Error string `json:"error,omitempty"`
	// Possible lists fields that the format's other values may have, each with a made-up value. It is shared, so do not
	// modify it.
	Possible Fields `json:"-"`
	// Source is set for a value that was advertised.
	Source Source `json:"-"`
}

// Fields marshals as one JSON object, keyed by Name and in order.
type Fields []Field

// Field is one part of a Value. It has a Value or is Missing, never both.
type Field struct {
	// Name is snake_case, and unique within its Value.
	Name string `json:"-"`
	// Value is a finite float64, a bool, a string, a []float64 or a []string.
	// Integers that a float64 cannot hold are decimal strings.
	Value any    `json:"value,omitempty"`
	Unit  string `json:"unit,omitempty"`
	// Missing says why there is no value, such as "not available".
	Missing string `json:"missing,omitempty"`
	// IsEvent marks, in a Value's Possible, a field that reports something that happened, and not a state that lasts.
	IsEvent bool `json:"-"`
}

// Named returns the field that has a name, or nil.
func (fields Fields) Named(name string) *Field {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return &fields[i]
	}
	return nil
}

// Numbers returns the field's number, or its list of numbers. It is empty for any other field.
func (f Field) Numbers() []float64 {
	if number, ok := f.Value.(float64); ok {
		return []float64{number}
	}
	list, _ := f.Value.([]float64)
	return list
}

// MarshalJSON implements json.Marshaler.
func (fields Fields) MarshalJSON() ([]byte, error) {
	var object jx.Writer
	fields.Encode(&object)
	return object.Buf, nil
}

// UnmarshalJSON implements json.Unmarshaler, for a result that a server has sent.
func (fields *Fields) UnmarshalJSON(data []byte) error {
	return jsonfield.Each(data, func(name string, field Field) {
		field.Name, field.Value = name, jsonfield.Typed(field.Value)
		*fields = append(*fields, field)
	})
}

// Encode writes the fields' JSON. It does without reflection, since a log may have millions of values.
func (fields Fields) Encode(object *jx.Writer) {
	object.ObjStart()
	for _, field := range fields {
		jsonfield.Separate(object)
		object.FieldStart(field.Name)
		object.ObjStart()
		jsonfield.Any(object, "value", field.Value)
		jsonfield.Text(object, "unit", field.Unit)
		jsonfield.Text(object, "missing", field.Missing)
		object.ObjEnd()
	}
	object.ObjEnd()
}

// String returns the value as one line for people to read. It is empty for a nil Value.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	parts := make([]string, len(v.Fields))
	for i, field := range v.Fields {
		parts[i] = field.Text()
		if len(v.Fields) > 1 || v.Error != "" {
			parts[i] = field.Name + " " + parts[i]
		}
	}
	line := strings.Join(parts, ", ")
	if v.Variant != "" {
		line += "; variant: " + v.Variant
	}
	switch {
	case v.Error == "":
		return line
	case line == "":
		return "error: " + v.Error
	default:
		return line + "; error: " + v.Error
	}
}

// Text returns the value with its unit, or why it is missing.
func (f Field) Text() string {
	var words []string
	switch value := f.Value.(type) {
	case nil:
		return f.Missing
	case bool:
		words = []string{strconv.FormatBool(value)}
	case string:
		words = []string{cmp.Or(value, `""`)}
	case float64:
		words = []string{formatNumber(value)}
	case []float64:
		for _, n := range value {
			words = append(words, formatNumber(n))
		}
	case []string:
		words = value
	}
	switch {
	case len(words) == 0:
		return "none"
	case f.Unit == "":
		return strings.Join(words, " ")
	default:
		return strings.Join(words, " ") + " " + f.Unit
	}
}

// formatNumber writes n in full, and uses an exponent only for the magnitudes at which encoding/json does.
func formatNumber(n float64) string {
	if size := max(n, -n); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(n, 'e', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
