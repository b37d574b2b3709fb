package program

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// wire is a Program as the relay sends it, with times in milliseconds.
type wire struct {
	Prelude    []Frame    `json:"prelude,omitempty"`
	PreludeGap float64    `json:"preludeGapMs,omitempty"`
	Steps      []wireStep `json:"steps"`
	Loop       bool       `json:"loop,omitempty"`
	Keepalive  float64    `json:"keepaliveMs,omitempty"`
	Gap        float64    `json:"gapMs,omitempty"`
	Duration   float64    `json:"durationMs,omitempty"`
	Deadline   float64    `json:"deadlineMs"`
	Stop       []Frame    `json:"stop"`
	Handover
}

type wireStep struct {
	Frames []Frame `json:"frames"`
	Hold   float64 `json:"holdMs,omitempty"`
}

// Milliseconds is how the relay spells a length of time.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// FromMilliseconds is its inverse.
func FromMilliseconds(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

// MarshalJSON implements json.Marshaler.
func (p Program) MarshalJSON() ([]byte, error) {
	ms := Milliseconds
	w := wire{p.Prelude, ms(p.PreludeGap), []wireStep{}, p.Loop, ms(p.Keepalive), ms(p.Gap), ms(p.Duration), ms(p.Deadline), append([]Frame{}, p.Stop...), p.Handover}
	for _, step := range p.Steps {
		w.Steps = append(w.Steps, wireStep{append([]Frame{}, step.Frames...), ms(step.Hold)})
	}
	return json.Marshal(w)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Program) UnmarshalJSON(text []byte) error {
	var w wire
	if err := json.Unmarshal(text, &w); err != nil {
		return err
	}
	d := FromMilliseconds
	*p = Program{w.Prelude, d(w.PreludeGap), nil, w.Loop, d(w.Keepalive), d(w.Gap), d(w.Duration), w.Stop, d(w.Deadline), w.Handover}
	for _, step := range w.Steps {
		p.Steps = append(p.Steps, Step{step.Frames, d(step.Hold)})
	}
	return nil
}

// UnmarshalJSON refuses a frame whose offsets lie outside it, or whose checksum this version cannot work out.
func (f *Frame) UnmarshalJSON(text []byte) error {
	type plain Frame
	if err := json.Unmarshal(text, (*plain)(f)); err != nil {
		return err
	}
	var offsets []int
	if f.CounterAt != nil {
		offsets = append(offsets, *f.CounterAt)
	}
	if c := f.Checksum; c != nil {
		if _, known := c.Kind.of(nil); !known {
			return fmt.Errorf("a frame has the unknown checksum kind %s; update Gattkeeper", ble.Quote(string(c.Kind)))
		}
		offsets = append(offsets, c.At, c.From, c.To-c.From-1, c.To-1)
	}
	if len(f.Value) > ble.MaxValueLength || slices.ContainsFunc(offsets, func(at int) bool { return at < 0 || at >= len(f.Value) }) {
		return errors.New("a frame is too long, or has an offset outside it")
	}
	return nil
}
