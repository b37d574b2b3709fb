package watch

import (
	"strconv"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Reading is the latest value of one reading, and statistics of the values that a call has covered.
type Reading struct {
	Name string `json:"name"`
	// Value is nil if Missing says why there is none.
	Value   any    `json:"value,omitempty"`
	Unit    string `json:"unit,omitempty"`
	Missing string `json:"missing,omitempty"`
	// AgeSeconds is how long ago the device gave the value. It is nil if that is not known, as in a replay.
	AgeSeconds *float64 `json:"age_seconds,omitempty"`
	// Count is 0 if the value is from before the call's cursor.
	Count int `json:"count"`
	// These are nil unless the call has covered a number.
	Min  *float64 `json:"min,omitempty"`
	Max  *float64 `json:"max,omitempty"`
	Mean *float64 `json:"mean,omitempty"`
}

// Field returns the latest value as a decoded field.
func (r Reading) Field() decode.Field {
	return decode.Field{Name: r.Name, Value: r.Value, Unit: r.Unit, Missing: r.Missing}
}

// tally holds the statistics of each reading, by name.
type tally map[string]*statistics

type statistics struct {
	latest decode.Field
	at     time.Time
	// count is how many values there were, and numbers how many numbers they held. A value may be a list, or missing.
	count, numbers int
	min, max, mean float64
}

// add starts the statistics again if the device changes unit, since one range cannot span two.
func (t tally) add(at time.Time, field decode.Field) *statistics {
	s := t[field.Name]
	if s == nil || s.latest.Unit != field.Unit {
		s = &statistics{}
		t[field.Name] = s
	}
	s.latest, s.at = field, at
	s.count++
	for _, number := range field.Numbers() {
		if s.numbers == 0 {
			s.min, s.max = number, number
		}
		s.numbers++
		s.min, s.max = min(s.min, number), max(s.max, number)
		// A sum could overflow, and this cannot.
		share := 1 / float64(s.numbers)
		s.mean = s.mean*(1-share) + number*share
	}
	return s
}

// reading leaves the age to its caller.
func (s *statistics) reading() Reading {
	field := s.latest
	r := Reading{Name: field.Name, Value: field.Value, Unit: field.Unit, Missing: field.Missing, Count: s.count}
	if s.numbers > 0 {
		const digits = 6
		mean, _ := strconv.ParseFloat(strconv.FormatFloat(s.mean, 'g', digits, 64), 64)
		r.Min, r.Max, r.Mean = new(s.min), new(s.max), new(min(max(mean, s.min), s.max))
	}
	return r
}
