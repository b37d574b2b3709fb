package render

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Notification prints one notification. In a pipe it has the same three columns as BLEA's output. On a terminal the
// time and the UUID are shortened.
func (p Printer) Notification(n results.Notification) {
	when := n.Timestamp
	characteristic := n.Characteristic
	if at, err := time.Parse(time.RFC3339, when); err == nil && p.IsTerminal() {
		when = at.Local().Format("15:04:05.000")
		characteristic = shortUUID(characteristic)
	}
	p.Println(
		faint("%s ", when),
		name("%s ", cmp.Or(n.Selector, characteristic)),
		plain("%s  ", n.Data.Hex),
		strong("%s", meaning(n.Data, n.Decoded)),
	)
}

// Observe prints the subscriptions that failed, and the summary of what the others heard.
func (p Printer) Observe(r *listen.ObserveResult, summaryOnly bool) {
	if len(r.Subscriptions) == 0 {
		p.Println(plain("The device has no characteristic that notifies or indicates."))
		if r.Unmet == "" {
			return
		}
	}
	for _, s := range r.Subscriptions {
		if !s.OK {
			p.PrintWarning("%s: %s", cmp.Or(s.Selector, s.Characteristic), s.Error.Message)
		}
	}
	p.Listening(false).Heard(r.Reached, r.Heard, summaryOnly)
}

// Listening prints one command that listens.
type Listening struct {
	Printer
	// printLine prints everything but the notifications.
	printLine func(...screen.Span)
	// isInLine says that the text so far does not end with a line feed.
	isInLine bool
}

// Listening returns the printer of a command that listens. With asText, standard output has only the device's text.
func (p Printer) Listening(asText bool) *Listening {
	if asText {
		return &Listening{Printer: p, printLine: p.Remark}
	}
	return &Listening{Printer: p, printLine: p.Println}
}

// Text prints the next part of a device's text, which the operation has cleaned.
func (p *Listening) Text(text string) {
	p.StopProgress() // it would draw over an unfinished line
	p.Write(os.Stdout, text)
	p.isInLine = !strings.HasSuffix(text, "\n")
}

// Sent prints the write of an exchange.
func (p *Listening) Sent(sent results.Sent, characteristic string) {
	printSent(p.printLine, sent, characteristic)
}

// Exchange prints the summary at the end of an exchange.
func (p *Listening) Exchange(r *listen.ExchangeResult) {
	times := slices.Concat(
		connectionTimes(r.Reached), timeFact("first reply after", r.LatencyMS), timeFact("match after", r.MatchMS))
	p.printSummary(r.Heard, times, false)
}

// Heard prints the summary at the end of listening.
func (p *Listening) Heard(reached results.Reached, heard listen.Heard, summaryOnly bool) {
	p.printSummary(heard, connectionTimes(reached), summaryOnly)
}

func (p *Listening) printSummary(heard listen.Heard, times []string, summaryOnly bool) {
	if p.isInLine {
		p.Text("\n")
	}
	p.printLine(plain("Notifications: %d", heard.NotificationCount))
	for _, s := range heard.Summary {
		if s.Count >= 2 || len(heard.Summary) > 1 || summaryOnly {
			label := cmp.Or(s.Selector, s.Description, shortUUID(s.Characteristic))
			p.printLine(faint("  %s: %s", label, strings.Join(factsOf(s), ", ")))
		}
	}
	if len(times) > 0 {
		p.printLine(faint("Timing: %s", strings.Join(times, ", ")))
	}
	if heard.DroppedCount > 0 {
		dropped := count(heard.DroppedCount, "more notification")
		p.PrintWarning("%s came faster than they could be printed, and were dropped", dropped)
	}
	if heard.EndReason != "" {
		p.PrintWarning("listening stopped early: %s", heard.EndReason)
	}
	if heard.Unmet != "" {
		p.Remark(bad("%s", heard.Unmet))
	}
}

func factsOf(s listen.Summary) []string {
	facts := []string{count(s.Count, "value")}
	if s.MalformedCount > 0 {
		facts = append(facts, fmt.Sprintf("%d malformed", s.MalformedCount))
	}
	if s.RateHz != nil {
		facts = append(facts, fmt.Sprintf("%v Hz", *s.RateHz), fmt.Sprintf("%v B/s", *s.BytesPerSecond))
		facts = slices.Concat(
			facts,
			timeFact("longest gap", s.LongestGapMS),
			timeFact("then silent for", s.SilentForMS),
		)
	}
	for _, field := range slices.Sorted(maps.Keys(s.Fields)) {
		seen := s.Fields[field]
		fact := fmt.Sprintf("%s %v to %v %s", field, seen.Min, seen.Max, seen.Unit)
		facts = append(facts, strings.TrimSpace(fact))
	}
	return facts
}
