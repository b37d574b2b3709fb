package native

import (
	"slices"
	"time"
)

const (
	// holdFor is how long a value waits for earlier ones, where they can overtake each other.
	holdFor = 20 * time.Millisecond
	// maxHeld bounds the values that wait. Past it the earliest goes at once.
	maxHeld = 1024
)

type heldValue struct {
	from        Object
	at, arrived time.Time
	value       []byte
}

// Value takes the first one after a read for its answer, where the system does not tell them apart.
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

func (c *conn) releaseHeldLocked(all bool) {
	for ; len(c.held) > 0 && (all || len(c.held) > maxHeld || time.Since(c.held[0].arrived) >= holdFor); c.held = c.held[1:] {
		if first := c.held[0]; c.listeners[first.from] != nil {
			c.listeners[first.from].Notify(first.at, first.value)
		}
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
