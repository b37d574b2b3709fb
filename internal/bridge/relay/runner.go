package relay

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// runnerConn is a conn whose bridge runs programs. It implements program.Runner.
type runnerConn struct{ *conn }

// running is the program whose lease is being renewed.
type running struct {
	id    string
	ended chan program.Ending
}

func (c runnerConn) Has(feature string) bool {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	return c.bridge.has(feature)
}

func (c runnerConn) Send(
	ctx context.Context, frames []program.Frame, gap time.Duration, demand program.Demand,
) (reply []byte, err error) {
	m := Message{Type: "frames", Frames: frames, GapMS: program.Milliseconds(gap), Demand: demand}
	result, err := c.ask(ctx, m, CommandDeadline)
	if err != nil || result.Hex == nil {
		return nil, err
	}
	return *result.Hex, nil
}

func (c runnerConn) RegisterStop(stop []program.Frame) {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	c.bridge.sendLocked(Message{Type: "entrust", DeviceID: c.localID, Frames: stop})
}

func (c runnerConn) Start(ctx context.Context, p program.Program) (wait func(began func()) error, err error) {
	if deadline, ok := ctx.Deadline(); ok {
		p.Deadline = time.Until(deadline)
	}
	mine := &running{rand.Text()[:10], make(chan program.Ending, 1)}
	b := c.bridge
	b.radio.mu.Lock()
	defer b.radio.mu.Unlock()
	if err := c.Err(); err != nil {
		return nil, err
	}
	// The command carries the program's first lease, so a program that is held up on the way never starts.
	m := Message{
		Type:      "run",
		DeviceID:  c.localID,
		ProgramID: mine.id,
		Program:   &p,
		ExpiresAt: b.toBridgeClockLocked(time.Now().Add(LeaseLength)),
	}
	sent, err := b.submitLocked(ctx, m, CommandDeadline)
	if err != nil {
		return nil, err
	}
	// The watchdog is reset only for the first program, so that a stream of new ones cannot hide a silent bridge.
	wasIdle := len(b.programsLocked()) == 0
	c.running = mine
	if wasIdle {
		b.resetWatchdogLocked()
	}
	return func(began func()) error {
		ctx, release := c.whileOpen(ctx)
		defer release()
		if _, err := sent.await(ctx); err != nil {
			return err
		}
		began()
		select {
		case why := <-mine.ended:
			if why == program.ByTime {
				return nil
			}
			return why
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}, nil
}

func (c *conn) programEnded(m Message) {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	if c.running != nil && c.running.id == m.ProgramID {
		c.running.ended <- m.Why
		c.running = nil
	}
}

// Stop also stops renewing the lease, so that the bridge ends the program even if it cannot act on the command.
func (c runnerConn) Stop(
	ctx context.Context,
	frames []program.Frame,
	gap time.Duration,
) (unacknowledged bool, err error) {
	b := c.bridge
	b.radio.mu.Lock()
	c.running = nil
	m := Message{Type: "stop", DeviceID: c.localID, Frames: frames, GapMS: program.Milliseconds(gap)}
	sent, err := b.submitLocked(ctx, m, CommandDeadline)
	b.radio.mu.Unlock()
	if err != nil {
		return false, err
	}
	result, err := sent.await(ctx)
	return result.Unacknowledged, err
}
