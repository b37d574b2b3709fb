package relay

import (
	"context"
	"strconv"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// command is a command that has been sent to a bridge, and awaits its answer. It is never sent twice.
type command struct {
	bridge  *bridge
	id      string
	answer  chan Message
	timeout time.Duration
	// counted says that it counts towards MaxInFlight. A stop does not.
	counted bool
}

type forStop struct{}

// ForStop marks a context as belonging to a connection that a stop needs, so that MaxInFlight does not refuse it.
func ForStop(ctx context.Context) context.Context { return context.WithValue(ctx, forStop{}, true) }

// submitLocked sends a command. It checks ctx while the mutex is held, so that a command which a stop has cancelled
// cannot be sent after that stop.
func (b *bridge) submitLocked(ctx context.Context, m Message, timeout time.Duration) (*command, error) {
	isStop := m.Type == "stop" || ctx.Value(forStop{}) != nil
	switch {
	case b.gone != nil:
		return nil, b.gone
	case ctx.Err() != nil && !isStop:
		return nil, ctx.Err()
	case b.radio.inFlight >= MaxInFlight && !isStop:
		return nil, ble.Errorf(ble.DeviceUnavailable,
			"%d commands are already waiting for this owner's bridges", MaxInFlight).Retry().
			WithHint("Wait for earlier calls to finish; nothing was sent.")
	case !isStop:
		b.radio.inFlight++
	}
	b.lastID++
	c := &command{
		bridge:  b,
		id:      strconv.FormatUint(b.lastID, 10),
		answer:  make(chan Message, 1),
		timeout: timeout,
		counted: !isStop,
	}
	m.CorrelationID = c.id
	if m.ExpiresAt == 0 && !isStop {
		m.ExpiresAt = b.toBridgeClockLocked(time.Now().Add(timeout))
	}
	if b.pending == nil {
		b.pending = map[string]chan Message{}
	}
	b.pending[c.id] = c.answer
	b.sendLocked(m)
	return c, nil
}

// await waits for the bridge's answer. It must be called exactly once for each command.
func (c *command) await(ctx context.Context) (Message, error) {
	defer c.forget()
	timer := time.NewTimer(c.timeout)
	defer timer.Stop()
	select {
	case result, answered := <-c.answer:
		if !answered {
			return result, c.bridge.gone
		}
		if result.OK == nil || !*result.OK {
			return result, result.err()
		}
		return result, nil
	case <-timer.C:
		return Message{}, ble.Errorf(ble.Timeout, "the bridge did not answer within %v", c.timeout).
			CausedBy(ble.ErrUnanswered).Retry().
			WithHint("Ask the owner to check that the console is open and in front, and the device in range.")
	case <-ctx.Done():
		return Message{}, context.Cause(ctx)
	}
}

func (c *command) forget() {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	delete(c.bridge.pending, c.id)
	if c.counted {
		c.bridge.radio.inFlight--
	}
}

func (b *bridge) ask(ctx context.Context, m Message, timeout time.Duration) (Message, error) {
	b.radio.mu.Lock()
	sent, err := b.submitLocked(ctx, m, timeout)
	b.radio.mu.Unlock()
	if err != nil {
		return Message{}, err
	}
	return sent.await(ctx)
}

// timeoutFor returns the timeout of a command that may take as long as its caller allows.
func timeoutFor(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline), CommandDeadline)
	}
	return CommandDeadline
}
