// Package render prints results as text for people. Each result has one printer, which is a method of Printer.
// A printer only prints: it calls no operation and sets no exit code. JSON output does not pass through here.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Printer prints results on a screen.
type Printer struct {
	*screen.Screen
}

// Short names for what nearly every line of a printer uses.
var (
	plain  = screen.Plain
	strong = screen.Strong
	faint  = screen.Faint
	good   = screen.Good
	warn   = screen.Warn
	bad    = screen.Bad
	name   = screen.Name
	count  = screen.Count
)

// ReplayNotice tells a person that a result came from a capture, if it did.
func (p Printer) ReplayNotice(r results.Result) {
	if replay := r.Head().Replay; replay != nil && p.IsTerminal() {
		p.Println(faint("Replayed from %s", replay.Evidence))
	}
}

// DeviceHeading prints one line that names a device, followed by any facts about it.
func (p Printer) DeviceHeading(d results.Device, facts ...string) {
	if d.RSSI != nil {
		facts = append([]string{screen.OrDash(d.RSSI, " dBm")}, facts...)
	}
	if d.Via != "" {
		facts = append(facts, "through "+d.Via)
	}
	if d.Paired {
		facts = append(facts, "paired")
	}
	title := cmp.Or(d.Name, new("(unnamed)"))
	p.Println(strong("%s", *title), plain("  %s  ", d.Identifier), faint("%s", strings.Join(facts, ", ")))
}

// reachedHeading is DeviceHeading with the connection's times. A pipe does not get those, so that the output of two
// runs can be compared.
func (p Printer) reachedHeading(r results.Reached, facts ...string) {
	if p.IsTerminal() {
		facts = append(facts, connectionTimes(r)...)
	}
	p.DeviceHeading(r.Device, facts...)
}

// connectionTimes says how long connecting took, as far as that is known.
func connectionTimes(r results.Reached) []string {
	return slices.Concat(timeFact("connected in", r.ConnectMS), timeFact("services found in", r.DiscoveryMS))
}

// timeFact describes a measured time. It gives nothing for one that is not known.
func timeFact(label string, milliseconds *float64) []string {
	if milliseconds == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s %.0f ms", label, *milliseconds)}
}

func (p Printer) printNotes(notes []string) {
	for _, note := range notes {
		p.Println(warn("%s", note))
	}
}

// shortUUID returns the short form of a UUID. It panics on a malformed one, so it is only for UUIDs in results.
func shortUUID(full string) string { return ble.MustParseUUID(full).Compact() }

// meaning describes a value in words. It gives the decoded value if there is one, or else the bytes as quoted text if
// they look like text, or else "".
func meaning(data ble.Bytes, decoded *decode.Value) string {
	if decoded != nil {
		return decoded.String()
	}
	if !ble.LooksLikeText([]byte(data.UTF8)) {
		return ""
	}
	return strconv.Quote(data.UTF8)
}
