package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/program"
	"github.com/gattkeeper/gattkeeper/internal/relay"
)

const (
	stopTimeout = 5 * time.Second
	// checkEvery is how soon a lapsed lease, or a stop on this machine, is noticed between frames.
	checkEvery = 25 * time.Millisecond
)

// output is a device's program. Its fields are guarded by the device's mutex.
type output struct {
	run      *run
	stopping int
	// lastAct is closed when the latest start or stop is over. Each waits for the one before to touch spell.
	lastAct chan struct{}
	spell   *spell
}

type run struct {
	id      string
	program program.Program
	cancel  context.CancelCauseFunc
	// leaseEnds is guarded by the device's mutex.
	leaseEnds time.Time
}

func (d *device) busy() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.run != nil || d.stopping > 0
}

func (d *device) renew(until time.Time, programs []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.run; r != nil && slices.Contains(programs, r.id) && until.After(r.leaseEnds) {
		r.leaseEnds = until
	}
}

// permit lets a Stop on this machine bind the server.
func (d *device) permit(context.Context) error {
	if d.Keeper != nil && d.Keeper.Journal.Latched() {
		return program.ByStop
	}
	return nil
}

// actLocked runs act in the background. awaitTurn returns when the act before it is over.
func (d *device) actLocked(act func(awaitTurn func())) {
	before, done := d.lastAct, make(chan struct{})
	d.lastAct = done
	d.tasks.Go(func() {
		defer close(done)
		act(func() {
			if before != nil {
				<-before
			}
		})
	})
}

var errReplaced = ble.Errorf(ble.Cancelled, "the program was ended or replaced")

func (d *device) startLocked(m relay.Message) error {
	switch {
	case d.link == nil:
		return ble.Disconnected("the device is not connected")
	case m.Program == nil || m.Program.Deadline <= 0 || !time.Now().Before(d.timeOf(m.ExpiresAt)):
		return ble.Errorf(ble.Cancelled, "the program came too late, or has no deadline")
	case d.run != nil:
		d.run.cancel(errReplaced)
	}
	ctx, cancel := context.WithCancelCause(d.epoch)
	r, l, deadline := &run{m.ProgramID, *m.Program, cancel, d.timeOf(m.ExpiresAt)}, d.link, time.Now().Add(m.Program.Deadline)
	d.run = r
	d.actLocked(func(awaitTurn func()) {
		awaitTurn()
		began := false
		err := d.play(ctx, r, l, deadline, func() {
			began = true
			d.answer(m, relay.Message{}, nil)
		})
		why, known := errors.AsType[program.Ending](err)
		if !known {
			why = program.ByFailure
		}
		d.mu.Lock()
		d.endLocked(r, why)
		d.mu.Unlock()
		if !began {
			d.answer(m, relay.Message{}, err)
		}
	})
	return nil
}

// play returns why the program is over.
func (d *device) play(ctx context.Context, r *run, l *link.Link, deadline time.Time, began func()) (err error) {
	defer ble.Recover(&err)
	if err := cmp.Or(context.Cause(ctx), d.permit(ctx)); err != nil {
		return err
	}
	if d.spell, err = d.Keeper.hold(d.spell, d.id, r.program, deadline); err != nil {
		return err
	}
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, program.ByTime)
	defer cancel()
	entry := d.spell.entry
	check := func(context.Context) error {
		if objection := d.objection(r, entry); objection != nil {
			r.cancel(objection)
		}
		return context.Cause(ctx)
	}
	d.tasks.Go(func() {
		ticker := time.NewTicker(checkEvery)
		defer ticker.Stop()
		for check(ctx) == nil {
			<-ticker.C
		}
	})
	err = l.Play(ctx, r.program, check, began)
	return cmp.Or(context.Cause(ctx), err, error(program.ByTime))
}

func (d *device) objection(r *run, entry journal.Entry) error {
	d.mu.Lock()
	lapsed := !time.Now().Before(r.leaseEnds)
	d.mu.Unlock()
	if lapsed {
		return program.ByLease
	}
	return d.Keeper.objection(entry)
}

// endLocked stops r for a reason of the gateway's own, unless it is nil or no longer the program.
func (d *device) endLocked(r *run, why program.Ending) {
	if r == nil || d.run != r {
		return
	}
	frames := r.program.Stop
	if why == program.ByTime && r.program.StaysAsSet {
		frames = nil
	}
	d.stopLocked(frames, r.program.Gap, func(*link.Link, error) {})
	d.report(relay.Message{Type: "ended", ProgramID: r.id, Why: why})
}

// stopLocked sends frames at once, and only then waits for anything. With none, it only ends the program.
func (d *device) stopLocked(frames []program.Frame, gap time.Duration, tell func(*link.Link, error)) {
	if d.run != nil {
		d.run.cancel(errReplaced)
	}
	if len(frames) > 0 {
		d.endEpoch()
		d.epoch, d.endEpoch = context.WithCancel(d.life)
	}
	l := d.link
	d.run, d.stopping = nil, d.stopping+1
	d.actLocked(func(awaitTurn func()) {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		var err error
		if l == nil {
			err = ble.Disconnected("the device is not connected")
		} else if len(frames) > 0 {
			if err = l.Stop(ctx, frames, gap); err == nil {
				d.Keeper.forgetRawWrites(d.id)
			}
		}
		tell(l, err)
		if awaitTurn(); d.spell != nil {
			d.Keeper.release(d.spell, err == nil)
			d.spell = nil
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stopping--
	})
}
