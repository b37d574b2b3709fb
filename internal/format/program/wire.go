package program

import (
	"encoding/json"
	"errors"
	"fmt"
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

// Milliseconds converts a duration to the unit that relay messages use.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// FromMilliseconds is the inverse of Milliseconds.
func FromMilliseconds(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

// MarshalJSON implements json.Marshaler.
func (p Program) MarshalJSON() ([]byte, error) {
	// Steps, Stop and each step's Frames are sent as [] when they are empty, never as null.
	w := wire{
		Prelude:    p.Prelude,
		PreludeGap: Milliseconds(p.PreludeGap),
		Steps:      []wireStep{},
		Loop:       p.Loop,
		Keepalive:  Milliseconds(p.Keepalive),
		Gap:        Milliseconds(p.Gap),
		Duration:   Milliseconds(p.Duration),
		Deadline:   Milliseconds(p.Deadline),
		Stop:       append([]Frame{}, p.Stop...),
		Handover:   p.Handover,
	}
	for _, step := range p.Steps {
		w.Steps = append(w.Steps, wireStep{append([]Frame{}, step.Frames...), Milliseconds(step.Hold)})
	}
	return json.Marshal(w)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Program) UnmarshalJSON(text []byte) error {
	var w wire
	if err := json.Unmarshal(text, &w); err != nil {
		return err
	}
	*p = Program{
		Prelude:    w.Prelude,
		PreludeGap: FromMilliseconds(w.PreludeGap),
		Loop:       w.Loop,
		Keepalive:  FromMilliseconds(w.Keepalive),
		Gap:        FromMilliseconds(w.Gap),
		Duration:   FromMilliseconds(w.Duration),
		Stop:       w.Stop,
		Deadline:   FromMilliseconds(w.Deadline),
		Handover:   w.Handover,
	}
	for _, step := range w.Steps {
		p.Steps = append(p.Steps, Step{step.Frames, FromMilliseconds(step.Hold)})
	}
	return nil
}

// UnmarshalJSON refuses a frame whose offsets lie outside it, or whose checksum this version cannot work out.
func (f *Frame) UnmarshalJSON(text []byte) error {
	type plain Frame
	if err := json.Unmarshal(text, (*plain)(f)); err != nil {
		return err
	}
	size := len(f.Value)
	fits := size <= ble.MaxValueLength && (f.CounterAt == nil || f.Counter.fits(*f.CounterAt, size))
	if c := f.Checksum; c != nil {
		if !c.isKnown() {
			return fmt.Errorf("a frame has the unknown checksum kind %s; update Gattkeeper", ble.Quote(string(c.Kind)))
		}
		fits = fits && c.fits(c.At, size) && c.From >= 0 && c.From < c.To && c.To <= size
	}
	if f.Reply != nil {
		fits = fits && f.Reply.isValid() && f.Counter.fits(0, size)
	}
	if !fits || f.PauseMS < 0 || f.PauseMS > Milliseconds(MaxPause) {
		return errors.New("a frame is too long, or has an offset outside it")
	}
	return nil
}
