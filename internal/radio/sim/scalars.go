package sim

import (
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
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
		return yamlfile.Invalid("both hex and text are given").WithHint("Keep one of them.")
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

// attCode is an ATT error code, or 0 for none.
type attCode byte

func (c *attCode) UnmarshalText(text []byte) error {
	n, err := yamlfile.Code("ATT error code", string(text), 8)
	*c = attCode(n)
	return err
}

// mtu is a device's ATT MTU. 0 simulates a radio that cannot tell what it is.
type mtu int

func (m *mtu) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "unknown") {
		*m = 0
		return nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil || n < ble.MinMTU || n > ble.MaxMTU {
		return yamlfile.Invalid("%s is not an MTU", ble.Quote(string(text))).WithHint("Give 23 to 517, or unknown.")
	}
	*m = mtu(n)
	return nil
}
