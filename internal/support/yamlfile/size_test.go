package yamlfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// crowdedFiles hold far too many values, in about the given number of bytes.
func crowdedFiles(size int) map[string]string {
	fill := func(piece string) string { return strings.Repeat(piece, size/len(piece)) }
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(fill("- a\n")[:size/2])
	return map[string]string{
		"flow list":     "items: [" + fill("a,") + "]",
		"flow map":      "items: {" + fill("a,") + "}",
		"JSON":          "items: {" + fill(`"":1,`) + "}",
		"block list":    "items:\n" + fill("-\n"),
		"old Mac lines": "items:\r" + fill("-\r"),
		"Unicode lines": "items:\n" + fill("-\u0085"),
		"block map":     fill("a:\n"),
		"explicit keys": fill("?\n"),
		"flow nesting":  "items: [" + fill(strings.Repeat("[", 1000)+strings.Repeat("]", 1000)+",") + "]",
		"block nesting": fill(strings.Repeat("- ", 1000) + "a\n"),
		"aliases":       "name: &a a\nitems: [" + fill("*a,") + "]",
		"documents":     fill("---\n"),
		"comments":      "name: a\n" + fill("#\n\n"),
		"UTF-16":        utf16,
	}
}

func TestACrowdedFileIsRefusedBeforeItIsParsed(t *testing.T) {
	for name, text := range crowdedFiles(3 << 20) {
		// The parser would report the open quote instead.
		err := yamlfile.Decode("f", []byte(text+`"`), &item{})
		require.ErrorContains(t, err, "f has more than 300000 entries", name)
	}
}

func TestAliasesCannotMultiplyALongText(t *testing.T) {
	text := "names: [&a " + strings.Repeat("a", 1<<20) + strings.Repeat(", *a", 100) + "]"
	require.ErrorContains(t, yamlfile.Decode("f", []byte(text), &explicitFile{}), "expands to more than 32 MiB")
}

func TestALargeFileWithinTheLimitLoads(t *testing.T) {
	const values = 299_000
	var got explicitFile
	text := "names:\n" + strings.Repeat("  - C0:00:00-00-00-01\n", values)
	require.NoError(t, yamlfile.Decode("f", []byte(text), &got))
	require.Len(t, got.Names, values)
}

func BenchmarkRefusingACrowdedFile(b *testing.B) {
	for name, text := range crowdedFiles(yamlfile.MaxSize - 100) {
		b.Run(name, func(b *testing.B) {
			data := []byte(text)
			b.ReportAllocs()
			for b.Loop() {
				require.Error(b, yamlfile.Decode("f", data, &item{}))
			}
		})
	}
}
