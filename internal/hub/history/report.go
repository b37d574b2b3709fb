package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Link is one device's history, as results show it.
type Link struct {
	Connections    int `json:"connections"`
	Losses         int `json:"losses"`
	FailedAttempts int `json:"failed_attempts"`
	// UptimeSeconds is how long the present link has lasted. It is nil if there is none.
	UptimeSeconds *float64 `json:"uptime_seconds,omitempty"`
	// Events are the latest, newest first.
	Events []Event `json:"events,omitempty"`
	// Signal is nil if the radio has never given the device's signal strength.
	Signal *Signal `json:"signal,omitempty"`
	// Suggests says what the history points to. It is an inference, and is worded as one.
	Suggests string `json:"suggests,omitempty"`
}

// Event is the end of a link, or of an attempt at one.
type Event struct {
	Event      Kind    `json:"event"`
	SecondsAgo float64 `json:"seconds_ago"`
	// UptimeSeconds is how long the link had lasted. It is nil for a failed attempt.
	UptimeSeconds *float64 `json:"uptime_seconds,omitempty"`
	Reason        string   `json:"reason"`
}

// Signal is a device's signal strength over time, in dBm. RSSI and SecondsAgo are of equal length, oldest first.
type Signal struct {
	Min        int       `json:"min"`
	Max        int       `json:"max"`
	RSSI       []int     `json:"rssi"`
	SecondsAgo []float64 `json:"seconds_ago"`
}

// DeviceLink is a Link in a list of several devices.
type DeviceLink struct {
	Device string `json:"device"`
	Name   string `json:"name"`
	Link
}

// Of returns a device's history, or nil if it has none.
func (b *Book) Of(id string) *Link {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.devices[ble.CanonicalID(id)]; r != nil {
		return new(r.report())
	}
	return nil
}

// Troubled lists the devices that have lost a link or failed to make one, with the latest news first.
func (b *Book) Troubled() []DeviceLink {
	const most = 20
	b.mu.Lock()
	defer b.mu.Unlock()
	var troubled []*record
	for _, r := range b.devices {
		if r.losses+r.failures > 0 {
			troubled = append(troubled, r)
		}
	}
	slices.SortFunc(troubled, func(a, b *record) int {
		return cmp.Or(b.updated.Compare(a.updated), strings.Compare(a.device.ID, b.device.ID))
	})
	return lists.Map(troubled[:min(len(troubled), most)], func(r *record) DeviceLink {
		return DeviceLink{r.device.ID, r.device.ShownName(), r.report()}
	})
}

func (r *record) report() Link {
	link := Link{Connections: r.connections, Losses: r.losses, FailedAttempts: r.failures, Suggests: r.suggestion()}
	if !r.connectedAt.IsZero() {
		link.UptimeSeconds = new(results.Seconds(time.Since(r.connectedAt)))
	}
	for _, e := range slices.Backward(r.events) {
		shown := Event{Event: e.kind, SecondsAgo: results.Seconds(time.Since(e.at)), Reason: reasonOf(e.cause)}
		if e.kind != Failed {
			shown.UptimeSeconds = new(results.Seconds(e.uptime))
		}
		link.Events = append(link.Events, shown)
	}
	if len(r.samples) > 0 {
		link.Signal = &Signal{
			Min:        r.weakest,
			Max:        r.strongest,
			RSSI:       lists.Map(r.samples, func(s sample) int { return s.rssi }),
			SecondsAgo: lists.Map(r.samples, func(s sample) float64 { return results.Seconds(time.Since(s.at)) }),
		}
	}
	return link
}

// reasonOf shortens an error's message, which may have come from a bridge.
func reasonOf(cause error) string {
	return ble.StorableText(strings.TrimPrefix(ble.AsError(cause).Message, ble.Disconnected("").Message))
}

// weakSignal is where a link begins to suffer, in dBm. Most receivers need about -95, and a body or a wall in the way
// takes 10 or more.
const weakSignal = -85

func (r *record) suggestion() string {
	if len(r.events) == 0 {
		return r.suggestionWithoutEvents()
	}
	losses, last := r.eventsOf(Lost), r.events[len(r.events)-1]
	mostLosses := func(were func(event) bool) bool {
		matching := slices.DeleteFunc(slices.Clone(losses), func(e event) bool { return !were(e) })
		return 2*len(matching) > len(losses)
	}
	isWeak := func(e event) bool { return e.rssi != nil && *e.rssi <= weakSignal }
	typical, isRegular := regularUptime(losses)
	switch {
	case mostLosses(func(e event) bool { return errors.Is(e.cause, ble.ErrBridgeGone) }):
		return "In most of its latest losses, what ended was the connection to its browser tab or gateway, " +
			"not the Bluetooth link. Check that machine's network, and that it stays awake with the tab open."
	case isRegular:
		return fmt.Sprintf("Each of its last %d losses came after about %v s, which points to a timer in the device: "+
			"it may go to sleep, or expect pairing or a command from its own app.",
			len(losses), results.Seconds(typical))
	case mostLosses(isWeak) || last.kind == Failed && isWeak(last):
		return fmt.Sprintf("Its signal was weak (down to %d dBm), so distance is the likely cause. "+
			"Bring it closer to the radio.", r.weakest)
	case last.kind == Failed && r.connectedAt.IsZero():
		return "The last attempt to reach it failed. " +
			"It may be off or out of range, another app may hold it, or it may only advertise."
	case len(losses) >= enoughLosses:
		return "The losses have no rhythm, and no weak signal was seen shortly before them. " +
			"Check its battery, other apps that connect to it, and interference from Wi-Fi or USB 3."
	case len(losses) > 0:
		return "There are too few losses to show a pattern."
	case last.kind == Closed:
		return "No link has been lost. Gattkeeper closed the last one itself: " + reasonOf(last.cause) + "."
	}
	return ""
}

func (r *record) suggestionWithoutEvents() string {
	var sentences []string
	if n := len(r.samples); n > 0 && r.samples[n-1].rssi <= weakSignal {
		sentences = append(
			sentences,
			fmt.Sprintf(
				"When it was last heard, its signal was weak (%d dBm), so a link may drop.",
				r.samples[n-1].rssi,
			),
		)
	}
	if r.connections == 0 {
		sentences = append(
			sentences,
			"Gattkeeper has had no link to it yet. To see how one fares, watch it for a while.",
		)
	}
	return strings.Join(sentences, " ")
}

// enoughLosses is how many it takes to speak of a pattern.
const enoughLosses = 3

// regularUptime returns the median uptime, and whether all the others are near it.
func regularUptime(losses []event) (typical time.Duration, isRegular bool) {
	if len(losses) < enoughLosses {
		return 0, false
	}
	uptimes := lists.Map(losses, func(e event) time.Duration { return e.uptime })
	slices.Sort(uptimes)
	typical = uptimes[len(uptimes)/2]
	return typical, uptimes[len(uptimes)-1]-uptimes[0] <= typical/5
}
