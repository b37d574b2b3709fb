package program

import (
	"context"
	"time"
)

// Runner is a ble.Conn that goes through a bridge. The bridge is next to the radio, and it sends frames and plays
// programs by itself.
type Runner interface {
	// Has reports whether the bridge has one of the features that Frame.Needs names.
	Has(feature string) bool
	// Send writes frames once, in order. It returns the last reply, if the bridge waited for any.
	Send(ctx context.Context, frames []Frame, gap time.Duration, demand Demand) (reply []byte, err error)
	// Start hands p to the bridge, together with ctx's deadline, and p replaces any earlier program. The caller must
	// call wait. wait calls began when the first step has been sent, and returns nil when p's time is up.
	Start(ctx context.Context, p Program) (wait func(began func()) error, err error)
	// RegisterStop gives the bridge the device's stop frames, so that the owner can press Stop on the bridge itself.
	// Call it before a write that may start something.
	RegisterStop(stop []Frame)
	// Stop ends the program, discards any frames that are waiting, and sends frames. It may be called while the other
	// methods are running.
	Stop(ctx context.Context, frames []Frame, gap time.Duration) (unacknowledged bool, err error)
}

// Ending is why a Runner ended a program by itself.
type Ending string

// The reasons for which a Runner ends a program. Error describes them.
const (
	ByTime    Ending = "time"
	ByStop    Ending = "stop"
	ByLease   Ending = "lease"
	ByHiding  Ending = "hidden"
	ByLeaving Ending = "closed"
	ByFailure Ending = "failure"
	ByLimit   Ending = "limit"
)

// Error describes the ending in fixed words. It never repeats text that the Runner sent.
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
