package ble

import "time"

// Timing is how long it took to make a connection. Both parts are nil if the link was up already.
type Timing struct {
	// Connect includes any failed attempts. It also includes service discovery, if Discovery is nil.
	Connect *time.Duration
	// Discovery is the time from the link coming up to its services being known.
	Discovery *time.Duration
}

// Timed is a Conn that knows more about its making than how long Connect took.
type Timed interface {
	Timing() Timing
}

// TimingSince is the Timing of a connection that was asked for at began, and has just become ready. linked is when its
// link came up, or zero if that is not known.
func TimingSince(began, linked time.Time) Timing {
	if linked.Before(began) {
		return Timing{Connect: new(time.Since(began))}
	}
	return Timing{Connect: new(linked.Sub(began)), Discovery: new(time.Since(linked))}
}
