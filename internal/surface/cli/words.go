package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// examples is the part of a command's help that follows its summary.
func examples(lines ...string) string {
	return "Examples:\n\n\tgattkeeper " + strings.Join(lines, "\n\tgattkeeper ")
}

// orDash shows a value that may be missing.
func orDash[T any](value *T, unit string) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprint(*value) + unit
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }

// shortUUID takes a UUID from a result.
func shortUUID(full string) string { return ble.MustParseUUID(full).Compact() }

// meaning is a value in words: decoded, or as quoted text if that is what it looks
// like, or nothing.
func meaning(data ble.Bytes, decoded *decode.Value) string {
	if decoded != nil {
		return decoded.String()
	}
	binary := func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	if data.Length < 2 || strings.ContainsFunc(data.UTF8, binary) {
		return ""
	}
	return strconv.Quote(data.UTF8)
}

func (a *app) printDevice(d hub.Device, facts ...string) {
	if d.RSSI != nil {
		facts = append([]string{orDash(d.RSSI, " dBm")}, facts...)
	}
	if d.Via != "" {
		facts = append(facts, "through "+d.Via)
	}
	if d.Paired {
		facts = append(facts, "paired")
	}
	a.println(strong("%s", *cmp.Or(d.Name, new("(unnamed)"))), plain("  %s  ", d.Identifier), faint("%s", strings.Join(facts, ", ")))
}
