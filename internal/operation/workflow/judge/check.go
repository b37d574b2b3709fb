// Package judge compares what a device did with what a workflow expects. It reaches no device.
package judge

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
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

// Err returns m as an error. It exists because a nil *Mismatch, returned directly, would be a non-nil error.
func (m *Mismatch) Err() error {
	if m == nil {
		return nil
	}
	return m
}

// under returns m with its check's path put below key. It is nil if m is.
func (m *Mismatch) under(key string) *Mismatch {
	if m == nil {
		return nil
	}
	return &Mismatch{key + "." + m.Check, m.Expected, m.Actual}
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

// excerpt is how many bytes a message shows on each side of something that must not be there.
const excerpt = 40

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

// requiring lists the checks that something is present.
func requiring(c *spec.ByteChecks) (list checkList) {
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
	if c.MatchesUTF8 != "" {
		pattern := regexp.MustCompile(string(c.MatchesUTF8))
		holds := func(v *Value) bool { return pattern.MatchString(v.UTF8) }
		list = append(list, check{"matches_utf8", "text that matches " + string(c.MatchesUTF8), holds, asText})
	}
	if c.MatchesHex != "" {
		pattern := regexp.MustCompile("(?i)" + string(c.MatchesHex))
		pattern.Longest()
		holds := func(v *Value) bool { return slices.Equal(pattern.FindStringIndex(v.Hex), []int{0, len(v.Hex)}) }
		list = append(list, check{"matches_hex", "hex that matches " + string(c.MatchesHex), holds, asHex})
	}
	return list
}

// forbidding lists the checks that something is absent.
func forbidding(c *spec.ByteChecks) (list checkList) {
	for _, text := range c.NotContainsUTF8 {
		pattern := regexp.MustCompile(regexp.QuoteMeta(ble.LossyText([]byte(text))))
		list = append(list, lacksText("not_contains_utf8", fmt.Sprintf("text without %q", text), pattern))
	}
	for _, part := range c.NotContainsHex {
		list = append(list, check{
			key: "not_contains_hex", expected: "bytes without " + part.String(),
			holds: func(v *Value) bool { return !bytes.Contains(v.raw, part) },
			actual: func(v *Value) string {
				at := bytes.Index(v.raw, part)
				return around(string(v.raw), at, at+len(part), "%x")
			},
		})
	}
	if text := string(c.NotMatchesUTF8); text != "" {
		list = append(list, lacksText("not_matches_utf8", "text that does not match "+text, regexp.MustCompile(text)))
	}
	return list
}

func lacksText(key, expected string, pattern *regexp.Regexp) check {
	return check{
		key: key, expected: expected,
		holds: func(v *Value) bool { return !pattern.MatchString(v.UTF8) },
		actual: func(v *Value) string {
			at := pattern.FindStringIndex(v.UTF8)
			return around(v.UTF8, at[0], at[1], "%q")
		},
	}
}

// around formats the part of data that lies from start to end, with a little of what is on each side.
func around(data string, start, end int, verb string) string {
	start, end = max(0, start-excerpt), min(len(data), end+excerpt)
	text := fmt.Sprintf(verb, data[start:end])
	if start > 0 {
		text = "..." + text
	}
	if end < len(data) {
		text += "..."
	}
	return text
}

func onBytes(c *spec.ByteChecks) checkList { return slices.Concat(requiring(c), forbidding(c)) }

func checkedFields(c *spec.ValueChecks) []spec.Label { return slices.Sorted(maps.Keys(c.Decoded)) }

func onValue(c *spec.ValueChecks) *checkList {
	list := onBytes(&c.ByteChecks)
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

// OneValue returns the first check that a value does not meet, or nil.
func OneValue(c *spec.ValueChecks, v *Value) *Mismatch { return onValue(c).firstMismatch(v) }

func (l *checkList) allHold(v *Value) bool {
	return !slices.ContainsFunc(*l, func(c check) bool { return !c.holds(v) })
}

// NoValue returns the first check, which cannot be made because there is no value, or nil if there are no checks.
func NoValue(c *spec.ValueChecks, why string) *Mismatch {
	if checks := *onValue(c); len(checks) > 0 {
		return &Mismatch{checks[0].key, checks[0].expected, why}
	}
	return nil
}
