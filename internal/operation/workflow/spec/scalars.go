package spec

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Label is a short name that is repeated in results, such as a step's id.
type Label string

// Validate implements yamlfile.Validator.
func (l *Label) Validate() error {
	const longest = 200
	*l = Label(strings.TrimSpace(string(*l)))
	if *l == "" || len(*l) > longest {
		return yamlfile.Invalid("%s is empty, or longer than %d bytes", l.quoted(), longest).
			WithHint("Give a short name.")
	}
	return nil
}

func (l *Label) quoted() string { return ble.Quote(string(*l)) }

// Seconds is a length of time, written as 2.5 or with a unit.
type Seconds float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Seconds) UnmarshalText(text []byte) error {
	const longest = 365 * 24 * 3600
	number, ok := yamlfile.Number(string(text))
	if length, hasUnit := yamlfile.Duration(string(text)); hasUnit {
		number, ok = length.Seconds(), true
	}
	if !ok || number < 0 || number > longest {
		return yamlfile.Invalid("%s is not a length of time up to a year", ble.Quote(string(text))).
			WithHint("Give seconds, such as 2.5, or a number with a unit, such as 500ms.")
	}
	*s = Seconds(number)
	return nil
}

// Or returns the time, or fallback if the file left it out.
func (s *Seconds) Or(fallback Seconds) Seconds {
	if s == nil {
		return fallback
	}
	return *s
}

// Duration returns the same length of time as a time.Duration.
func (s *Seconds) Duration() time.Duration { return time.Duration(float64(*s) * float64(time.Second)) }

// Count is a number of things, which cannot be negative.
type Count int

// Validate implements yamlfile.Validator.
func (c Count) Validate() error {
	if c < 0 {
		return yamlfile.Invalid("a count cannot be %d", c).WithHint("Give 0 or more.")
	}
	return nil
}

// HexBytes is bytes written as hex. There must be at least one, and no more than a characteristic can hold.
type HexBytes []byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *HexBytes) UnmarshalText(text []byte) (err error) {
	if *h, err = ble.ParseHex(string(text)); err != nil {
		return err
	}
	return checkLength(len(*h))
}

func (h *HexBytes) String() string { return hex.EncodeToString(*h) }

// base64Bytes is bytes written as base64, with the same limits as HexBytes.
type base64Bytes []byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *base64Bytes) UnmarshalText(text []byte) (err error) {
	if *b, err = base64.StdEncoding.Strict().DecodeString(strings.TrimSpace(string(text))); err != nil {
		return yamlfile.Invalid("%s is not base64", ble.Quote(string(text))).
			WithHint("Use the standard alphabet, with padding, such as Af8=.")
	}
	return checkLength(len(*b))
}

// WholeText is the entire text of one value. It may be empty.
type WholeText string

// Validate implements yamlfile.Validator.
func (t WholeText) Validate() error { return checkLength(max(len(t), 1)) }

// Phrase is text to look for in a value. It may not be empty, since that would always be found.
type Phrase string

// Validate implements yamlfile.Validator.
func (p Phrase) Validate() error { return checkLength(len(p)) }

// Pattern is a regular expression. It is kept as text until its step runs, since a compiled one can be large.
type Pattern string

// Validate implements yamlfile.Validator.
func (p Pattern) Validate() error {
	if err := checkLength(len(p)); err != nil {
		return err
	}
	if _, err := syntax.Parse(string(p), syntax.Perl); err != nil {
		problem := strings.TrimPrefix(err.Error(), "error parsing regexp: ")
		return yamlfile.Invalid("%s is not a regular expression: %s", ble.Quote(string(p)), ble.CleanText(problem)).
			WithHint("Put it in single quotes, and use RE2's syntax, which has no lookaround or backreferences.")
	}
	return nil
}

// DeviceReason is one of DeviceReasons.
type DeviceReason ble.Reason

// DeviceReasons lists the reasons of the errors that a device can cause by refusing or ignoring a request.
var DeviceReasons = []string{string(ble.PermissionDenied), string(ble.ProtocolError), string(ble.Timeout)}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *DeviceReason) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("reason", string(text), "_", DeviceReasons)
	if err != nil {
		return yamlfile.Invalid("%s is not an error that can be expected of a device", ble.Quote(string(text))).
			WithHint("Use one of %s; or `{att_error: 0x80}`; or for a lost link, `disconnect: true`.",
				strings.Join(DeviceReasons, ", "))
	}
	*r = DeviceReason(word)
	return nil
}

// ATTCode is an ATT error code.
type ATTCode byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *ATTCode) UnmarshalText(text []byte) error {
	code, ok := yamlfile.Number(string(text))
	if !ok || code < 1 || code > 0xff || code != math.Trunc(code) {
		return yamlfile.Invalid("%s is not an ATT error code", ble.Quote(string(text))).
			WithHint("Give one from 0x01 to 0xff.")
	}
	*c = ATTCode(code)
	return nil
}

func checkLength(length int) error {
	switch {
	case length == 0:
		return yamlfile.Invalid("the value is empty").WithHint("Give at least one byte, or remove the key.")
	case length > ble.MaxValueLength:
		return ble.TooLong(length).WithHint("Shorten the value.")
	default:
		return nil
	}
}
