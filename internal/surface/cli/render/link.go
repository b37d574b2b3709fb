package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

func (p Printer) printLinks(links []history.DeviceLink) {
	for _, each := range links {
		p.Println()
		p.Println(strong("%s", cmp.Or(each.Name, "(unnamed)")), plain("  %s", each.Device))
		p.printLink(&each.Link)
	}
}

// printLink prints a device's link history.
func (p Printer) printLink(link *history.Link) {
	facts := []string{
		count(link.Connections, "connection"),
		fmt.Sprintf("%d lost", link.Losses),
		count(link.FailedAttempts, "failed attempt"),
	}
	if link.UptimeSeconds != nil {
		facts = append(facts, "up for "+span(*link.UptimeSeconds))
	}
	p.Println(plain("Link: %s.", strings.Join(facts, ", ")))
	if signal := link.Signal; signal != nil {
		samples := make([]string, len(signal.RSSI))
		for i, rssi := range signal.RSSI {
			samples[i] = fmt.Sprintf("%d (%s ago)", rssi, span(signal.SecondsAgo[i]))
		}
		p.Println(plain("Signal in dBm: %s.", strings.Join(samples, ", ")))
	}
	if len(link.Events) > 0 {
		table := screen.NewTable("AGO", "LINK", "LASTED", "REASON")
		for _, e := range link.Events {
			lasted := "-"
			if e.UptimeSeconds != nil {
				lasted = span(*e.UptimeSeconds)
			}
			table.Add(plain("%s", span(e.SecondsAgo)), plain("%s", e.Event), plain("%s", lasted), plain("%s", e.Reason))
		}
		p.PrintTable(table)
	}
	if link.Suggests != "" {
		p.Println(warn("%s", link.Suggests))
	}
}

// span spells a number of seconds, such as 1m30s.
func span(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond).String()
}
