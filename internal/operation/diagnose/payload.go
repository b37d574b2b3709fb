package diagnose

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
)

// Payload is what to write, and how.
type Payload struct {
	HexValue    *string `json:"hex_value,omitempty" jsonschema:"Up to 512 bytes, such as 01ff. Give one of the three values; no default."`
	TextValue   *string `json:"text_value,omitempty" jsonschema:"Or UTF-8 text. No default."`
	Base64Value *string `json:"base64_value,omitempty" jsonschema:"Or base64. No default."`
	LineEnding  string  `json:"line_ending,omitempty" jsonschema:"Added to text: lf, crlf or cr. Default none."`
	Response    bool    `json:"response,omitempty" jsonschema:"Default true; false for write-without-response."`
	ReadBack    bool    `json:"read_back,omitempty" jsonschema:"Read it afterwards. Default false."`
	access.Confirmation
}

// LineEndings holds the bytes of each value of LineEnding.
var LineEndings = map[string]string{"": "", "none": "", "lf": "\n", "crlf": "\r\n", "cr": "\r"}

// bytes returns the value to write, from the one spelling of it that the request has.
func (p Payload) bytes() (value []byte, err error) {
	const hint = "Give the bytes as hex, such as 01ff."
	// Some clients fill unused parameters with "", so an empty one counts as left out.
	orEmpty := func(text *string) string { return *cmp.Or(text, new("")) }
	asHex, asText, asBase64 := orEmpty(p.HexValue), orEmpty(p.TextValue), orEmpty(p.Base64Value)
	ending, known := LineEndings[strings.ToLower(strings.TrimSpace(p.LineEnding))]
	switch {
	case !known:
		return nil, ble.Errorf(ble.ConfigError, "%s is not a line ending", ble.Quote(p.LineEnding)).
			WithHint("Use lf, crlf or cr.")
	case ending != "" && (p.TextValue == nil || asHex != "" || asBase64 != ""):
		return nil, ble.Errorf(ble.ConfigError, "a line ending is only added to text").
			WithHint("Give the value as text, or put the ending in its bytes.")
	}
	asText += ending
	given := slices.DeleteFunc([]string{asHex, asText, asBase64}, func(text string) bool { return text == "" })
	switch {
	case len(given) == 0 && p.TextValue != nil && p.HexValue == nil && p.Base64Value == nil:
		return []byte{}, nil // empty text, alone, is the way to write no bytes
	case len(given) != 1:
		return nil, ble.Errorf(ble.ConfigError, "give exactly one value to write: hex, text or base64").WithHint(hint)
	case asText != "":
		value = []byte(asText)
	case asHex != "":
		if value, err = ble.ParseHex(asHex); err != nil {
			return nil, err
		}
	default:
		if value, err = base64.StdEncoding.Strict().DecodeString(strings.TrimSpace(asBase64)); err != nil {
			return nil, ble.Errorf(ble.ConfigError, "%s is not base64", ble.Quote(asBase64)).
				WithHint("Use the standard alphabet, with padding, such as Af8=.")
		}
	}
	switch {
	case len(value) == 0:
		return nil, ble.Errorf(ble.ConfigError, "the value has no bytes").WithHint(hint)
	case len(value) > ble.MaxValueLength:
		return nil, ble.TooLong(len(value))
	}
	return value, nil
}
