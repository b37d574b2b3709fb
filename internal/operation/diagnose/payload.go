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
	HexValue    *string `json:"hex_value,omitempty" jsonschema:"The bytes as hex, such as 01ff or 01 FF, up to 512 bytes. No default: give exactly one of hex_value, text_value and base64_value."`
	TextValue   *string `json:"text_value,omitempty" jsonschema:"The bytes as UTF-8 text, up to 512 bytes, sent with no line ending added. No default: give exactly one of the three."`
	Base64Value *string `json:"base64_value,omitempty" jsonschema:"The bytes as padded base64, such as Af8=, up to 512 bytes. No default: give exactly one of the three."`
	Response    bool    `json:"response,omitempty" jsonschema:"Have the device acknowledge the write. The default is true, so that a refusal shows; set false for a characteristic that has only write-without-response."`
	ReadBack    bool    `json:"read_back,omitempty" jsonschema:"Read the characteristic after writing. The default is false, since many cannot be read."`
	access.Confirmation
}

// bytes returns the value to write, from the one spelling of it that the request has.
func (p Payload) bytes() (value []byte, err error) {
	const hint = "Give the bytes as hex, such as 01ff."
	// Some clients fill unused parameters with "", so an empty one counts as left out.
	orEmpty := func(text *string) string { return *cmp.Or(text, new("")) }
	asHex, asText, asBase64 := orEmpty(p.HexValue), orEmpty(p.TextValue), orEmpty(p.Base64Value)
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
