package listen

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func joined(stream []byte, fragmentLength int) string {
	var j joiner
	var text strings.Builder
	for fragment := range slices.Chunk(stream, fragmentLength) {
		text.WriteString(j.add(fragment))
	}
	return text.String() + j.finish()
}

var shellOutput = map[string]string{
	"\x1b[1;32muart:~$ \x1b[m\x1b[8D\x1b[J21.5 °C 🌡\r\n": "uart:~$ 21.5 °C 🌡\n",
	"a\rb\nc\r\n\r\n\td\r\r\n":                           "a\nb\nc\n\n\td\n",
	"\x1b]52;c;eA==\a\u009b2J\u202eok\b\x00":             "]52;c;eA==2Jok",
	"\x1b]0;never ended\nERROR":                          "]0;never ended\nERROR",
	"\xffok\xe2\x82":                                     "\ufffdok\ufffd",
}

func TestTextIsJoinedAndHarmlessWhereverItIsSplit(t *testing.T) {
	for sent, shown := range shellOutput {
		for length := 1; length <= len(sent); length++ {
			require.Equal(t, shown, joined([]byte(sent), length), "in fragments of %d", length)
		}
	}
}

func FuzzJoiner(f *testing.F) {
	for sent := range shellOutput {
		f.Add([]byte(sent), uint8(2))
	}
	f.Fuzz(func(t *testing.T, sent []byte, length uint8) {
		text := joined(sent, int(length)+1)
		require.Equal(t, joined(sent, len(sent)+1), text)
		require.True(t, utf8.ValidString(text))
		require.Equal(t, ble.CleanLines(text), text)
	})
}
