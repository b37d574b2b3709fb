package native

import (
	"slices"
	"time"
)

const (
	// holdFor is how long a value is held back for earlier ones, on a system that can deliver them out of order.
	holdFor = 20 * time.Millisecond
	// maxHeld is the most values that are held back. Beyond it, the earliest is delivered at once.
	maxHeld = 1024
)

type heldValue struct {
	from        Object
	at, arrived time.Time
	value       []byte
}

// Value implements Events. On a system that reports reads and notifications alike, the first value after a read is
// taken as its answer.
func (c *conn) Value(from Object, at time.Time, answer Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch l := c.listeners[from]; {
	case c.ReadsComeAsValues && c.awaitsLocked(from, Read):
		c.answerLocked(answer)
	case l == nil || answer.Err != nil:
	case !c.ValuesOvertake:
		l.Notify(at, answer.Value)
	default:
		place := len(c.held)
		for place > 0 && c.held[place-1].at.After(at) {
			place--
		}
		c.held = slices.Insert(c.held, place, heldValue{from, at, time.Now(), answer.Value})
		c.releaseHeldLocked(false)
	}
}

// releaseHeldLocked delivers the held values that are due, or all of them, and sets a timer for the rest.
func (c *conn) releaseHeldLocked(all bool) {
	for len(c.held) > 0 {
		first := c.held[0]
		due := all || len(c.held) > maxHeld || time.Since(first.arrived) >= holdFor
		if !due {
			break
		}
		if l := c.listeners[first.from]; l != nil {
			l.Notify(first.at, first.value)
		}
		c.held = c.held[1:]
	}
	if c.holdTimer != nil {
		c.holdTimer.Stop()
	}
	if len(c.held) > 0 {
		c.holdTimer = time.AfterFunc(holdFor-time.Since(c.held[0].arrived), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.releaseHeldLocked(false)
		})
	}
}

func (c *conn) loseListenersLocked(why error) {
	c.releaseHeldLocked(true)
	for _, l := range c.listeners {
		l.Lost(why)
	}
	clear(c.listeners)
}
