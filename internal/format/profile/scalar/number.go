package scalar

import (
	"math"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// NumberType is how a number is laid out in bytes, such as u16le. Its zero value is u8.
type NumberType struct {
	// extraBytes is the size less one, which makes the zero value one byte long.
	extraBytes        int
	signed, bigEndian bool
	// float is true for IEEE 754 single precision.
	float bool
}

// NumberTypes lists the names of the number types.
var NumberTypes = []string{
	"u8", "s8", "u16le", "u16be", "s16le", "s16be",
	"u24le", "u24be", "s24le", "s24be", "u32le", "u32be", "s32le", "s32be", "f32le", "f32be",
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *NumberType) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("number type", string(text), "", NumberTypes)
	bits, _ := strconv.Atoi(strings.Trim(word, "usfleb"))
	*t = NumberType{
		bits/8 - 1,
		strings.HasPrefix(word, "s"),
		strings.HasSuffix(word, "be"),
		strings.HasPrefix(word, "f"),
	}
	return err
}

// Size returns how many bytes a number of the type takes.
func (t NumberType) Size() int { return t.extraBytes + 1 }

// Layout returns the type's size and byte order, in the form that a program uses.
func (t NumberType) Layout() program.Layout {
	if t.Size() == 1 {
		return program.Layout{}
	}
	return program.Layout{Size: t.Size(), BigEndian: t.bigEndian}
}

// IsFloat reports whether the type can hold a fraction.
func (t NumberType) IsFloat() bool { return t.float }

// Bounds returns the lowest and the highest number that the type can hold. For a float, they bound the whole numbers
// that it holds exactly.
func (t NumberType) Bounds() (lowest, highest int64) {
	if t.float {
		return -1 << 24, 1 << 24
	}
	span := int64(1) << (8 * t.Size())
	if t.signed {
		return -span / 2, span/2 - 1
	}
	return 0, span - 1
}

// Append adds the bytes of n to data. n must be within the type's Bounds.
func (t NumberType) Append(data []byte, n int64) []byte {
	if t.float {
		return t.AppendFloat(data, float64(n))
	}
	return append(data, t.Layout().Encode(uint32(n))...)
}

// AppendFloat adds the bytes of the float that is nearest to n. The type must be a float.
func (t NumberType) AppendFloat(data []byte, n float64) []byte {
	return append(data, t.Layout().Encode(math.Float32bits(float32(n)))...)
}

// Value returns the number in data, which must have the type's Size. A float may be NaN or infinite.
func (t NumberType) Value(data []byte) float64 {
	n := int64(t.Layout().Decode(data))
	if t.float {
		// The shortest decimal that has these bits is what the device meant: 21.3, and not 21.299999237.
		shortest := strconv.FormatFloat(float64(math.Float32frombits(uint32(n))), 'g', -1, 32)
		number, _ := strconv.ParseFloat(shortest, 64)
		return number
	}
	if _, highest := t.Bounds(); n > highest {
		n -= 1 << (8 * len(data))
	}
	return float64(n)
}

// Number says where a number is within a value, and how it is laid out.
type Number struct {
	At   Offset     `yaml:"at" jsonschema:"The offset of its first byte, from 0."`
	Type NumberType `yaml:"type" jsonschema:"Its sign, bits and byte order; u8 by default."`
}

// Read returns the whole number in data. ok is false if data is too short to hold it.
func (s Number) Read(data []byte) (n int64, ok bool) {
	size := s.Type.Size()
	if int(s.At)+size > len(data) {
		return 0, false
	}
	return int64(s.Type.Value(data[s.At:][:size])), true
}

// Offset is a position in a value, or a length, in bytes.
type Offset int

// Validate implements yamlfile.Validator.
func (o Offset) Validate() error {
	if o < 0 || o > ble.MaxValueLength {
		return yamlfile.Invalid("%d is not between 0 and %d", o, ble.MaxValueLength)
	}
	return nil
}

// Code is a whole number that a profile may write in decimal, or in hex after 0x.
type Code int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Code) UnmarshalText(text []byte) error {
	digits := strings.ToLower(strings.TrimSpace(string(text)))
	if len(digits) > 1 && digits[0] == '0' && digits[1] != 'x' {
		return yamlfile.Invalid("%s could be hex or decimal", ble.Quote(digits)).
			WithHint("Put 0x before hex, and no zero before decimal.")
	}
	n, err := strconv.ParseInt(digits, 0, 33)
	*c = Code(n)
	if err != nil {
		return yamlfile.Invalid("%s is not a whole number of up to 32 bits", ble.Quote(digits)).
			WithHint("Write it in decimal, or in hex after 0x.")
	}
	return nil
}
