package output

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/journal"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Request is what every change to a device comes with.
type Request struct {
	Ticket *Ticket
	Link   *link.Link
	// Demand and Ceiling say how it counts towards the limit on continuous running.
	Demand  program.Demand
	Ceiling Ceiling
	// Record has the device, its stop for a new link, and what the owner is shown. A program needs one. A write has
	// one only if it may start something that moves or heats.
	Record *Record
}

// Terms are a program, and what else may end it. The caller has checked it against the cap.
type Terms struct {
	Request
	Program program.Program
	// Lead is how long it may take to begin without losing any of its duration. Ending is why it stops if nothing
	// cuts it short.
	Lead   time.Duration
	Ending Reason
	// Lease is when it stops unless that is renewed, or zero for never.
	Lease time.Time
	// Outputs are those that it drives, and Previous those that its prelude turns off.
	Outputs, Previous []string

	// The functions may be nil. Check says whether the owner's limits still allow it, and may use a database.
	Check func(context.Context) Cause
	// Prepare sends what must come before its first frame.
	Prepare func(context.Context, link.Permit) error
	// Allows says which characteristics can still be read while something that moves or heats runs.
	Allows func(*ble.Characteristic) bool
	// Details are the caller's own.
	Details any
}

// shortestRun is the least that is worth starting.
const shortestRun = 100 * time.Millisecond

// ErrStalePrelude says that another output has been turned on since Touched was asked. Compile again, and retry.
var ErrStalePrelude = errors.New("the prelude does not turn off everything that may be on")

// Touched lists the outputs that may be on, the latest first.
func (v *Supervisor) Touched() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.touched)
}

// admit runs try within withDisk, once no stop is pending. A stop that is owed goes first.
func (v *Supervisor) admit(ctx context.Context, req Request, try func() error) error {
	for {
		if why := v.set.objection(req.Ticket, v.device); why.Reason != 0 {
			return why.refusal()
		}
		// Another process's stop must end the program that it was meant for, and not be missed by a newer one.
		if run := v.Running(); run != nil {
			v.end(run, v.set.objection(run.Ticket, v.device))
		}
		err := v.withDisk(ctx, func() error {
			if err := v.flush(); err != nil {
				return err
			}
			return try()
		})
		if !errors.Is(err, StopPending) {
			return err
		}
		if err := v.deliver(ctx, firstReach); err != nil {
			return Unconfirmed(v.device, ble.AsError(err).Message).WithHint("Stop the device; nothing else is sent to it until that has worked.")
		}
	}
}

func (v *Supervisor) refusalLocked(e Event, l *link.Link) error {
	refusal := v.state.Refuses(e)
	if refusal == "" && v.link != l {
		refusal = NotLinked
	}
	if refusal == "" || refusal == NotLinked {
		return cmp.Or(l.Err(), refusal.err())
	}
	return refusal.err()
}

// Start makes a program the one to play, in place of any before it. It returns before the first frame has left.
// Among its errors are Superseded, if a newer request has come first, and ErrStalePrelude.
func (v *Supervisor) Start(ctx context.Context, terms Terms) (run *Run, err error) {
	if terms.Demand.Guarded && (len(terms.Program.Stop) == 0 || len(terms.Record.Stop) == 0) {
		return nil, ble.Errorf(ble.ProtocolError, "a program that moves or heats has no stop frames")
	}
	err = v.admit(ctx, terms.Request, func() error {
		switch err := v.slot.Claim(); {
		case errors.Is(err, journal.ErrLocked):
			return RunningElsewhere.err()
		case errors.Is(err, journal.ErrOtherRoute):
			return link.Reserved()
		case err != nil:
			return err
		}
		v.readJournal()
		left, err := v.slot.Left(terms.Ceiling, terms.Demand)
		if err != nil {
			return err
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		run, err = v.startLocked(terms, left)
		return err
	})
	return run, err
}

func (v *Supervisor) startLocked(terms Terms, left time.Duration) (*Run, error) {
	e := Event{Kind: Start, Ticket: terms.Ticket.Tick, Guarded: terms.Demand.Guarded}
	if err := v.refusalLocked(e, terms.Link); err != nil {
		return nil, err
	}
	covered := slices.Concat(terms.Outputs, terms.Previous)
	if slices.ContainsFunc(v.touched, func(name string) bool { return !slices.Contains(covered, name) }) {
		return nil, ErrStalePrelude
	}
	if left < shortestRun {
		return nil, atCeiling()
	}
	run, token := newRun(terms, left), newToken()
	if previous := v.run; previous != nil {
		token = v.record.Token
		run.savedBy = later(previous.expiry(), time.Now()).Add(savePatience)
	}
	v.applyLocked(e, Cause{Reason: Replaced})
	run.supervisor, run.revision, run.outcome = v, v.state.Run, v.next
	v.run, v.next.routine = run, false
	v.record = *terms.Record
	v.record.Token, v.record.Deadline = token, run.Deadline
	v.touched = slices.DeleteFunc(v.touched, func(name string) bool { return slices.Contains(terms.Outputs, name) })
	v.touched = slices.Concat(terms.Outputs, v.touched)
	if run.savedBy.IsZero() {
		v.frames, v.gap = terms.Program.Stop, terms.Program.Gap
	}
	run.timer = time.AfterFunc(time.Until(run.expiry()), run.endIfExpired)
	return run, nil
}

func newToken() string { return rand.Text()[:16] }

// Admit lets in something that is sent once: a command, a light's level or a raw write. It returns once what that
// may start is on record. The permit must have the last word on each of its frames.
func (v *Supervisor) Admit(ctx context.Context, req Request) (link.Permit, error) {
	needs := 0
	err := v.admit(ctx, req, func() error {
		v.readJournal()
		left, err := v.slot.Left(req.Ceiling, req.Demand)
		if err == nil {
			needs, err = v.admitWrite(req, left)
		}
		if err == nil && req.Demand.Guarded {
			err = v.slot.Charge(req.Demand)
		}
		if err != nil {
			return err
		}
		return v.flush()
	})
	return func(ctx context.Context) error {
		if err := v.refresh(ctx); err != nil {
			return err
		}
		if why := v.set.objection(req.Ticket, v.device); why.Reason != 0 {
			return why.refusal()
		}
		return v.permits(req.Ticket.Tick, needs)
	}, err
}

// admitWrite returns the revision that must be saved before the write leaves.
func (v *Supervisor) admitWrite(req Request, left time.Duration) (needs int, err error) {
	e := Event{Kind: Write, Ticket: req.Ticket.Tick, Guarded: req.Record != nil, Blind: req.Record != nil && len(req.Record.Stop) == 0}
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.refusalLocked(e, req.Link); err != nil {
		return 0, err
	} else if left < req.Demand.Lasts() {
		return 0, atCeiling()
	}
	v.applyLocked(e, Cause{})
	if req.Record == nil {
		return 0, nil
	}
	if v.run == nil {
		// A new token, so that a stop which another process has already sent does not clear this write's record.
		earlier := v.record.Stop
		v.record, v.frames, v.last, v.next.routine = *req.Record, nil, nil, false
		if e.Blind && !v.state.Blind {
			v.record.Stop = earlier
		}
		v.record.Token, v.record.Deadline, v.record.State = newToken(), time.Now(), journal.Untimed
		if generation := req.Ticket.generation.Load(); generation != nil {
			v.record.Generation = *generation
		}
	}
	return v.state.Revision, nil
}

func (v *Supervisor) permits(ticket Tick, needs int) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.state.Permits(ticket, needs) {
		return nil
	}
	return cmp.Or(v.state.Refuses(Event{Ticket: ticket}), Overtaken).err()
}
