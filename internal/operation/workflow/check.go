package workflow

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// mismatch is an expectation that did not hold.
type mismatch struct {
	// check is the path of the expectation's key in the file, such as cleanup.ok.
	check, expected, actual string
}

func (m *mismatch) Error() string {
	return fmt.Sprintf("%s: expected %s, got %s", m.check, m.expected, m.actual)
}

// value is the bytes of one read or notification, in each form that a check may need.
type value struct {
	ble.Bytes
	raw     []byte
	decoded *decode.Value
}

func newValue(data ble.Bytes, decoded *decode.Value) *value {
	raw, _ := hex.DecodeString(data.Hex) // the hub encoded it
	return &value{data, raw, decoded}
}

// check is one expectation of a value.
type check struct {
	key, expected string
	holds         func(*value) bool
	actual        func(*value) string
}

func asHex(v *value) string {
	if v.Length == 0 {
		return "no bytes"
	}
	return v.Hex
}

func asText(v *value) string { return strconv.Quote(v.UTF8) }

func plural[N ~int](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(int(n), noun, ""))
}

// checkList is the checks on one value. Each method that adds a check does nothing if the file did not give that
// expectation.
type checkList []check

func (l *checkList) equalsHex(key string, want hexBytes) {
	if want != nil {
		*l = append(*l, check{key, want.String(), func(v *value) bool { return bytes.Equal(v.raw, want) }, asHex})
	}
}

func (l *checkList) containsHex(key string, want hexBytes) {
	if want != nil {
		holds := func(v *value) bool { return bytes.Contains(v.raw, want) }
		*l = append(*l, check{key, "bytes that contain " + want.String(), holds, asHex})
	}
}

func (l *checkList) equalsText(key string, want *wholeText) {
	if want != nil {
		holds := func(v *value) bool { return v.UTF8 == string(*want) }
		*l = append(*l, check{key, strconv.Quote(string(*want)), holds, asText})
	}
}

func (l *checkList) hasText(key, relation string, related func(text, part string) bool, want phrase) {
	if want != "" {
		holds := func(v *value) bool { return related(v.UTF8, string(want)) }
		*l = append(*l, check{key, fmt.Sprintf("text that %s %q", relation, want), holds, asText})
	}
}

// firstMismatch returns the first check that does not hold for v, or nil if they all do.
func (l *checkList) firstMismatch(v *value) *mismatch {
	for _, c := range *l {
		if !c.holds(v) {
			return &mismatch{c.key, c.expected, c.actual(v)}
		}
	}
	return nil
}

// onBytes lists the checks that need no decoding.
func (c *ValueChecks) onBytes() (list checkList) {
	list.equalsHex("equals_hex", c.EqualsHex)
	list.containsHex("contains_hex", c.ContainsHex)
	if least := c.MinLength; least != nil {
		list = append(list, check{
			key:      "min_length",
			expected: "at least " + plural(*least, "byte"),
			holds:    func(v *value) bool { return v.Length >= int(*least) },
			actual:   func(v *value) string { return plural(v.Length, "byte") },
		})
	}
	list.equalsText("equals_utf8", c.EqualsUTF8)
	list.hasText("contains_utf8", "contains", strings.Contains, c.ContainsUTF8)
	return list
}

func (c *ValueChecks) fieldNames() []label { return slices.Sorted(maps.Keys(c.Decoded)) }

func (c *ValueChecks) all() *checkList {
	list := c.onBytes()
	for _, name := range c.fieldNames() {
		list = append(list, onField(name, c.Decoded[name]))
	}
	return &list
}

func (f *FinalChecks) all() (list checkList) {
	list.equalsText("final_notification.utf8", f.UTF8)
	list.hasText("final_notification.utf8_contains", "contains", strings.Contains, f.UTF8Contains)
	list.hasText("final_notification.utf8_endswith", "ends with", strings.HasSuffix, f.UTF8EndsWith)
	list.equalsHex("final_notification.hex", f.Hex)
	list.containsHex("final_notification.hex_contains", f.HexContains)
	return list
}

// missedUntil explains why no value met until. last is the last value seen, or nil if there was none.
func missedUntil(until *ValueChecks, within seconds, last *value) *mismatch {
	checks := *until.all()
	missed := &mismatch{checks[0].key, checks[0].expected, "no value"}
	if last != nil {
		// If the last value does meet until, it must have arrived before an exchange's write, and so did not count.
		missed.actual = "no value after the write"
		if checks.firstMismatch(last) != nil {
			missed = checks.firstMismatch(last)
			missed.actual += " (the last value seen)"
		}
	}
	missed.check = "until." + missed.check
	missed.expected = fmt.Sprintf("%s within %v", missed.expected, within.duration())
	return missed
}
