package output

import (
	"sync/atomic"
	"time"
)

// Tick puts the requests and stops of one process in order. Ticks count nanoseconds, so that a call from another
// instance can be given its place.
type Tick uint64

var (
	lastTick atomic.Int64
	// tickZero is far enough back that no call's age reaches it.
	tickZero = time.Now().Add(-time.Hour)
)

// NextTick is above every earlier one.
func NextTick() Tick {
	for {
		last := lastTick.Load()
		next := max(last+1, int64(time.Since(tickZero)))
		if lastTick.CompareAndSwap(last, next) {
			return Tick(next)
		}
	}
}

// Ticket is a request's place among stops. Every request that can change a device takes one on arrival.
type Ticket struct {
	// Tick is its place among the stops of this process, and logged among those of the others.
	Tick   Tick
	logged func() int64
	// generation is the latch's when the request first looked, or nil until then.
	generation atomic.Pointer[int64]
}
