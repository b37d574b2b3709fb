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

func (c runnerConn) Send(ctx context.Context, frames []program.Frame, gap time.Duration, demand program.Demand) error {
	_, err := c.ask(ctx, Message{Type: "frames", Frames: frames, GapMS: program.Milliseconds(gap), Demand: demand}, CommandDeadline)
	return err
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
	e := c.bridge
	e.radio.mu.Lock()
	defer e.radio.mu.Unlock()
	if err := c.Err(); err != nil {
		return nil, err
	}
	// Its first lease comes with it, so one that is held up on the way never starts.
	m := Message{Type: "run", DeviceID: c.localID, ProgramID: mine.id, Program: &p, ExpiresAt: e.onItsClockLocked(time.Now().Add(LeaseLength))}
	sent, err := e.submitLocked(ctx, m, CommandDeadline)
	if err != nil {
		return nil, err
	}
	// A stream of new programs must not hide that the bridge has fallen silent.
	wasIdle := len(e.programsLocked()) == 0
	if c.running = mine; wasIdle {
		e.resetWatchdogLocked()
	}
	return func(began func()) error {
		ctx, release := c.bound(ctx)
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

// Stop ends the lease as well, so that the bridge stops even if it cannot act on the command.
func (c runnerConn) Stop(ctx context.Context, frames []program.Frame, gap time.Duration) (unacknowledged bool, err error) {
	e := c.bridge
	e.radio.mu.Lock()
	c.running = nil
	sent, err := e.submitLocked(ctx, Message{Type: "stop", DeviceID: c.localID, Frames: frames, GapMS: program.Milliseconds(gap)}, CommandDeadline)
	e.radio.mu.Unlock()
	if err != nil {
		return false, err
	}
	result, err := sent.await(ctx)
	return result.Unacknowledged, err
}
