package ble

import (
	"strconv"
	"strings"
	"time"
	"unicode"
)

// invisible holds the characters that can move a cursor, reorder a line, or carry
// text that a model reads and a person does not see.
var invisible = []*unicode.RangeTable{
	unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Co,
	unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point,
}

func isInvisible(r rune) bool { return (r < ' ' || r > '~') && unicode.In(r, invisible...) }

// CleanText makes text from a device safe to show to an agent, a terminal or a page. It removes control, bidirectional
// and invisible characters. Line breaks and tabs between words become one space.
func CleanText(text string) string {
	followsBreak := false
	return strings.Map(func(r rune) rune {
		beginsBreak := isBreak(r) && !followsBreak
		followsBreak = isBreak(r)
		switch {
		case beginsBreak:
			return ' '
		case isInvisible(r):
			return -1
		}
		return r
	}, strings.TrimFunc(text, isBreak))
}

// CleanLines is CleanText for text that is shown as lines. It keeps line feeds and tabs.
func CleanLines(text string) string {
	return strings.Map(func(r rune) rune {
		if isInvisible(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func isBreak(r rune) bool { return isInvisible(r) && unicode.IsSpace(r) }

// StorableText is CleanText for a name or a reason that will be stored. It keeps the first 200 characters.
func StorableText(text string) string {
	const longest = 200
	runes := []rune(CleanText(text))
	return string(runes[:min(len(runes), longest)])
}

// LongestQuote is the most bytes of its input that Quote keeps.
const LongestQuote = 80

// Quote repeats someone's input in a message: quoted, escaped, and cut if it is long.
func Quote(text string) string {
	if len(text) > LongestQuote {
		return strconv.Quote(strings.ToValidUTF8(text[:LongestQuote], "")) + "..."
	}
	return strconv.Quote(text)
}

// Timestamp formats a time as all results and files do: in UTC, to the millisecond.
func Timestamp(t time.Time) string { return string(AppendTimestamp(nil, t)) }

// AppendTimestamp appends a Timestamp. It adds the milliseconds itself, because package time formats whole seconds
// several times faster, and a log may have millions of times.
func AppendTimestamp(text []byte, t time.Time) []byte {
	text = t.UTC().AppendFormat(text, time.RFC3339)
	milliseconds := t.Nanosecond() / int(time.Millisecond)
	digit := func(place int) byte { return '0' + byte(milliseconds/place%10) }
	return append(text[:len(text)-len("Z")], '.', digit(100), digit(10), digit(1), 'Z')
}
