package profile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// numberType is how a whole number is laid out in bytes. Its zero value is u8.
type numberType struct {
	extraBytes        int
	signed, bigEndian bool
}

var numberTypes = []string{
	"u8", "s8", "u16le", "u16be", "s16le", "s16be", "u24le", "u24be", "s24le", "s24be", "u32le", "u32be", "s32le", "s32be",
}

func (t *numberType) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("number type", string(text), "", numberTypes)
	bits, _ := strconv.Atoi(strings.Trim(word, "usleb"))
	*t = numberType{bits/8 - 1, strings.HasPrefix(word, "s"), strings.HasSuffix(word, "be")}
	return err
}

func (t numberType) size() int { return t.extraBytes + 1 }

func (t numberType) bounds() (lowest, highest int64) {
	span := int64(1) << (8 * t.size())
	if t.signed {
		return -span / 2, span/2 - 1
	}
	return 0, span - 1
}

// appendTo needs n to be within bounds.
func (t numberType) appendTo(data []byte, n int64) []byte {
	for i := range t.size() {
		data = append(data, byte(n>>(8*i)))
	}
	if t.bigEndian {
		slices.Reverse(data[len(data)-t.size():])
	}
	return data
}

// numberSpec is a number within a value.
type numberSpec struct {
	At   offset     `yaml:"at" jsonschema:"The offset of its first byte, from 0."`
	Type numberType `yaml:"type" jsonschema:"Its sign, bits and byte order; u8 by default."`
}

func (s numberSpec) read(data []byte) (n int64, ok bool) {
	size := s.Type.size()
	if int(s.At)+size > len(data) {
		return 0, false
	}
	for i, b := range data[s.At:][:size] {
		if s.Type.bigEndian {
			i = size - 1 - i
		}
		n |= int64(b) << (8 * i)
	}
	if _, highest := s.Type.bounds(); n > highest {
		n -= 1 << (8 * size)
	}
	return n, true
}

// offset is a position in a value, or a length.
type offset int

// Validate implements yamlfile.Validator.
func (o offset) Validate() error {
	if o < 0 || o > ble.MaxValueLength {
		return yamlfile.Invalid("%d is not between 0 and %d", o, ble.MaxValueLength)
	}
	return nil
}

// code is a number that people write in hex as often as in decimal.
type code int64

func (c *code) UnmarshalText(text []byte) error {
	digits := strings.ToLower(strings.TrimSpace(string(text)))
	if len(digits) > 1 && digits[0] == '0' && digits[1] != 'x' {
		return yamlfile.Invalid("%s could be hex or decimal", ble.Quote(digits)).WithHint("Put 0x before hex, and no zero before decimal.")
	}
	n, err := strconv.ParseInt(digits, 0, 33)
	if *c = code(n); err != nil {
		return yamlfile.Invalid("%s is not a whole number of up to 32 bits", ble.Quote(digits)).WithHint("Write it in decimal, or in hex after 0x.")
	}
	return nil
}
