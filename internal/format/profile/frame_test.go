package profile

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func rendered(t *testing.T, frame string, n int) (Plan, error) {
	d := deviceFrom(
		t,
		gadget+"commands:\n  name: go\n  class: benign\n  arguments: {name: n, type: integer, min: -999, max: 99999}\n  send: "+frame,
	)
	return d.CompileCommand("go", map[string]any{"n": n}, Limits{})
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
		`{text: "{{V:{n as 3 digits},{n * 10}}}\n"}`:  "7b563a3030322c32307d0a",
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
		{"counter counter {n}", 1, "only one counter"},
		{"AA {n as u32le}*128", 1, "513 bytes"},
	} {
		_, err := rendered(t, c.frame, c.n)
		refusal(t, err, ble.ConfigError, c.message)
	}
}
