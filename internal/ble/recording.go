package ble

import (
	"context"
	"time"
)

// Recording is a Radio that plays back one recorded device, and never writes. It measures time within the recording,
// counted from the first notification.
type Recording interface {
	Radio
	// DeviceID is the id under which Scan reports the device.
	DeviceID() string
	Provenance() Provenance
}

// Player is the Conn of a Recording.
type Player interface {
	// Play passes the recorded values of chars to yield, in the order and at the speed of the recording, until yield
	// returns false. Unlike a Listener, yield may block. Play may run at the same time as the Conn's other methods, and
	// works after Close.
	//
	// If the recording lost its link or these subscriptions within the span, Play returns that error after the values.
	// If it does not hold all that was sent in the span, the error is a ReplayMiss.
	Play(ctx context.Context, chars []*Characteristic, span Span, yield func(Played) bool) error
}

// Span is a part of a recording.
type Span struct {
	// Skip is the number of values to leave out at the start.
	Skip uint64
	// Values up to From count as already received, and are delivered at once. Values after Until are left out.
	From, Until time.Duration
	// LinkListened is for a caller that is tied to its link, and is otherwise nil. It is how long that caller has
	// listened so far, and Play adds to it. A recorded loss comes when the sum reaches it, and ends the link.
	LinkListened *time.Duration
}

// Played is one recorded notification.
type Played struct {
	// Characteristic is an index into the list that was given to Play.
	Characteristic int
	At             time.Time
	Offset         time.Duration
	Value          []byte
	// SpanEnd is the recorded time at which the span ends, or at which the recording does if that is sooner. It is
	// zero if the recording does not say how long it listened.
	SpanEnd time.Time
}

// Provenance marks a result as coming from a recording.
type Provenance struct {
	SchemaVersion         string  `json:"schema_version"`
	EvidenceSchemaVersion string  `json:"evidence_schema_version"`
	Evidence              string  `json:"evidence"`
	CaptureID             string  `json:"capture_id"`
	CaptureStatus         string  `json:"capture_status"`
	Timing                string  `json:"timing"`
	Speed                 float64 `json:"speed"`
	ReadOnly              bool    `json:"read_only"`
}

// ReadOnly is the error for any attempt to change a recording.
func ReadOnly() *Error {
	return Errorf(GuardDenied, "a replay is read-only: nothing is sent, or simulated").
		WithHint("To try writes without the device, turn the capture into a simulation with `gattkeeper to-sim`.")
}
