package judge

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// Measures holds what a step has measured, by the names of spec.Bounds. What could not be measured is absent.
type Measures map[string]float64

// Measure collects the measurements in an operation's result, which may be nil.
func Measure(result results.Result) Measures {
	m := Measures{}
	switch r := result.(type) {
	case *diagnose.ConnectResult:
		m.addConnection(r.Reached)
	case *diagnose.InspectResult:
		m.addConnection(r.Reached)
	case *listen.SubscribeResult:
		m.addPace(&r.Heard)
	case *listen.ExchangeResult:
		m.Add("latency_ms", r.LatencyMS)
		m.Add("match_ms", r.MatchMS)
		m.addPace(&r.Heard)
	}
	return m
}

// Add adds a measurement, unless it is nil.
func (m Measures) Add(name string, value *float64) {
	if value != nil {
		m[name] = *value
	}
}

func (m Measures) addConnection(reached results.Reached) {
	m.Add("connect_ms", reached.ConnectMS)
	m.Add("discovery_ms", reached.DiscoveryMS)
}

func (m Measures) addPace(heard *listen.Heard) {
	for _, only := range heard.Summary {
		m.Add("rate_hz", only.RateHz)
		m.Add("bytes_per_second", only.BytesPerSecond)
		m.Add("longest_gap_ms", only.LongestGapMS)
	}
}

// Timing returns the first bound on a step's times that is not met. See Tally.CheckPace for the other bounds.
func Timing(b *spec.Bounds, m Measures, replay *ble.Provenance) *Mismatch {
	noConnectTime := "this run did not make the connection; add a reconnect step, and put the bound there"
	noDiscoveryTime := "the radio did not time discovery apart from connecting; use connect_ms"
	const inReplay = "a replay does not take the time that its device took"
	if replay != nil {
		m, noConnectTime, noDiscoveryTime = nil, inReplay, inReplay
	}
	return cmp.Or(
		m.check("connect_ms", b.ConnectMS, noConnectTime),
		m.check("discovery_ms", b.DiscoveryMS, noDiscoveryTime),
		m.check("latency_ms", b.LatencyMS, "no notification came after the write"),
		m.check("match_ms", b.MatchMS, "nothing that came after the write met until"),
		m.check("duration_ms", b.DurationMS, inReplay),
	)
}

// check compares one measurement with its bound, which may be nil. whyAbsent explains a measurement that is missing.
func (m Measures) check(name string, bound *spec.Bound, whyAbsent string) *Mismatch {
	value, isMeasured := m[name]
	switch {
	case bound == nil:
		return nil
	case !isMeasured:
		return &Mismatch{name, boundWords(*bound), "no measurement, since " + whyAbsent}
	case bound.Min != nil && value < *bound.Min, bound.Max != nil && value > *bound.Max:
		return &Mismatch{name, boundWords(*bound), number(value)}
	default:
		return nil
	}
}

// CheckPace returns the first bound on the pace of the notifications that is not met. replay is nil for a live device.
func (t *Tally) CheckPace(heard *listen.Heard, replay *ble.Provenance) *Mismatch {
	m := Measures{}
	whyAbsent := "too few notifications came, or all at once: " + strconv.Itoa(t.Count)
	speed := 1.0
	if replay != nil {
		speed = replay.Speed
	}
	switch {
	case speed == 0:
		whyAbsent = "the replay does not wait; give it a --speed"
	case heard.EndedBy == stream.EndedByNotRecorded:
		whyAbsent = heard.EndReason
	case heard.DroppedCount > 0:
		whyAbsent = wereCounted(heard.DroppedCount) + " dropped unseen"
	default:
		m.addPace(heard)
	}
	b := &t.expect.Bounds
	check := func() *Mismatch {
		return cmp.Or(
			m.check("rate_hz", b.RateHz, whyAbsent),
			m.check("bytes_per_second", b.BytesPerSecond, whyAbsent),
			m.check("longest_gap_ms", b.LongestGapMS, whyAbsent),
		)
	}
	if missed := check(); missed != nil || heard.EndedBy != stream.EndedByDuration || t.Count == 0 {
		return missed
	}
	// A result measures from the first notification to the last, so by itself it would pass a device that fell silent.
	silence := heard.SampleDurationSeconds - t.lastAt.Sub(heard.Began).Seconds()*speed
	m.addSilence(t.Count, silence)
	missed := check()
	if missed != nil {
		missed.Actual += fmt.Sprintf(", counting the %.1f s of silence at the end", silence)
	}
	return missed
}

// addSilence corrects the pace of count notifications for the seconds of silence after them. As much of it as the
// longest gap is to be expected, and changes nothing.
func (m Measures) addSilence(count int, seconds float64) {
	gapMS, hasGap := m["longest_gap_ms"]
	excess := seconds - gapMS/1000
	if !hasGap || excess <= 0 {
		return
	}
	m["longest_gap_ms"] = seconds * 1000
	if rate, hasRate := m["rate_hz"]; hasRate {
		span := float64(count-1) / rate
		share := 1 - excess/(span+excess)
		m["rate_hz"] *= share
		m["bytes_per_second"] *= share
	}
}

func number(n float64) string { return humanize.FtoaWithDigits(n, 3) }

func boundWords(b spec.Bound) string {
	exactly := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case b.Max == nil:
		return "at least " + exactly(b.Min)
	case b.Min == nil:
		return "at most " + exactly(b.Max)
	default:
		return exactly(b.Min) + " to " + exactly(b.Max)
	}
}
