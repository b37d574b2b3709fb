package decode

import (
	"strings"
	"testing"

	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// These are built from the layouts in the Core Specification and IEEE 11073-20601.
// Each format is the descriptor's first four bytes: format, exponent and unit.
var presentedVectors = []struct{ format, data, want string }{
	{"01 00 0027", "00", "false"},
	{"01 00 0027", "02", "reserved value 2"},
	{"02 00 0027", "03", "3"},
	{"02 00 0027", "04", "error: value 4 does not fit in 2 bits"},
	{"03 00 0000", "0f", "15"},
	{"04 00 ad27", "57", "87 %"},
	{"04 02 2427", "17", "2300 Pa"},
	{"04 00 ff27", "01", "1 unit 0x27ff"},
	{"04 7f 0027", "07", "7e+127"},
	{"04 80 0027", "07", "7e-128"},
	{"05 00 0027", "ff0f", "4095"},
	{"06 fd 2827", "340f", "3.892 V"},
	{"06 00 2827", "34", "error: too short: value needs 2 bytes, found 1"},
	{"06 00 2827", "340f00", "value 3892 V; error: 1 byte left over after the last field"},
	{"07 00 c527", "010203", "197121 ppb"},
	{"08 00 0327", "ffffffff", "4294967295 s"},
	{"09 00 0027", "ffffffffffff", "281474976710655"},
	{"0a 00 0027", "0100000000002000", "9007199254740993"},
	{"0a fe 0027", "ffffffffffffffff", "184467440737095516.15"},
	{"0b 01 0027", strings.Repeat("ff", 16), "3402823669209384634633746074317682114550"},
	{"0c 00 ac27", "80", "-128 °F"},
	{"0d 00 0027", "ff07", "2047"},
	{"0d 00 0027", "0008", "-2048"},
	{"0d 00 0027", "00f8", "-2048"},
	{"0d 00 0027", "0080", "error: value -32768 does not fit in 12 bits"},
	{"0e fe 2f27", "ca09", "25.06 °C"},
	{"0e fe 2f27", "ffff", "-0.01 °C"},
	{"0f 00 0127", "000080", "-8388608 m"},
	{"10 00 0027", "feffffff", "-2"},
	{"11 00 0027", "fdffffffffff", "-3"},
	{"12 00 0027", "0000000000000080", "-9223372036854775808"},
	{"13 00 0027", strings.Repeat("ff", 16), "-1"},
	{"14 02 0427", "cdcccc3d", "0.1 A"},
	{"14 00 0027", "00000080", "0"},
	{"14 00 0027", "0000c07f", "not a number"},
	{"14 00 0027", "0000807f", "above range"},
	{"15 00 0027", "9a9999999999b93f", "0.1"},
	{"15 00 0027", "000000000000f0ff", "below range"},
	{"16 03 8127", "72f0", "11.4 mmHg"},
	{"16 00 0027", "fd07", "2045"},
	{"16 00 0027", "fe07", "above range"},
	{"16 00 0027", "ff07", "not a number"},
	{"16 00 0027", "0008", "not at this resolution"},
	{"16 00 0027", "0108", "reserved value"},
	{"16 00 0027", "0208", "below range"},
	{"16 00 0027", "0308", "-2045"},
	{"16 00 0027", "fff7", "204.7"},
	{"16 00 0027", "0170", "10000000"},
	{"17 00 2f27", "6c0100ff", "36.4 °C"},
	{"17 00 0027", "feff7f00", "above range"},
	{"17 00 0027", "ffff7f00", "not a number"},
	{"17 00 0027", "00008000", "not at this resolution"},
	{"17 00 0027", "01008000", "reserved value"},
	{"17 00 0027", "02008000", "below range"},
	{"17 00 0027", "ff070000", "2047"},
	{"18 00 0027", "0100 0200", "1 2"},
	{"19 00 0027", "c2b043", "°C"},
	{"1a 00 0027", "4100 3dd8 00de", "A😀"},
	{"1a 00 0027", "4100 42", "error: too short: a UTF-16 code unit needs 2 bytes, found 1"},
	{"00 00 0027", "01", "error: the Presentation Format descriptor has the reserved format 0x00"},
	{"04", "01", "error: the Presentation Format descriptor has 4 bytes, not 7"},
}

func presentationFormat(start string) []byte { return fromHex(start + " 01 0000") }

func TestPresented(t *testing.T) {
	for _, v := range presentedVectors {
		decode := func(_ uint16, data []byte) *Value { return Presented(presentationFormat(v.format), data) }
		vectors := []vector{{data: v.data, want: v.want}}
		checkVectors(t, decode, vectors)
		if isText := v.format >= "19"; !isText && !strings.Contains(v.want, "error") {
			checkPrefixes(t, decode, vectors)
		}
	}
}

func TestPresentedLeavesStructuresAlone(t *testing.T) {
	if value := Presented(presentationFormat("1b 00 0027"), []byte{1}); value != nil {
		t.Errorf("got %s", value)
	}
}

func TestPresentedIntegersBecomeStringsBeyondFloat64(t *testing.T) {
	for data, want := range map[string]any{"0000000000002000": float64(1 << 53), "0100000000002000": "9007199254740993"} {
		if got := Presented(presentationFormat("0a 00 0027"), fromHex(data)).Fields[0]; got.Name != "value" ||
			got.Value != want {
			t.Errorf("%s gives %#v", data, got)
		}
	}
}

func TestUnitSymbolsEndEachRunInPlace(t *testing.T) {
	for code, want := range map[uint16]string{
		0x2707: "cd", 0x2717: "m³/kg", 0x271e: "relative permeability", 0x2727: "C", 0x2735: "kat", 0x2747: "J/(kg·K)",
		0x274f: "F/m", 0x2757: "kat/m³", 0x2768: "t", 0x2787: "B", 0x27a7: "mph", 0x27af: "bpm", 0x27b7: "mL/(kg·min)",
		0x27ba: "steps/min", 0x27bb: "unit 0x27bb", 0x27bf: "lm·h", 0x0001: "unit 0x0001",
	} {
		if got := assigned.UnitSymbol(code); got != want {
			t.Errorf("%04x is %q, want %q", code, got, want)
		}
	}
}

func FuzzPresented(f *testing.F) {
	for _, v := range presentedVectors {
		f.Add(presentationFormat(v.format), fromHex(v.data))
	}
	f.Fuzz(func(t *testing.T, format, data []byte) { checkContract(t, Presented(format, data)) })
}
