package profile

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

func rendered(t *testing.T, frame string, n int) (drive.Plan, error) {
	d := deviceFrom(
		t,
		gadget+"commands:\n  name: go\n  class: benign\n  arguments: {name: n, type: integer, min: -999, max: 99999}\n  send: "+frame,
	)
	return d.CompileCommand("go", map[string]any{"n": n}, drive.Limits{})
}

func TestTheFrameLanguage(t *testing.T) {
	for frame, want := range map[string]string{
		`0x01 02:03 00*2 {n}*2`:                       "01020300000202",
		`"{n * 300 as u16le}{n * 300 as u16be}"`:      "58020258",
		`"{-n as s8} {-n as s24le}"`:                  "fefeffff",
		`"{bitor(bitshl(n, 4), 1)} {n > 0} {n == 0}"`: "210100",
		`"{[10, 20, 40][n]} {n in [1, 2] ? 7 : 9}"`:   "2807",
		`"{floor(255 * n / 7)} {n / 2}"`:              "4801",
		`F0 20 {n} sum`:                               "f0200212",
		`F0 20 {n} negated_sum[1:]`:                   "f02002de",
		`xor[1:3] 0F {n} FF`:                          "0d0f02ff",
		`AA length {n} 00`:                            "aa020200",
		`AA length[0:] as u16be {n}`:                  "aa000402",
		`AA length[2:-1] {n} 00 sum[1:]`:              "aa02020004",
		`FF FF {n} sum as u16le`:                      "ffff020002",
		`"{n / 4 as f32be} {-n as f32le}"`:            "3f000000000000c0",
		// The check values of the CRC RevEng catalogue, and the digests of "abc" in RFC 1321 and FIPS 180-2.
		`313233343536373839 crc16_modbus as u16le`:                                        "313233343536373839374b",
		`AA 313233343536373839 03 crc8_maxim[1:-2]`:                                       "aa31323334353637383903a1",
		`crc32(313233343536373839) as u32be`:                                              "cbf43926",
		`crc16<poly=1021 init=0xFFFF reflected xorout=FFFF>(313233343536373839) as u16be`: "906e",
		`616263 md5[:3][:4]`:                                                              "61626390015098",
		`61 sha256(frame[0:] 62 {n + 0x61})[-2:] xor`:                                     "6115add9",
		// The example of FIPS 197, appendix C.1.
		`{hex: 00112233445566778899aabbccddeeff, encrypt: {cipher: aes-128-ecb, padding: zeros, key: 000102030405060708090a0b0c0d0e0f}}`: "69c4e0d86a7b0430d8cdb78070b4c55a",
		`{hex: "10 {n} 03", scramble: {from: 1, key: index * 16, byte: "bitxor(byte, previous) + key"}}`:                                 "102241",
		`[{hex: "01", when: n > 5}, {hex: "02", when: n < 5 and has_control}]`:                                                           "02",
		`{text: "{{V:{n as 3 digits},{n * 10}}}\n"}`:                                                                                     "7b563a3030322c32307d0a",
	} {
		plan, err := rendered(t, frame, 2)
		require.NoError(t, err, frame)
		require.Equal(t, want, sent(plan), frame)
	}
}

func TestTheRunnerFillsInTheCounterAndThenTheChecksum(t *testing.T) {
	plan, err := rendered(t, "01 counter {n} sum", 2)
	require.NoError(t, err)
	require.Equal(t, []byte{1, 9, 2, 12}, plan.Program.Steps[0].Frames[0].Bytes(9))
}

func TestOnlyWhatCoversTheCounterIsLeftToTheRunner(t *testing.T) {
	plan, err := rendered(t, "counter as u16be {n} sum[2:] crc16_xmodem as u16be", 2)
	require.NoError(t, err)
	f := plan.Program.Steps[0].Frames[0]
	require.Equal(t, "010202025ef4", fmt.Sprintf("%x", f.Bytes(0x10102)))
	require.Equal(t, []string{program.WideFields, program.CRCs}, f.Needs())

	plan, err = rendered(t, "counter {n} crc16_xmodem[1:] as u16be", 2)
	require.NoError(t, err)
	require.Empty(t, plan.Program.Steps[0].Frames[0].Needs(), "any bridge can send it")
}

func TestABadFrameNamesItsLineAndItsFault(t *testing.T) {
	for frame, message := range map[string]string{
		`AA crc16_modbus`:                                "needs a type of that size",
		`AA crc16_modbos as u16le`:                       "unknown CRC",
		`AA crc16<poly=12345> as u16le`:                  "cannot read the CRC",
		`AA crc12<poly=80F>`:                             "cannot read the CRC",
		`AA counter as s8`:                               "no sign",
		`AA md5(counter)`:                                "cannot stand there",
		`AA frame[0:1]`:                                  "cannot stand there",
		`AA md5(01`:                                      "cannot read the frame",
		`AA md5({nonce})`:                                "unknown variable",
		`{hex: AA, when: has_heater}`:                    "unknown variable",
		`{hex: AA, reply: {prefix: BB}}`:                 "unknown endpoint",
		`{hex: AA, reply: {from: control, sequence: 1}}`: "no counter",
		`{hex: AA, reply: {from: control, within: 9s}}`:  "at most 8s",
		`{hex: AA, reply: {from: control, ends: 0A, length: {at: 1}}}`: "either",
		`{hex: AA counter, scramble: {byte: byte}}`:                    "cannot be scrambled",
		`{hex: AA, encrypt: {cipher: aes-128-ecb, key: 0011}}`:         "must have 16",
		`{hex: AA, encrypt: {cipher: des, key: 0011}}`:                 "cipher",
	} {
		_, err := parse(gadget + "commands:\n  {name: go, class: benign, send: " + quoted(frame) + "}")
		refusal(t, err, ble.ConfigError, message)
		require.ErrorContains(t, err, "p.yaml, line 8", frame)
	}
}

func quoted(frame string) string {
	if frame[0] == '{' {
		return frame
	}
	return strconv.Quote(frame)
}

func TestNothingIsWrappedOrClamped(t *testing.T) {
	for _, c := range []struct {
		frame   string
		n       int
		message string
	}{
		{"AA {n}", 256, "does not fit"},
		{"AA {n}", -1, "does not fit"},
		{"AA {n as s8}", 128, "does not fit"},
		{"AA {n as u16le}", 65536, "does not fit"},
		{`{text: "{n as 2 digits}"}`, 100, "does not fit"},
		{"AA {n / 2}", 3, "not a whole number"},
		{"AA {1 / n}", 0, "not a whole number"},
		{"AA {1 % n}", 0, "cannot work out"},
		{"AA {[1, 2][n]}", 2, "cannot work out"},
		{"AA {[1, 2][n]}", -1, "cannot work out"},
		{"AA {n} sum[0:9]", 1, "the checksum covers"},
		{"AA sum[0:3] {n}", 1, "the checksum covers"},
		{"counter {n} sum xor", 1, "only one checksum"},
		{"counter {n} md5[0:][:2]", 1, "no digest can"},
		{"AA {n}" + strings.Repeat(" md5(00*500)", 5), 1, "2048 bytes in all"},
		{"length 00*256 {n}", 1, "does not fit"},
		{"AA {n}[0:1]", 1, "is a number"},
		{"AA {1 / n as f32le}", 0, "does not fit a float"},
		{`{hex: "FF {n}", scramble: {byte: byte + 1}}`, 1, "not a byte"},
		{"counter counter {n}", 1, "only one counter"},
		{"AA {n as u32le}*128", 1, "513 bytes"},
	} {
		_, err := rendered(t, c.frame, c.n)
		refusal(t, err, ble.ConfigError, c.message)
	}
}
