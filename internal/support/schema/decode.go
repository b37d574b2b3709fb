package schema

import (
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

// Decode fills in request, which holds the defaults. Null counts as left out,
// since some clients send it for every parameter that they do not use.
func (s *Schema) Decode(raw []byte, request any) error {
	if len(raw) > maxArgumentBytes {
		return ble.Errorf(ble.ConfigError, "the arguments are larger than %d KiB", maxArgumentBytes>>10).
			WithHint("Send less: a value holds at most %d bytes.", ble.MaxValueLength)
	}
	var arguments map[string]any
	if len(raw) > 0 && json.Unmarshal(raw, &arguments) != nil {
		return ble.Errorf(ble.ConfigError, "the arguments are not a JSON object").WithHint("Send an object, with a key for each parameter.")
	}
	maps.DeleteFunc(arguments, func(_ string, value any) bool { return value == nil })
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if s.Properties[name] == nil {
			return ble.Errorf(ble.ConfigError, "there is no parameter %s", ble.Quote(name)).WithHint("%s", spelling.Hint(name, s.Order))
		}
	}
	for _, name := range s.Required {
		if arguments[name] == nil {
			return ble.Errorf(ble.ConfigError, "%s is required", name).With("parameter", name).WithHint("%s", s.Properties[name].Description)
		}
	}
	// Encoding again turns 5.0, which JSON Schema calls an integer, into 5.
	err := json.Unmarshal(cleanjson.Verbatim(arguments), request)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		parameter := s.Properties[name]
		expected := typeNames[parameter.Type]
		if parameter.Items != nil {
			expected += " of " + parameter.Items.Type + "s"
		}
		return ble.Errorf(ble.ConfigError, "%s must be %s, not %s", name, expected, ble.Quote(string(cleanjson.Verbatim(arguments[name])))).
			With("parameter", name).WithHint("%s", parameter.Description)
	}
	return err
}

var typeNames = map[string]string{
	"string": "a string", "number": "a number", "integer": "a whole number", "boolean": "true or false", "array": "a list", "object": "an object",
}
