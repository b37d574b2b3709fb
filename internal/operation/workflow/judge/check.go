// Package judge compares what a device did with what a workflow expects. It reaches no device.
package judge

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
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// Mismatch is an expectation that did not hold.
type Mismatch struct {
	// Check is the path of the expectation's key in the file, such as cleanup.ok.
	Check, Expected, Actual string
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s: expected %s, got %s", m.Check, m.Expected, m.Actual)
}

// Value is the bytes of one read or notification, in each form that a check may need.
type Value struct {
	ble.Bytes
	raw     []byte
	Decoded *decode.Value
}

// NewValue takes a value from a result.
func NewValue(data ble.Bytes, decoded *decode.Value) *Value {
	raw, _ := hex.DecodeString(data.Hex) // the hub encoded it
	return &Value{data, raw, decoded}
}

// check is one expectation of a value.
type check struct {
	key, expected string
	holds         func(*Value) bool
	actual        func(*Value) string
}

func asHex(v *Value) string {
	if v.Length == 0 {
		return "no bytes"
	}
	return v.Hex
}

func asText(v *Value) string { return strconv.Quote(v.UTF8) }

// Plural gives a number with its noun.
func Plural[N ~int](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(int(n), noun, ""))
}

// checkList is the checks on one value. Each method that adds a check does nothing if the file did not give that
// expectation.
type checkList []check

func (l *checkList) equalsHex(key string, want spec.HexBytes) {
	if want != nil {
		*l = append(*l, check{key, want.String(), func(v *Value) bool { return bytes.Equal(v.raw, want) }, asHex})
	}
}

func (l *checkList) containsHex(key string, want spec.HexBytes) {
	if want != nil {
		holds := func(v *Value) bool { return bytes.Contains(v.raw, want) }
		*l = append(*l, check{key, "bytes that contain " + want.String(), holds, asHex})
	}
}

func (l *checkList) equalsText(key string, want *spec.WholeText) {
	if want != nil {
		holds := func(v *Value) bool { return v.UTF8 == string(*want) }
		*l = append(*l, check{key, strconv.Quote(string(*want)), holds, asText})
	}
}

func (l *checkList) hasText(key, relation string, related func(text, part string) bool, want spec.Phrase) {
	if want != "" {
		holds := func(v *Value) bool { return related(v.UTF8, string(want)) }
		*l = append(*l, check{key, fmt.Sprintf("text that %s %q", relation, want), holds, asText})
	}
}

// firstMismatch returns the first check that does not hold for v, or nil if they all do.
func (l *checkList) firstMismatch(v *Value) *Mismatch {
	for _, c := range *l {
		if !c.holds(v) {
			return &Mismatch{c.key, c.expected, c.actual(v)}
		}
	}
	return nil
}

// onBytes lists the checks that need no decoding.
func onBytes(c *spec.ValueChecks) (list checkList) {
	list.equalsHex("equals_hex", c.EqualsHex)
	list.containsHex("contains_hex", c.ContainsHex)
	if least := c.MinLength; least != nil {
		list = append(list, check{
			key:      "min_length",
			expected: "at least " + Plural(*least, "byte"),
			holds:    func(v *Value) bool { return v.Length >= int(*least) },
			actual:   func(v *Value) string { return Plural(v.Length, "byte") },
		})
	}
	list.equalsText("equals_utf8", c.EqualsUTF8)
	list.hasText("contains_utf8", "contains", strings.Contains, c.ContainsUTF8)
	return list
}

func checkedFields(c *spec.ValueChecks) []spec.Label { return slices.Sorted(maps.Keys(c.Decoded)) }

func onValue(c *spec.ValueChecks) *checkList {
	list := onBytes(c)
	for _, name := range checkedFields(c) {
		list = append(list, onField(name, c.Decoded[name]))
	}
	return &list
}

func onFinal(f *spec.FinalChecks) (list checkList) {
	list.equalsText("final_notification.utf8", f.UTF8)
	list.hasText("final_notification.utf8_contains", "contains", strings.Contains, f.UTF8Contains)
	list.hasText("final_notification.utf8_endswith", "ends with", strings.HasSuffix, f.UTF8EndsWith)
	list.equalsHex("final_notification.hex", f.Hex)
	list.containsHex("final_notification.hex_contains", f.HexContains)
	return list
}

// MissedUntil explains why no value met until. last is the last value seen, or nil if there was none.
func MissedUntil(until *spec.ValueChecks, within spec.Seconds, last *Value) *Mismatch {
	checks := *onValue(until)
	missed := &Mismatch{checks[0].key, checks[0].expected, "no value"}
	if last != nil {
		// If the last value does meet until, it must have arrived before an exchange's write, and so did not count.
		missed.Actual = "no value after the write"
		if checks.firstMismatch(last) != nil {
			missed = checks.firstMismatch(last)
			missed.Actual += " (the last value seen)"
		}
	}
	missed.Check = "until." + missed.Check
	missed.Expected = fmt.Sprintf("%s within %v", missed.Expected, within.Duration())
	return missed
}

// OneValue returns the first check that a value does not meet, or nil.
func OneValue(c *spec.ValueChecks, v *Value) *Mismatch { return onValue(c).firstMismatch(v) }
