package schema

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

const maxArgumentBytes = 64 << 10

// Decode checks a call's JSON arguments against the schema, and stores them in request, which already holds the
// defaults. A null argument counts as left out, since some clients send null for every parameter that they do not use.
func (s *Schema) Decode(raw []byte, request any) error {
	if err := s.CheckSize(len(raw)); err != nil {
		return err
	}
	var arguments map[string]any
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &arguments); err != nil {
			return ble.Errorf(ble.ConfigError, "the arguments are not a JSON object").
				WithHint("Send an object, with a key for each parameter.")
		}
	}
	maps.DeleteFunc(arguments, func(_ string, value any) bool { return value == nil })
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if s.Properties[name] == nil {
			return ble.Errorf(ble.ConfigError, "there is no parameter %s", ble.Quote(name)).
				WithHint("%s", spelling.Hint(name, s.Order))
		}
	}
	for _, name := range s.Required {
		if arguments[name] == nil {
			return ble.Errorf(ble.ConfigError, "%s is required", name).
				With("parameter", name).
				WithHint("%s", s.Properties[name].Description)
		}
	}
	// Encoding again turns 5.0, which JSON Schema calls an integer, into 5.
	err := json.Unmarshal(cleanjson.Verbatim(arguments), request)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The path may have embedded structs before the parameter's name, and a key or an index after it.
		for name := range strings.SplitSeq(mismatch.Field, ".") {
			if s.Properties[name] != nil {
				return s.wrongType(name, arguments[name])
			}
		}
	}
	return err
}

// CheckSize refuses arguments whose JSON is too large. A parameter that carries a file has room of its own, in base64.
func (s *Schema) CheckSize(size int) error {
	if size <= maxArgumentBytes {
		return nil
	}
	for _, parameter := range s.Properties {
		if parameter.MaxLength == nil {
			continue
		}
		if room := int(*parameter.MaxLength); size > maxArgumentBytes+room {
			return ble.Errorf(ble.ConfigError, "a call carries a file of at most %d bytes", base64.StdEncoding.DecodedLen(room)).
				WithHint("Use a radio of this machine, or put the file in the server's evidence directory for its tools.")
		}
		return nil
	}
	return ble.Errorf(ble.ConfigError, "the arguments are larger than %d KiB", maxArgumentBytes>>10).
		WithHint("Send less: a value holds at most %d bytes.", ble.MaxValueLength)
}

// wrongType returns the error for an argument whose value is not of its parameter's type.
func (s *Schema) wrongType(name string, value any) error {
	parameter := s.Properties[name]
	expected := typeNames[parameter.Type]
	if parameter.Items != nil {
		expected += " of " + parameter.Items.Type + "s"
	}
	if each, isTyped := parameter.AdditionalProperties.(*Schema); isTyped {
		expected += " of " + each.Type + "s"
	}
	given := ble.Quote(string(cleanjson.Verbatim(value)))
	return ble.Errorf(ble.ConfigError, "%s must be %s, not %s", name, expected, given).
		With("parameter", name).
		WithHint("%s", parameter.Description)
}

// typeNames has the words that error messages use for each JSON Schema type.
var typeNames = map[string]string{
	"string":  "a string",
	"number":  "a number",
	"integer": "a whole number",
	"boolean": "true or false",
	"array":   "a list",
	"object":  "an object",
}
