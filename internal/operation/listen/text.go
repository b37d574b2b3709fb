package listen

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// TextView asks for the notifications as one text.
type TextView struct {
	AsText bool `json:"as_text,omitempty" jsonschema:"Join them into text, not a list, as for a UART shell. Default false."`
}

// The escape sequences with which shells set colours and move the cursor (ECMA-48, 5.4), and the start of one at the
// end of a value. Any other sequence loses only its control characters, so that a stray one cannot hide what follows.
var (
	escapeSequence   = regexp.MustCompile(`\x1b(\[[0-?]{0,32}[ -/]?[@-~]|[78DEMc])`)
	unfinishedEscape = regexp.MustCompile(`\x1b(\[[0-?]{0,32}[ -/]?)?$`)
)

// longestHeld is the most bytes that a joiner holds back: an unfinishedEscape.
const longestHeld = 35

// joiner turns the fragments of a stream into text that is safe to show, with a line feed for each line ending.
type joiner struct {
	// held is the start of a character or an escape sequence, which the next fragment may finish.
	held []byte
	// followsCR says that a line has just been ended by a carriage return, which a line feed may belong to.
	followsCR bool
}

// add returns the text that a fragment completes.
func (j *joiner) add(fragment []byte) string {
	all := slices.Concat(j.held, fragment)
	whole := wholeLength(all)
	j.held = all[whole:]
	return j.clean(all[:whole])
}

// finish returns what is left of a stream that has ended.
func (j *joiner) finish() string { return j.clean(j.held) }

// wholeLength is the length of text without any unfinished escape sequence or character at its end.
func wholeLength(text []byte) int {
	if found := unfinishedEscape.FindIndex(text); found != nil {
		return found[0]
	}
	for i := max(len(text)-utf8.UTFMax, 0); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}

func (j *joiner) clean(text []byte) string {
	const dropped = -1
	return ble.CleanLines(strings.Map(func(r rune) rune {
		followsCR := j.followsCR
		j.followsCR = r == '\r'
		switch {
		case r != '\r' && r != '\n':
			return r
		case followsCR:
			return dropped
		}
		return '\n'
	}, escapeSequence.ReplaceAllString(ble.LossyText(text), "")))
}
