package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type untilFlags struct {
	Count     int    `placeholder:"N" help:"Stop after this many notifications."`
	UntilHex  string `placeholder:"HEX" help:"Stop after a notification that begins with these bytes."`
	UntilText string `placeholder:"TEXT" help:"Stop once this text has arrived."`
}

type windowFlags struct {
	Duration seconds `preset:"listen" help:"Seconds to listen."`
	untilFlags
}

func (f windowFlags) window() hub.Window {
	return hub.Window{Duration: float64(f.Duration), Until: hub.Until(f.untilFlags)}
}

type subscribeCommand struct {
	targetFlags
	characteristicFlag
	windowFlags
	streamFlags
}

func (*subscribeCommand) Help() string {
	return examples(`subscribe --device "Pulse Band" --characteristic heart_rate_measurement --count 3`,
		`subscribe -d "Pulse Band" -c 2a37 --duration 60 --until-hex 1649 --jsonl`)
}

func (c *subscribeCommand) Run(a *app) error {
	req := hub.SubscribeRequest{Target: c.target(), Characteristic: c.Characteristic, Window: c.window()}
	return onRadio(a, a.listener(), (*hub.Hub).Subscribe, req, func(r *hub.SubscribeResult) { a.printHeardUntil(r.Heard, req.Until) })
}

type observeCommand struct {
	targetFlags
	Characteristic []string `short:"c" placeholder:"CHAR" help:"A characteristic to listen to; repeat it for more. By default, all that notify or indicate."`
	windowFlags
	streamFlags
}

func (*observeCommand) Help() string {
	return examples(`observe --device "Pulse Band" --duration 2`, `observe -d "Pulse Band" -c 2a37 -c 2a19 --count 1 --jsonl`)
}

func (c *observeCommand) Run(a *app) error {
	req := hub.ObserveRequest{Target: c.target(), Characteristics: c.Characteristic, Window: c.window()}
	return onRadio(a, a.listener(), (*hub.Hub).Observe, req, func(r *hub.ObserveResult) {
		if len(r.Subscriptions) == 0 {
			a.println(plain("The device has no characteristic that notifies or indicates."))
			return
		}
		for _, s := range r.Subscriptions {
			if !s.OK {
				a.remark(warn("warning: "), plain("%s: %s", cmp.Or(s.Selector, s.Characteristic), s.Error.Message))
			}
		}
		a.printHeardUntil(r.Heard, req.Until)
	})
}

// listener is the owner, with notifications printed as they arrive.
func (a *app) listener() hub.Caller {
	caller := a.owner()
	switch a.format {
	case asJSONLines:
		caller.OnNotification = func(n hub.Notification) { a.printJSON("notification", n) }
	case asText:
		caller.OnNotification, caller.ResultBytes = a.printNotification, 0
	case asJSON:
	}
	return caller
}

// printNotification keeps BLEA's three columns in a pipe, and is briefer on a terminal.
func (a *app) printNotification(n hub.Notification) {
	when, which := n.Timestamp, n.Characteristic
	if at, err := time.Parse(time.RFC3339, when); err == nil && a.terminal {
		when, which = at.Local().Format("15:04:05.000"), shortUUID(which)
	}
	a.println(faint("%s ", when), name("%s ", cmp.Or(n.Selector, which)), plain("%s  ", n.Data.Hex), strong("%s", meaning(n.Data, n.Decoded)))
}

func (a *app) printHeardUntil(heard hub.Heard, until hub.Until) {
	a.println(plain("Notifications: %d", heard.NotificationCount))
	for _, s := range heard.Summary {
		if s.RateHz == nil && len(heard.Summary) == 1 {
			continue
		}
		facts := []string{count(s.Count, "value")}
		if s.RateHz != nil {
			facts = append(facts, fmt.Sprintf("%v Hz", *s.RateHz), fmt.Sprintf("longest gap %.0f ms", *s.LongestGapMS))
		}
		for _, field := range slices.Sorted(maps.Keys(s.Fields)) {
			span := s.Fields[field]
			facts = append(facts, strings.TrimSpace(fmt.Sprintf("%s %v to %v %s", field, span.Min, span.Max, span.Unit)))
		}
		a.println(faint("  %s: %s", cmp.Or(s.Selector, s.Description, shortUUID(s.Characteristic)), strings.Join(facts, ", ")))
	}
	if heard.DroppedCount > 0 {
		a.remark(warn("warning: "), plain("%s came faster than they could be printed, and were dropped", count(heard.DroppedCount, "more notification")))
	}
	if until.UntilHex+until.UntilText != "" && heard.Matched == nil {
		a.remark(warn("warning: "), plain("the value that was awaited never came"))
	}
	if heard.EndReason != "" {
		a.remark(warn("warning: "), plain("listening stopped early: %s", heard.EndReason))
	}
}
