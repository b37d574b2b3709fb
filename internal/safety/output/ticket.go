package output

import (
	"sync/atomic"
	"time"
)

var (
	lastTick atomic.Int64
	// tickZero is far enough in the past that a call's age can always be subtracted from a tick.
	tickZero = time.Now().Add(-time.Hour)
)

// NextTick returns a tick that is greater than every earlier one. Ticks count nanoseconds, so that a call from
// another instance can be put in its place by subtracting its age.
func NextTick() Tick {
	for {
		last := lastTick.Load()
		next := max(last+1, int64(time.Since(tickZero)))
		if lastTick.CompareAndSwap(last, next) {
			return Tick(next)
		}
	}
}

// Ticket records when a request arrived, relative to stops, so that a stop which came later can refuse it. Every
// request that can change a device takes a ticket on arrival.
type Ticket struct {
	// Tick orders the request among the stops of this process.
	Tick Tick
	// logPosition orders it among the stops of other processes, as a position in the journal's log of stops.
	logPosition func() int64
	// generation is the latch's generation at the request's first check of it, or nil until then.
	generation atomic.Pointer[int64]
}
