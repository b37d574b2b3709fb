package decode

import (
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"unicode/utf16"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// Presented decodes a characteristic's value according to format, the bytes of its Presentation Format descriptor. The
// result has one field, "value". It returns nil if the descriptor says that the value is a structure, which has no
// general layout.
func Presented(format, data []byte) *Value {
	const name, descriptorSize = "presented", 7
	if len(format) != descriptorSize {
		return layout{name, func(r *reader) {
			r.failf("the Presentation Format descriptor has %s, not %d", byteCount(len(format)), descriptorSize)
		}}.decode(data)
	}
	if !isValueFormat(uint64(format[0])) {
		return layout{name, func(r *reader) {
			r.failf("the Presentation Format descriptor has the reserved format 0x%02x", format[0])
		}}.decode(data)
	}
	read := valueFormats[format[0]].read
	if read == nil {
		return nil
	}
	p := presentation{exponent: int(int8(format[1])), unit: assigned.UnitSymbol(binary.LittleEndian.Uint16(format[2:]))}
	return layout{name, func(r *reader) { read(r, p) }}.decode(data)
}

const presentedField = "value"

// A presentation is what the descriptor says besides the format. The exponent
// applies to integers only (Core Specification Vol 3, Part G, 3.3.3.5.3).
type presentation struct {
	exponent int
	unit     string
}

var valueFormats = []struct {
	name string
	read func(*reader, presentation)
}{
	0x01: {"boolean", func(r *reader, _ presentation) { r.boolean(presentedField) }},
	0x02: {"uint2", presentInteger(2, false)},
	0x03: {"uint4", presentInteger(4, false)},
	0x04: {"uint8", presentInteger(8, false)},
	0x05: {"uint12", presentInteger(12, false)},
	0x06: {"uint16", presentInteger(16, false)},
	0x07: {"uint24", presentInteger(24, false)},
	0x08: {"uint32", presentInteger(32, false)},
	0x09: {"uint48", presentInteger(48, false)},
	0x0a: {"uint64", presentInteger(64, false)},
	0x0b: {"uint128", presentInteger(128, false)},
	0x0c: {"sint8", presentInteger(8, true)},
	0x0d: {"sint12", presentInteger(12, true)},
	0x0e: {"sint16", presentInteger(16, true)},
	0x0f: {"sint24", presentInteger(24, true)},
	0x10: {"sint32", presentInteger(32, true)},
	0x11: {"sint48", presentInteger(48, true)},
	0x12: {"sint64", presentInteger(64, true)},
	0x13: {"sint128", presentInteger(128, true)},
	0x14: {"float32", presentFloat32},
	0x15: {"float64", presentFloat64},
	0x16: {"medfloat16", func(r *reader, p presentation) { r.medfloat(presentedField, sfloat, p.unit) }},
	0x17: {"medfloat32", func(r *reader, p presentation) { r.medfloat(presentedField, longFloat, p.unit) }},
	0x18: {"duint16", presentPair},
	0x19: {"utf8s", func(r *reader, _ presentation) { r.text(presentedField, len(r.data)) }},
	0x1a: {"utf16s", presentUTF16},
	0x1b: {"struct", nil},
	0x1c: {"medasn1", nil},
}

func isValueFormat(code uint64) bool { return code > 0 && code < uint64(len(valueFormats)) }

func presentInteger(width int, signed bool) func(*reader, presentation) {
	return func(r *reader, p presentation) {
		size := (width + 7) / 8
		n := new(big.Int).SetBytes(r.octets(presentedField, size))
		// Devices send a negative sint12 with its four spare bits either all clear or all set.
		top := max(n.BitLen(), width)
		if signed && n.Bit(top-1) == 1 && (top == width || top == 8*size) {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(top)))
		}
		if !fits(n, width, signed) {
			r.failf("%s %s does not fit in %d bits", presentedField, n, width)
		}
		r.add(presentedField, scaleInteger(n, p.exponent), p.unit)
	}
}

func fits(n *big.Int, width int, signed bool) bool {
	if n.Sign() < 0 {
		n = new(big.Int).Not(n)
	}
	if signed {
		width--
	}
	return n.BitLen() <= width
}

// scaleInteger returns n × 10^exponent, as a string if a float64 would lose digits of n.
func scaleInteger(n *big.Int, exponent int) any {
	if n.CmpAbs(big.NewInt(1<<53)) <= 0 {
		return decimal(n.Int64(), exponent)
	}
	exact, _ := new(big.Rat).SetString(n.String() + "e" + strconv.Itoa(exponent))
	return exact.FloatString(max(-exponent, 0))
}

// presentFloat32 converts to float64 through decimal text, so that 0.1 stays 0.1.
func presentFloat32(r *reader, p presentation) {
	narrow := math.Float32frombits(uint32(r.raw(presentedField, 4)))
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(narrow), 'g', -1, 32), 64)
	addFloat(r, wide, p)
}

func presentFloat64(r *reader, p presentation) {
	addFloat(r, math.Float64frombits(r.raw(presentedField, 8)), p)
}

func addFloat(r *reader, n float64, p presentation) {
	switch {
	case math.IsNaN(n):
		r.addMissing(presentedField, notANumber, p.unit)
	case math.IsInf(n, 1):
		r.addMissing(presentedField, aboveRange, p.unit)
	case math.IsInf(n, -1):
		r.addMissing(presentedField, belowRange, p.unit)
	case n == 0: // drops the sign of -0
		r.add(presentedField, 0.0, p.unit)
	default:
		r.add(presentedField, n, p.unit)
	}
}

func presentPair(r *reader, p presentation) {
	pair := r.raw(presentedField, 4)
	r.add(presentedField, []float64{float64(pair & 0xffff), float64(pair >> 16)}, p.unit)
}

func presentUTF16(r *reader, _ presentation) {
	var units []uint16
	for r.more() {
		units = append(units, uint16(r.raw("a UTF-16 code unit", 2)))
	}
	r.add(presentedField, ble.CleanText(string(utf16.Decode(units))), "")
}
