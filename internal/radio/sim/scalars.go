package sim

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/yamlfile"
)

// Value is bytes, written as hex or as text.
type Value struct {
	Hex  ble.Hex `yaml:"hex" jsonschema:"The bytes as hex, such as 01ff."`
	Text string  `yaml:"text" jsonschema:"The bytes as UTF-8 text."`
}

// Validate implements yamlfile.Validator.
func (v *Value) Validate() error { return checkValues(len(v.Hex) > 0 && v.Text != "", v.bytes()) }

func (v *Value) bytes() []byte { return append([]byte(v.Text), v.Hex...) }

// Values is a list of values, written as hex or as text.
type Values struct {
	Hex  []ble.Hex `yaml:"hex" jsonschema:"The values to notify, each as hex."`
	Text []string  `yaml:"text" jsonschema:"The values to notify, each as UTF-8 text."`
}

// Validate implements yamlfile.Validator.
func (v *Values) Validate() error { return checkValues(len(v.Hex) > 0 && len(v.Text) > 0, v.list()...) }

func (v *Values) list() [][]byte {
	var list [][]byte
	for _, value := range v.Hex {
		list = append(list, value)
	}
	for _, text := range v.Text {
		list = append(list, []byte(text))
	}
	return list
}

func checkValues(bothSpellings bool, values ...[]byte) error {
	if bothSpellings {
		return invalid("both hex and text are given", "Keep one of them.")
	}
	for _, value := range values {
		if len(value) > ble.MaxValueLength {
			return ble.TooLong(len(value)).WithHint("Shorten the value.")
		}
	}
	return nil
}

type property string

func (p *property) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("property", string(text), "-", ble.KnownProperties)
	*p = property(word)
	return err
}

type pairingMethod string

var pairingMethods = []string{string(ble.JustWorks), string(ble.PasskeyEntry), string(ble.NumericComparison)}

func (m *pairingMethod) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("pairing method", string(text), "_", pairingMethods)
	*m = pairingMethod(word)
	return err
}

type companyID uint16

func (c *companyID) UnmarshalText(text []byte) error {
	n, err := parseCode("company id", string(text), 16)
	*c = companyID(n)
	return err
}

// attCode is an ATT error code, or 0 for none.
type attCode byte

func (c *attCode) UnmarshalText(text []byte) error {
	n, err := parseCode("ATT error code", string(text), 8)
	*c = attCode(n)
	return err
}

// parseCode reads hex or decimal, and refuses digits such as 0499 that could be either.
func parseCode(what, text string, bits int) (uint64, error) {
	digits, isHex := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	base := 10
	if isHex || strings.ContainsAny(digits, "abcdef") {
		base = 16
	} else if digits != "" && digits[0] == '0' && len(strings.TrimLeft(digits, "0")) > 1 {
		return 0, invalid(fmt.Sprintf("the %s %s could be hex or decimal", what, ble.Quote(text)), "Put 0x before hex, and no zero before decimal.")
	}
	n, err := strconv.ParseUint(digits, base, bits)
	if err != nil {
		return 0, invalid(fmt.Sprintf("%s is not a valid %s", ble.Quote(text), what), fmt.Sprintf("Give a number up to %#x.", 1<<bits-1))
	}
	return n, nil
}

// mtu is 0 for a radio that cannot tell.
type mtu int

func (m *mtu) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "unknown") {
		*m = 0
		return nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil || n < ble.MinMTU || n > ble.MaxMTU {
		return invalid(ble.Quote(string(text))+" is not an MTU", "Give 23 to 517, or unknown.")
	}
	*m = mtu(n)
	return nil
}
