// Package program is what runs next to the radio: timed frames, a keepalive, a deadline
// and the frames that stop it all. It knows nothing of any device, and it is plain
// data, so that another process can hold it.
package program

import (
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Program is one request for output, compiled.
type Program struct {
	// Prelude is sent once, first. It turns off what earlier programs left on.
	Prelude []Frame
	// PreludeGap takes the place of Gap until the first step, if it is longer.
	PreludeGap time.Duration
	Steps      []Step
	// Loop starts the steps again until the deadline. Without it, the program ends with its last step.
	Loop bool
	// Keepalive is how often the current step's frames are sent again, or 0 for never.
	Keepalive time.Duration
	// Gap is the least time between two frames. It never delays a stop.
	Gap time.Duration
	// Duration is the time from the first step to the stop. A program with none is sent once, and stays as set.
	Duration time.Duration
	Stop     []Frame

	// The rest is for a Runner. Deadline is the time from its arrival by which it has stopped, however late it began.
	Deadline time.Duration
	Handover
}

// Handover is what a Runner must know to look after a program alone.
type Handover struct {
	// ColdStop is the stop for a new link, if the first is lost.
	ColdStop []Frame `json:"coldStop,omitempty"`
	Demand
	// StaysAsSet says that no stop follows its last step.
	StaysAsSet bool `json:"staysAsSet,omitempty"`
	// These are for the owner to read.
	Outputs string `json:"outputs,omitempty"`
	Actor   string `json:"actor,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Demand is what a program or a command asks of a device, in the terms of an owner's limits.
type Demand struct {
	// Guarded says that it moves or heats, and Hazard that it is in the class hazard.
	Guarded bool `json:"guarded,omitempty"`
	Hazard  bool `json:"hazard,omitempty"`
	// Percent is the strongest share of its range that it asks of what moves or heats. It is nil if it is not stated.
	Percent *float64 `json:"percent,omitempty"`
	// LastsMS is how long the device moves after a command.
	LastsMS float64 `json:"lastsMs,omitempty"`
}

// Lasts is LastsMS.
func (d Demand) Lasts() time.Duration { return FromMilliseconds(d.LastsMS) }

// Step is a state of the device. Its frames give the whole state, so a step can be skipped or repeated.
type Step struct {
	Frames []Frame
	// Hold is how long it lasts, or 0 for until the deadline.
	Hold time.Duration
}

// Endpoint is a characteristic that a device has once in that service.
type Endpoint struct {
	Service        ble.UUID `json:"service"`
	Characteristic ble.UUID `json:"characteristic"`
}

// Find returns the endpoint's characteristic, or nil unless the table has exactly one.
func (e Endpoint) Find(table *ble.Table) *ble.Characteristic {
	matches := table.Filter(func(c *ble.Characteristic) bool { return c.Service == e.Service && c.UUID == e.Characteristic })
	if len(matches) != 1 {
		return nil
	}
	return matches[0]
}

// Frame is one write.
type Frame struct {
	Endpoint
	Value ble.Hex `json:"hex"`
	// Response is the kind of write to prefer. If the characteristic takes only the other, that is used.
	Response bool `json:"response"`
	// CounterAt is the offset of a byte that counts the link's frames, or nil.
	CounterAt *int      `json:"counterAt,omitempty"`
	Checksum  *Checksum `json:"checksum,omitempty"`
}

// Checksum is a byte that is worked out after the counter is in place.
type Checksum struct {
	Kind ChecksumKind `json:"kind"`
	// It covers the bytes from From up to, and not including, To, and is put at At.
	From int `json:"from"`
	To   int `json:"to"`
	At   int `json:"at"`
}

// ChecksumKind is how bytes are combined.
type ChecksumKind string

// The kinds. Sums are modulo 256.
const (
	Sum        ChecksumKind = "sum"
	NegatedSum ChecksumKind = "negated_sum"
	XOR        ChecksumKind = "xor"
)

// of combines the bytes, if the kind is known.
func (k ChecksumKind) of(covered []byte) (checksum byte, known bool) {
	var sum, xor byte
	for _, b := range covered {
		sum, xor = sum+b, xor^b
	}
	checksum, known = map[ChecksumKind]byte{Sum: sum, NegatedSum: -sum, XOR: xor}[k]
	return checksum, known
}

// Bytes returns the frame as it is sent. It panics if an offset lies outside Value or the checksum's kind
// is unknown, which reading a frame from JSON or from a profile rules out.
func (f Frame) Bytes(counter byte) []byte {
	value := slices.Clone(f.Value)
	if f.CounterAt != nil {
		value[*f.CounterAt] = counter
	}
	if c := f.Checksum; c != nil {
		checksum, known := c.Kind.of(value[c.From:c.To])
		if !known {
			panic("unknown checksum kind " + c.Kind)
		}
		value[c.At] = checksum
	}
	return value
}
