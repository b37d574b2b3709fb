package output

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/output/rules"
)

// Request is the part that every request to change a device has in common.
type Request struct {
	Ticket *Ticket
	Link   *link.Link
	// Demand and Ceiling say how the request counts towards the limit on continuous running.
	Demand  program.Demand
	Ceiling Ceiling
	// Record is what goes in the journal: the device, the frames that stop it on a new link, and what the owner is
	// shown. A program needs one. A write has one only if it may start something that moves or heats.
	Record *Record
	// StopOnLink may give a write the frames that stop the device on Link, where those of Record need a handshake.
	StopOnLink []program.Frame
}

// Terms are a program and the conditions under which it runs. The caller has already checked it against the cap.
type Terms struct {
	Request
	Program program.Program
	// Lead is how long the program may take to begin without losing any of its duration. Ending is the reason to
	// give if nothing cuts it short.
	Lead   time.Duration
	Ending Reason
	// Lease is when the program stops unless Renew is called first. Zero means that it has no lease.
	Lease time.Time
	// Outputs are the outputs that the program drives. Previous are those that its prelude turns off.
	Outputs, Previous []string

	// Each of these functions may be nil. Check returns a Cause if the owner's limits no longer allow the program.
	// It may use a database.
	Check func(context.Context) Cause
	// Ease is called, once, if Check returns EasedOff. It starts a gentler program in this one's place, and returns
	// it. If it returns nil, the device is stopped.
	Ease func(context.Context) *Run
	// Allows says which characteristics can still be read while something that moves or heats runs.
	Allows func(*ble.Characteristic) bool
	// Details is for the caller's own use. This package does not read it.
	Details any
}

// shortestRun is the least time that the ceiling must leave for a program to be started.
const shortestRun = 100 * time.Millisecond

// ErrStalePrelude says that another output has been turned on since the caller called Touched. The caller should
// compile the program again, and retry.
var ErrStalePrelude = errors.New("the prelude does not turn off everything that may be on")

// Touched lists the outputs that may be on, the latest first.
func (v *Supervisor) Touched() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.touched)
}

// admit calls try, within withSlot, when no stop is pending. If a stop is owed, admit delivers it first.
func (v *Supervisor) admit(ctx context.Context, req Request, try func() error) error {
	for {
		if why := v.set.objection(req.Ticket, v.device); why.Reason != 0 {
			return why.refusal()
		}
		// If another process has asked for a stop, the running program ends now. Otherwise a newer program could take
		// its place, and the stop would be missed.
		if run := v.Running(); run != nil {
			v.end(run, v.set.objection(run.Ticket, v.device))
		}
		err := v.withSlot(ctx, func() error {
			if err := cmp.Or(v.writeJournal(), v.CheckNotHeld(req.Ticket)); err != nil {
				return err
			}
			return try()
		})
		if !errors.Is(err, rules.StopPending) {
			return err
		}
		if err := v.deliver(ctx, shortConnect); err != nil {
			return Unconfirmed(v.device, ble.AsError(err).Message).
				WithHint("Stop the device; nothing else is sent to it until that has worked.")
		}
	}
}

// refusalLocked returns the error for a request that the state does not allow, or whose link is not the attached one.
func (v *Supervisor) refusalLocked(e rules.Event, l *link.Link) error {
	refusal := v.state.Refuses(e)
	if refusal == "" && v.link != l {
		refusal = rules.NotLinked
	}
	if refusal == "" || refusal == rules.NotLinked {
		return cmp.Or(l.Err(), explain(refusal))
	}
	return explain(refusal)
}

// Start admits a program, which replaces any that is playing. It returns before the first frame has been sent.
// Among its errors are Superseded, if a newer request was admitted first, and ErrStalePrelude.
func (v *Supervisor) Start(ctx context.Context, terms Terms) (run *Run, err error) {
	if terms.Demand.Guarded && (len(terms.Program.Stop) == 0 || len(terms.Record.Stop) == 0) {
		return nil, ble.Errorf(ble.ProtocolError, "a program that moves or heats has no stop frames")
	}
	err = v.admit(ctx, terms.Request, func() error {
		switch err := v.slot.Claim(); {
		case errors.Is(err, journal.ErrLocked):
			return explain(rules.RunningElsewhere)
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
	e := rules.Event{Kind: rules.Start, Ticket: terms.Ticket.Tick, Guarded: terms.Demand.Guarded}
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
	run := newRun(terms, left)
	token := newToken()
	if previous := v.run; previous != nil {
		token = v.record.Token
		run.saveDeadline = later(previous.expiry(), time.Now()).Add(saveWait)
	}
	v.applyLocked(e, Cause{Reason: Replaced})
	run.supervisor = v
	run.revision = v.state.Run
	run.stop = v.nextStop
	v.run = run
	v.nextStop.precautionary = false
	v.record = *terms.Record
	v.record.Token = token
	v.record.Deadline = run.Deadline
	v.touched = slices.DeleteFunc(v.touched, func(name string) bool { return slices.Contains(terms.Outputs, name) })
	v.touched = slices.Concat(terms.Outputs, v.touched)
	if run.saveDeadline.IsZero() {
		v.frames, v.gap = terms.Program.Stop, terms.Program.Gap
	}
	run.timer = time.AfterFunc(time.Until(run.expiry()), run.endIfExpired)
	return run, nil
}

func newToken() string { return rand.Text()[:16] }

// Admit admits something that is sent once: a command, a light's level or a raw write. It returns when the journal
// has a record of whatever that may start. The caller must call the permit just before it sends each frame.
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
		return v.writeJournal()
	})
	return func(ctx context.Context) error {
		if err := v.refresh(ctx); err != nil {
			return err
		}
		if why := v.set.objection(req.Ticket, v.device); why.Reason != 0 {
			return why.refusal()
		}
		return cmp.Or(v.CheckNotHeld(req.Ticket), v.permits(req.Ticket.Tick, needs))
	}, err
}

// admitWrite returns the revision that must be saved before the write is sent.
func (v *Supervisor) admitWrite(req Request, left time.Duration) (needs int, err error) {
	e := rules.Event{Kind: rules.Write, Ticket: req.Ticket.Tick, Guarded: req.Record != nil}
	e.Blind = req.Record != nil && len(req.Record.Stop) == 0 && req.Record.Handshake == nil
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.refusalLocked(e, req.Link); err != nil {
		return 0, err
	}
	if left < req.Demand.Lasts() {
		return 0, atCeiling()
	}
	v.applyLocked(e, Cause{})
	if req.Record == nil {
		return 0, nil
	}
	if v.run == nil {
		earlier := v.record
		v.record = *req.Record
		v.frames = req.StopOnLink
		v.lastStop = nil
		v.nextStop.precautionary = false
		if e.Blind && !v.state.Blind {
			v.record.Stop, v.record.Handshake = earlier.Stop, earlier.Handshake
		}
		// The token is new, so that a stop which another process has already sent does not clear this write's record.
		v.record.Token = newToken()
		v.record.Deadline = time.Now()
		v.record.State = journal.Untimed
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
	return explain(cmp.Or(v.state.Refuses(rules.Event{Ticket: ticket}), Overtaken))
}
