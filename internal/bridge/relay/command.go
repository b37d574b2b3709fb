package relay

import (
	"context"
	"strconv"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// command is one that has been sent, once. It is never sent again.
type command struct {
	bridge   *bridge
	id       string
	answer   chan Message
	patience time.Duration
	counted  bool
}

type forStop struct{}

// ForStop marks a context as that of a connection which a stop needs, so that no bound refuses it.
func ForStop(ctx context.Context) context.Context { return context.WithValue(ctx, forStop{}, true) }

// submitLocked checks ctx under the mutex, so that a command that was called off cannot follow the stop that did it.
func (e *bridge) submitLocked(ctx context.Context, m Message, patience time.Duration) (*command, error) {
	isStop := m.Type == "stop" || ctx.Value(forStop{}) != nil
	switch {
	case e.gone != nil:
		return nil, e.gone
	case ctx.Err() != nil && !isStop:
		return nil, ctx.Err()
	case e.radio.inFlight >= MaxInFlight && !isStop:
		return nil, ble.Errorf(ble.DeviceUnavailable, "%d commands are already waiting for this owner's bridges", MaxInFlight).Retry().
			WithHint("Wait for earlier calls to finish; nothing was sent.")
	case !isStop:
		e.radio.inFlight++
	}
	e.lastID++
	c := &command{e, strconv.FormatUint(e.lastID, 10), make(chan Message, 1), patience, !isStop}
	if m.CorrelationID = c.id; m.ExpiresAt == 0 && !isStop {
		m.ExpiresAt = e.onItsClockLocked(time.Now().Add(patience))
	}
	if e.pending == nil {
		e.pending = map[string]chan Message{}
	}
	e.pending[c.id] = c.answer
	e.sendLocked(m)
	return c, nil
}

// await must be called once for each command.
func (c *command) await(ctx context.Context) (Message, error) {
	defer c.forget()
	timer := time.NewTimer(c.patience)
	defer timer.Stop()
	select {
	case result, answered := <-c.answer:
		if !answered {
			return result, c.bridge.gone
		} else if result.OK == nil || !*result.OK {
			return result, result.err()
		}
		return result, nil
	case <-timer.C:
		return Message{}, ble.Errorf(ble.Timeout, "the bridge did not answer within %v", c.patience).CausedBy(ble.ErrUnanswered).Retry().
			WithHint("Ask the owner to check that the console is open and in front, and the device in range.")
	case <-ctx.Done():
		return Message{}, context.Cause(ctx)
	}
}

func (c *command) forget() {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	if delete(c.bridge.pending, c.id); c.counted {
		c.bridge.radio.inFlight--
	}
}

func (e *bridge) ask(ctx context.Context, m Message, patience time.Duration) (Message, error) {
	e.radio.mu.Lock()
	sent, err := e.submitLocked(ctx, m, patience)
	e.radio.mu.Unlock()
	if err != nil {
		return Message{}, err
	}
	return sent.await(ctx)
}

// patienceFor is for the commands that take as long as their caller allows.
func patienceFor(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline), CommandDeadline)
	}
	return CommandDeadline
}
