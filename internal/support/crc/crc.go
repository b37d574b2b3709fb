// Package crc works out cyclic redundancy checks of 8 to 32 bits, from their parameters or by name.
package crc

import (
	"maps"
	"math/bits"
	"slices"
)

// Parameters define a CRC, in the terms of the CRC RevEng catalogue (reveng.sourceforge.io/crc-catalogue).
type Parameters struct {
	// Width is 8, 16, 24 or 32 bits.
	Width int    `json:"width"`
	Poly  uint32 `json:"poly"`
	Init  uint32 `json:"init"`
	// Reflected says that each byte is taken from its lowest bit, and that the result is mirrored likewise.
	Reflected bool   `json:"reflected,omitempty"`
	XorOut    uint32 `json:"xorOut"`
}

// Valid reports whether the width is a whole number of bytes, and the other parameters fit in it.
func (p Parameters) Valid() bool {
	return slices.Contains([]int{8, 16, 24, 32}, p.Width) && bits.Len32(p.Poly|p.Init|p.XorOut) <= p.Width &&
		p.Poly != 0
}

// Of returns the CRC of data. p must be Valid.
func (p Parameters) Of(data []byte) uint32 {
	// The register is kept in the top bits, so that every width shifts out of bit 31.
	unused := 32 - p.Width
	register := p.Init << unused
	for _, b := range data {
		if p.Reflected {
			b = bits.Reverse8(b)
		}
		register ^= uint32(b) << 24
		for range 8 {
			register = register<<1 ^ (register>>31)*(p.Poly<<unused)
		}
	}
	if p.Reflected {
		return bits.Reverse32(register) ^ p.XorOut
	}
	return register>>unused ^ p.XorOut
}

// Named returns the parameters of a well-known CRC, such as crc16_modbus.
func Named(name string) (p Parameters, known bool) {
	p, known = catalogue[name]
	return p, known
}

// Names lists the names that Named knows, in order.
func Names() []string { return slices.Sorted(maps.Keys(catalogue)) }

var catalogue = map[string]Parameters{
	"crc8":              {8, 0x07, 0, false, 0},
	"crc8_autosar":      {8, 0x2f, 0xff, false, 0xff},
	"crc8_itu":          {8, 0x07, 0, false, 0x55},
	"crc8_maxim":        {8, 0x31, 0, true, 0},
	"crc8_nrsc5":        {8, 0x31, 0xff, false, 0},
	"crc8_rohc":         {8, 0x07, 0xff, true, 0},
	"crc8_sae_j1850":    {8, 0x1d, 0xff, false, 0xff},
	"crc16_arc":         {16, 0x8005, 0, true, 0},
	"crc16_aug_ccitt":   {16, 0x1021, 0x1d0f, false, 0},
	"crc16_ccitt_false": {16, 0x1021, 0xffff, false, 0},
	"crc16_dnp":         {16, 0x3d65, 0, true, 0xffff},
	"crc16_genibus":     {16, 0x1021, 0xffff, false, 0xffff},
	"crc16_kermit":      {16, 0x1021, 0, true, 0},
	"crc16_maxim":       {16, 0x8005, 0, true, 0xffff},
	"crc16_mcrf4xx":     {16, 0x1021, 0xffff, true, 0},
	"crc16_modbus":      {16, 0x8005, 0xffff, true, 0},
	"crc16_umts":        {16, 0x8005, 0, false, 0},
	"crc16_usb":         {16, 0x8005, 0xffff, true, 0xffff},
	"crc16_x25":         {16, 0x1021, 0xffff, true, 0xffff},
	"crc16_xmodem":      {16, 0x1021, 0, false, 0},
	"crc24_openpgp":     {24, 0x864cfb, 0xb704ce, false, 0},
	"crc32":             {32, 0x04c11db7, 0xffffffff, true, 0xffffffff},
	"crc32_bzip2":       {32, 0x04c11db7, 0xffffffff, false, 0xffffffff},
	"crc32_mpeg2":       {32, 0x04c11db7, 0xffffffff, false, 0},
	"crc32c":            {32, 0x1edc6f41, 0xffffffff, true, 0xffffffff},
}
