package yamlfile

import (
	"unicode/utf8"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 8 << 20

// maxEntries bounds the memory of the YAML parser, which builds the whole tree, at about 200 bytes a node, before the
// decoder sees any of it. A workflow of 10,000 steps, or the longest simulation that to-sim writes, has about half as
// many entries.
const maxEntries = 300_000

func checkSize(name string, data []byte) error {
	switch {
	case len(data) > MaxSize:
		return ble.Errorf(ble.ConfigError, "%s is larger than %d MiB", name, MaxSize>>20).With("path", name).
			WithHint("Check that this is the right file, or make it smaller.")
	case countEntries(data) > maxEntries:
		return ble.Errorf(ble.ConfigError, "%s has more than %d entries", name, maxEntries).With("path", name).
			WithHint("Check that this is the right file, or split it. Each key, list item, comma and comment counts.")
	}
	return nil
}

// countEntries counts the punctuation that can begin a key, a list item, a collection or a comment. It does not parse,
// so it also counts those marks inside text. The count may therefore be too high, but never too low.
func countEntries(data []byte) (entries int) {
	for i, mark := range data {
		switch mark {
		case ',', '[', '{', '#':
			entries++
		case '-', ':', '?':
			// These count only before a space or a line break, and some line breaks are not ASCII.
			if i+1 == len(data) || data[i+1] <= ' ' || data[i+1] >= utf8.RuneSelf {
				entries++
			}
		}
	}
	return entries
}
