package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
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
func (p Printer) Observe(r *listen.ObserveResult, window listen.Window) {
	if len(r.Subscriptions) == 0 {
		p.Println(plain("The device has no characteristic that notifies or indicates."))
		return
	}
	for _, s := range r.Subscriptions {
		if !s.OK {
			p.PrintWarning("%s: %s", cmp.Or(s.Selector, s.Characteristic), s.Error.Message)
		}
	}
	p.Heard(r.Heard, window)
}

// Heard prints the summary at the end of listening. It warns if a value that the request waited for never came.
func (p Printer) Heard(heard listen.Heard, window listen.Window) {
	p.Println(plain("Notifications: %d", heard.NotificationCount))
	for _, s := range heard.Summary {
		if s.Count < 2 && len(heard.Summary) == 1 && !window.SummaryOnly {
			continue
		}
		facts := []string{count(s.Count, "value")}
		if s.MalformedCount > 0 {
			facts = append(facts, fmt.Sprintf("%d malformed", s.MalformedCount))
		}
		if s.RateHz != nil {
			facts = append(facts, fmt.Sprintf("%v Hz", *s.RateHz), fmt.Sprintf("longest gap %.0f ms", *s.LongestGapMS))
		}
		for _, field := range slices.Sorted(maps.Keys(s.Fields)) {
			seen := s.Fields[field]
			fact := fmt.Sprintf("%s %v to %v %s", field, seen.Min, seen.Max, seen.Unit)
			facts = append(facts, strings.TrimSpace(fact))
		}
		label := cmp.Or(s.Selector, s.Description, shortUUID(s.Characteristic))
		p.Println(faint("  %s: %s", label, strings.Join(facts, ", ")))
	}
	if heard.DroppedCount > 0 {
		dropped := count(heard.DroppedCount, "more notification")
		p.PrintWarning("%s came faster than they could be printed, and were dropped", dropped)
	}
	awaitedValue := window.UntilHex != "" || window.UntilText != "" || window.IsSet()
	if awaitedValue && heard.Matched == nil {
		p.PrintWarning("the value that was awaited never came")
	}
	if heard.EndReason != "" {
		p.PrintWarning("listening stopped early: %s", heard.EndReason)
	}
}
