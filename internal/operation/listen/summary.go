package listen

import (
	"math"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
)

// Summary describes all that one characteristic sent during a call.
type Summary struct {
	Characteristic string `json:"characteristic"`
	Selector       string `json:"selector,omitempty"`
	Description    string `json:"description,omitempty"`
	Count          int    `json:"count"`
	// MalformedCount is how many of the values did not fit their layout. Fields has only what was certain in those.
	MalformedCount int `json:"malformed_count,omitempty"`
	// The rates are nil unless there were enough values for them. LongestGapMS needs two, at different times.
	RateHz         *float64 `json:"rate_hz,omitempty"`
	BytesPerSecond *float64 `json:"bytes_per_second,omitempty"`
	LongestGapMS   *float64 `json:"longest_gap_ms,omitempty"`
	// SilentForMS is set if values that were coming at a rate stopped well before listening did. The rates and the
	// longest gap end at the last value, so they cannot show that.
	SilentForMS *float64 `json:"silent_for_ms,omitempty"`
	// Fields has the decoded fields that are numbers.
	Fields map[string]Range `json:"fields,omitempty"`
}

// Range is the span of one decoded field.
type Range struct {
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	Last float64 `json:"last"`
	Unit string  `json:"unit,omitempty"`
}

type summarizer struct {
	Summary
	first, last time.Time
	// end is when listening ended, or zero if the time since the last value means nothing.
	end        time.Time
	longestGap time.Duration
	// laterBytes leaves out the first value, which was sent before the time from first to last began.
	laterBytes int
}

func newSummarizer(source *stream.Source) *summarizer {
	return &summarizer{Summary: Summary{
		Characteristic: source.UUID,
		Selector:       source.Selector,
		Description:    assigned.CharacteristicName(source.Characteristic.UUID),
		Fields:         map[string]Range{},
	}}
}

func (s *summarizer) add(e stream.Entry, decoded *decode.Value) {
	if s.Count == 0 {
		s.first = e.At
	} else {
		s.longestGap = max(s.longestGap, e.At.Sub(s.last))
		s.laterBytes += len(e.Value)
	}
	s.Count++
	s.last = e.At
	if decoded == nil {
		return
	}
	if decoded.Error != "" {
		s.MalformedCount++
	}
	for _, field := range decoded.Fields {
		for _, number := range field.Numbers() {
			s.widen(field, number)
		}
	}
}

// widen extends a field's range to include a value. It starts again if the device changes unit, since one range cannot
// span two.
func (s *summarizer) widen(field decode.Field, value float64) {
	span, seen := s.Fields[field.Name]
	if !seen || span.Unit != field.Unit {
		span = Range{Min: value, Max: value}
	}
	s.Fields[field.Name] = Range{min(span.Min, value), max(span.Max, value), value, field.Unit}
}

func (s *summarizer) summary() Summary {
	hundredths := func(x float64) *float64 { return new(math.Round(x*100) / 100) }
	// Fewer values, or ones that came in one burst, say more about chance and buffers than about the device's pace.
	const fewestForRate, shortestForRate = 4, 10 * time.Millisecond
	span := s.last.Sub(s.first)
	if s.Count >= fewestForRate && span >= shortestForRate {
		s.RateHz = hundredths(float64(s.Count-1) / span.Seconds())
		s.BytesPerSecond = hundredths(float64(s.laterBytes) / span.Seconds())
	}
	if span > 0 {
		s.LongestGapMS = hundredths(s.longestGap.Seconds() * 1000)
	}
	if silence := s.end.Sub(s.last); s.RateHz != nil && silence > max(2*s.longestGap, time.Second) {
		s.SilentForMS = results.Milliseconds(&silence)
	}
	return s.Summary
}
