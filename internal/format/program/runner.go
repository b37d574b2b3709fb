package program

import (
	"context"
	"time"
)

// Runner is a ble.Conn whose far end, next to the radio, sends frames and plays programs itself.
type Runner interface {
	// Send writes frames once, in order.
	Send(ctx context.Context, frames []Frame, gap time.Duration, demand Demand) error
	// Start hands p over, with ctx's deadline, in place of any program before it. wait must be
	// called. It calls began when the first step is out, and returns nil when p's time is up.
	Start(ctx context.Context, p Program) (wait func(began func()) error, err error)
	// RegisterStop gives it the device's stop, for the owner's Stop there, ahead of a write that may start something.
	RegisterStop(stop []Frame)
	// Stop ends the program, discards what waits, and sends frames. It may overlap the other methods.
	Stop(ctx context.Context, frames []Frame, gap time.Duration) (unacknowledged bool, err error)
}

// Ending is why a Runner ended a program by itself.
type Ending string

// The endings.
const (
	ByTime    Ending = "time"
	ByStop    Ending = "stop"
	ByLease   Ending = "lease"
	ByHiding  Ending = "hidden"
	ByLeaving Ending = "closed"
	ByFailure Ending = "failure"
	ByLimit   Ending = "limit"
)

// Error uses only words of ours, whatever the runner said.
func (e Ending) Error() string {
	switch e {
	case ByStop:
		return "the owner pressed Stop"
	case ByLease:
		return "it lost touch with the server"
	case ByHiding:
		return "its page was hidden or frozen"
	case ByLeaving:
		return "it was closing, or was told to stop"
	case ByLimit:
		return "a limit of its own was reached"
	default:
		return "it could not send a frame"
	}
}
