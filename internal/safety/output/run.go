package output

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

const (
	// lookEvery is how soon a program notices another process's stop between frames, and checkEvery a change that
	// only a database shows.
	lookEvery  = 25 * time.Millisecond
	checkEvery = 200 * time.Millisecond
)

// Run is a program that has been admitted. Its Program's Duration, and its Ending, allow for the ceiling.
type Run struct {
	Terms
	// Deadline is when it stops, however late it began.
	Deadline time.Time

	supervisor *Supervisor
	revision   int
	outcome    *outcome
	// playing ends when it is withdrawn, and began is closed when its first step is out.
	playing context.Context
	cancel  context.CancelFunc
	began   chan struct{}
	// grantsSeen is the count of changes to grants at which Check last allowed it.
	grantsSeen atomic.Int64

	// Guarded by the supervisor's mutex, like Lease.
	timer *time.Timer
	// savedBy is when a slow disk has kept the program that this one replaces on for too long.
	savedBy time.Time
	cause   Cause
}

// newRun fits a program into what the ceiling leaves.
func newRun(terms Terms, left time.Duration) *Run {
	if left < terms.Program.Duration {
		terms.Program.Duration, terms.Ending = left, CeilingReached
	}
	run := &Run{Terms: terms, Deadline: time.Now().Add(min(terms.Lead+terms.Program.Duration, left)), began: make(chan struct{})}
	run.playing, run.cancel = context.WithCancel(context.Background())
	run.grantsSeen.Store(-1)
	return run
}

func later(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}

// expiry is the earliest of the times that end it.
func (r *Run) expiry() time.Time {
	expiry := r.Deadline
	for _, limit := range []time.Time{r.Lease, r.savedBy} {
		if !limit.IsZero() && limit.Before(expiry) {
			expiry = limit
		}
	}
	return expiry
}

func (r *Run) endIfExpired() {
	v := r.supervisor
	v.mu.Lock()
	defer v.mu.Unlock()
	switch expiry := r.expiry(); {
	case r.playing.Err() != nil:
	case time.Now().Before(expiry):
		r.timer.Reset(time.Until(expiry))
	case expiry.Equal(r.Deadline):
		v.endLocked(r, Cause{Reason: r.Ending})
	case expiry.Equal(r.Lease):
		v.endLocked(r, Cause{Reason: LeaseLapsed})
	default:
		v.endLocked(r, Cause{JournalFailed, ble.Errorf(ble.Timeout, "the journal could not be written in time")})
	}
}

// Renew extends the lease, unless that has lapsed.
func (r *Run) Renew(until time.Time) {
	r.endIfExpired()
	r.supervisor.mu.Lock()
	defer r.supervisor.mu.Unlock()
	r.Lease = later(r.Lease, until)
}

func (r *Run) halt(why Cause) {
	if r.playing.Err() == nil {
		r.cause = why
		r.timer.Stop()
		r.cancel()
	}
}

// End stops the program, unless it is over or has been replaced. It does not wait.
func (r *Run) End(why Reason) { r.supervisor.end(r, Cause{Reason: why}) }

func (v *Supervisor) end(run *Run, why Cause) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.endLocked(run, why)
}

// endLocked does nothing for a nil run, or a cause with no reason.
func (v *Supervisor) endLocked(run *Run, why Cause) {
	if run == nil || why.Reason == 0 {
		return
	}
	e := Event{Kind: End, Revision: run.revision, LeaveAsSet: why.Reason == CommandSent || why.Reason == SequenceEnded}
	if why.Reason.overtakes() {
		e.Ticket = NextTick()
	}
	wasRunning := v.state.Phase == Running
	v.applyLocked(e, why)
	if wasRunning && v.state.Phase == Idle {
		// A bridge that cannot be told has lost its lease, and ends the program by itself.
		v.afterPlayerLocked(func() { _ = run.Link.Abandon(context.Background()) })
	}
}

// MakeWay ends a program that neither moves nor heats, and leaves the device as it is, so that a light's pattern does
// not undo the command that follows. What it returns is closed once that command can be sent.
func (v *Supervisor) MakeWay() <-chan struct{} {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.state.Phase != Running || v.state.Guarded {
		return nothingToWaitFor
	}
	v.endLocked(v.run, Cause{Reason: CommandSent})
	return v.played
}

// Begun returns nil once the first step has reached the device, and Superseded if a newer request came first. If ctx
// ends before that, the device is stopped, so that the program cannot begin late.
func (r *Run) Begun(ctx context.Context) error {
	select {
	case <-r.began:
	case <-r.playing.Done():
	case <-ctx.Done():
		r.End(Abandoned)
	}
	select {
	case <-r.began:
		if ctx.Err() == nil {
			return nil
		}
		r.End(Abandoned)
	default:
	}
	why := r.Cause()
	if why.Reason == Replaced {
		return Superseded
	}
	if report := r.Stopped(); report.Problem != nil && ctx.Err() == nil {
		return Unconfirmed(report.Device, ble.AsError(report.Problem).Message)
	}
	return cmp.Or(ctx.Err(), why.refusal())
}

// Over is closed when no more of the program's frames leave.
func (r *Run) Over() <-chan struct{} { return r.playing.Done() }

// Cause waits until the program is over, and says why.
func (r *Run) Cause() Cause {
	<-r.playing.Done()
	return r.cause
}

// Stopped waits for the stop that follows this program, or those that replace it.
func (r *Run) Stopped() Report { return r.supervisor.reportOf(r.outcome) }

// afterPlayerLocked runs work in the background, once the goroutine of the program before is over.
func (v *Supervisor) afterPlayerLocked(work func()) {
	before, done := v.played, make(chan struct{})
	v.played = done
	v.set.tasks.Go(func() {
		defer close(done)
		<-before
		work()
	})
}

func (v *Supervisor) playLocked() {
	run := v.run
	run.savedBy = time.Time{}
	v.frames, v.gap = run.Program.Stop, run.Program.Gap
	if run.Demand.Guarded && run.Allows != nil {
		v.unreserve = run.Link.Reserve(run.Allows)
	}
	p := run.Program
	p.Handover = program.Handover{
		Demand: run.Demand, ColdStop: v.record.Stop, StaysAsSet: run.Ending == SequenceEnded && !v.state.Guarded,
		Outputs: v.record.Outputs, Actor: v.record.Actor, Reason: v.record.Reason,
	}
	p.Guarded = v.state.Guarded
	v.afterPlayerLocked(func() { v.end(run, run.play(p)) })
	// These are apart, so that a slow database cannot delay another process's stop.
	v.set.tasks.Go(func() { run.watch(run.look) })
	checked := time.Now()
	v.set.tasks.Go(func() {
		run.watch(func() Cause {
			due := time.Since(checked) >= checkEvery
			if due {
				checked = time.Now()
			}
			return run.check(run.playing, due)
		})
	})
}

// play returns why the program is over, which matters only if nothing has ended it already.
func (r *Run) play(p program.Program) Cause {
	ctx, cancel := context.WithDeadline(r.playing, r.Deadline)
	defer cancel()
	err := func() (err error) {
		defer ble.Recover(&err)
		if r.Prepare != nil {
			err = r.Prepare(ctx, r.permit)
		}
		if err != nil {
			return err
		}
		return r.Link.Play(ctx, p, r.permit, func() { close(r.began) })
	}()
	ending, endedThere := errors.AsType[program.Ending](err)
	switch {
	case ending == program.ByStop:
		return Cause{Reason: OwnerStop}
	case endedThere:
		return Cause{BridgeEnded, ending}
	case err == nil, errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Cause{Reason: r.Ending}
	case r.Link.Err() != nil:
		return Cause{LinkFailed, r.Link.Err()}
	}
	return Cause{FrameFailed, err}
}

// permit comes before each frame, so that none follows a stop or a changed grant, from whichever process.
func (r *Run) permit(ctx context.Context) error {
	v := r.supervisor
	v.end(r, r.check(ctx, false))
	v.end(r, r.look())
	r.endIfExpired()
	return cmp.Or(ctx.Err(), r.playing.Err(), v.permits(r.Ticket.Tick, r.revision))
}

func (r *Run) watch(objection func() Cause) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-r.playing.Done():
			return
		case <-ticker.C:
			r.supervisor.end(r, objection())
		}
	}
}

// look needs only this machine's files.
func (r *Run) look() Cause {
	set := r.supervisor.set
	if why := set.objection(r.Ticket, r.supervisor.device); why.Reason != 0 {
		return why
	}
	if err := r.supervisor.slot.Check(); err != nil {
		return Cause{JournalFailed, err}
	}
	if r.supervisor.isGuardianNeeded(*r.Record) {
		if err := set.Guardian.Err(); err != nil {
			return Cause{GuardianFailed, err}
		}
	}
	return Cause{}
}

// check may need a database, so unless it is due it is made only if a grant has changed.
func (r *Run) check(ctx context.Context, due bool) (why Cause) {
	set := r.supervisor.set
	changes, err := set.journal.GrantChanges()
	if err != nil {
		return Cause{JournalFailed, err}
	} else if !due && r.grantsSeen.Load() == changes {
		return Cause{}
	}
	if why = set.latchObjection(ctx, r.Ticket); why.Reason == 0 && r.Check != nil {
		why = r.Check(ctx)
	}
	if ctx.Err() != nil {
		return Cause{}
	}
	if why.Reason == 0 {
		r.grantsSeen.Store(changes)
	}
	return why
}
