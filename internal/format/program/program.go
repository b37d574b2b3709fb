// Package program describes what is played next to the radio: timed frames, a keepalive, a deadline, and the frames
// that stop the device. It knows nothing about any particular device. A program is plain data, so it can be handed to
// another process.
package program

import (
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Program is a request for output after a profile has compiled it into frames.
type Program struct {
	// Prelude is sent once, before the steps. It turns off the outputs that earlier programs left on.
	Prelude []Frame
	// PreludeGap is used in place of Gap until the first step, if it is the longer of the two.
	PreludeGap time.Duration
	Steps      []Step
	// Loop starts the steps again until the deadline. Without it, the program ends with its last step.
	Loop bool
	// Keepalive is how often the current step's frames are sent again, or 0 for never.
	Keepalive time.Duration
	// Gap is the least time between two frames. It never delays a stop.
	Gap time.Duration
	// Duration is the time from the first step to the stop. If it is 0, the program is sent once and no stop follows.
	Duration time.Duration
	// Stop is the frames that turn everything off.
	Stop []Frame

	// Deadline and Handover are used only by a Runner. Deadline is counted from the program's arrival at the Runner,
	// which must have stopped by then, however late the first step began.
	Deadline time.Duration
	Handover
}

// Handover is what a Runner needs to know in order to supervise a program without the server.
type Handover struct {
	// ColdStop is the stop to send after reconnecting, if the original link is lost.
	ColdStop []Frame `json:"coldStop,omitempty"`
	Demand
	// StaysAsSet is true if no stop follows the last step.
	StaysAsSet bool `json:"staysAsSet,omitempty"`
	// Outputs, Actor and Reason are only shown to the owner.
	Outputs string `json:"outputs,omitempty"`
	Actor   string `json:"actor,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Demand is what a program or a command asks of a device, in the terms in which the owner's limits are set.
type Demand struct {
	// Guarded is true if it makes the device move or heat. Hazard is true if its class is hazard.
	Guarded bool `json:"guarded,omitempty"`
	Hazard  bool `json:"hazard,omitempty"`
	// Percent is the highest level that it asks of anything that moves or heats, as a share of that output's or
	// argument's range. It is nil if the sender did not state it.
	Percent *float64 `json:"percent,omitempty"`
	// LastsMS is how long the device moves after a command.
	LastsMS float64 `json:"lastsMs,omitempty"`
	// ForStop is true for the frames of a handshake that a stop is waiting for. They move nothing, so a bridge that owes
	// the stop sends them, although it refuses all others.
	ForStop bool `json:"forStop,omitempty"`
}

// Lasts returns LastsMS as a duration.
func (d Demand) Lasts() time.Duration { return FromMilliseconds(d.LastsMS) }

// Step is one state of the device. Its frames give the whole state, so a step can be skipped or repeated.
type Step struct {
	Frames []Frame
	// Hold is how long the step lasts. If it is 0, the step lasts until the deadline.
	Hold time.Duration
}

// Endpoint names a characteristic by its UUID and that of its service.
type Endpoint struct {
	Service        ble.UUID `json:"service"`
	Characteristic ble.UUID `json:"characteristic"`
}

// Find returns the endpoint's characteristic, or nil unless the table has exactly one.
func (e Endpoint) Find(table *ble.Table) *ble.Characteristic {
	matches := table.Filter(func(c *ble.Characteristic) bool {
		return c.Service == e.Service && c.UUID == e.Characteristic
	})
	if len(matches) != 1 {
		return nil
	}
	return matches[0]
}

// Frames lists every frame that the program may send.
func (p Program) Frames() []Frame {
	frames := slices.Concat(p.Prelude, p.Stop)
	for _, step := range p.Steps {
		frames = append(frames, step.Frames...)
	}
	return frames
}
