package output

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/safety/output/rules"
)

const (
	// lookEvery is how soon a program notices, between frames, that another process has asked for a stop. checkEvery
	// is how soon it notices a change that only a database shows.
	lookEvery  = 25 * time.Millisecond
	checkEvery = 200 * time.Millisecond
)

// Run is a program that has been admitted. Its Program.Duration and its Ending have been adjusted to the ceiling.
type Run struct {
	Terms
	// Deadline is when the program stops, however late it began.
	Deadline time.Time

	supervisor *Supervisor
	// revision is the state's revision at admission, by which events name this program.
	revision int
	// stop is the report of the stop that will follow this program.
	stop *pendingReport
	// playing ends when the program is halted. began is closed when its first step has been sent.
	playing context.Context
	cancel  context.CancelFunc
	began   chan struct{}
	// grantsSeen is the journal's count of grant changes when Check last allowed the program.
	grantsSeen atomic.Int64
	// easing is set once the run has begun to be eased off. easedRun calls Terms.Ease the first time that it is called,
	// and always returns that result.
	easing   atomic.Bool
	easedRun func() *Run

	// The supervisor's mutex guards these fields, and Lease.
	timer *time.Timer
	// saveDeadline is set while this program replaces another and its record is not saved yet. The device keeps the
	// other's level meanwhile, so it is stopped at this time if the disk is still busy.
	saveDeadline time.Time
	cause        Cause
}

// newRun shortens the program, if it must, to the time that the ceiling leaves.
func newRun(terms Terms, left time.Duration) *Run {
	if left < terms.Program.Duration {
		terms.Program.Duration = left
		terms.Ending = CeilingReached
	}
	deadline := time.Now().Add(min(terms.Lead+terms.Program.Duration, left))
	run := &Run{Terms: terms, Deadline: deadline, began: make(chan struct{})}
	run.playing, run.cancel = context.WithCancel(context.Background())
	run.grantsSeen.Store(-1)
	run.easedRun = sync.OnceValue(run.ease)
	return run
}

func later(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}

// expiry returns the earliest of the times at which the program must end.
func (r *Run) expiry() time.Time {
	expiry := r.Deadline
	for _, limit := range []time.Time{r.Lease, r.saveDeadline} {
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

// Renew extends the lease, unless it has already lapsed.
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
	e := rules.Event{
		Kind:       rules.End,
		Revision:   run.revision,
		LeaveAsSet: why.Reason == CommandSent || why.Reason == SequenceEnded,
	}
	if why.Reason.overtakes() {
		e.Ticket = NextTick()
	}
	wasRunning := v.state.Phase == Running
	v.applyLocked(e, why)
	if wasRunning && v.state.Phase == Idle {
		// An error is harmless: a bridge that cannot be told loses its lease, and ends the program by itself.
		v.afterPlayerLocked(func() { _ = run.Link.Abandon(context.Background()) })
	}
}

// MakeWay ends a program that neither moves nor heats, and sends no stop. It keeps a light's pattern from undoing the
// command that follows. The channel is closed when that command can be sent.
func (v *Supervisor) MakeWay() <-chan struct{} {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.state.Phase != Running || v.state.Guarded {
		return nothingToWaitFor
	}
	v.endLocked(v.run, Cause{Reason: CommandSent})
	return v.playerDone
}

// Begun waits for the program's first step to reach the device. It returns Superseded if a newer request came first.
// If ctx ends while it waits, it stops the device, so that the program cannot begin late.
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

// Over returns a channel that is closed when no more of the program's frames will be sent.
func (r *Run) Over() <-chan struct{} { return r.playing.Done() }

// Cause waits until the program is over, and says why.
func (r *Run) Cause() Cause {
	<-r.playing.Done()
	return r.cause
}

// Stopped waits for the stop that follows this program or, if it is replaced, the last of its replacements.
func (r *Run) Stopped() Report { return r.supervisor.reportOf(r.stop) }

// afterPlayerLocked runs work in the background, after the goroutine that plays the previous program has ended.
func (v *Supervisor) afterPlayerLocked(work func()) {
	before := v.playerDone
	done := make(chan struct{})
	v.playerDone = done
	v.set.tasks.Go(func() {
		defer close(done)
		<-before
		work()
	})
}

func (v *Supervisor) playLocked() {
	run := v.run
	run.saveDeadline = time.Time{}
	v.frames, v.gap = run.Program.Stop, run.Program.Gap
	if run.Demand.Guarded && run.Allows != nil {
		v.unreserve = run.Link.Reserve(run.Allows)
	}
	p := run.Program
	p.Handover = program.Handover{
		Demand: run.Demand, ColdStop: v.record.ColdStop(), StaysAsSet: run.Ending == SequenceEnded && !v.state.Guarded,
		Outputs: v.record.Outputs, Actor: v.record.Actor, Reason: v.record.Reason,
	}
	p.Guarded = v.state.Guarded
	v.afterPlayerLocked(func() { v.end(run, run.play(p)) })
	// The two checks have a goroutine each, so that a slow database cannot delay a stop from another process.
	v.set.tasks.Go(func() { run.watch(run.checkFiles) })
	checked := time.Now()
	v.set.tasks.Go(func() {
		run.watch(func() Cause {
			due := time.Since(checked) >= checkEvery
			if due {
				checked = time.Now()
			}
			return run.checkLimits(run.playing, due)
		})
	})
}

// play sends the program's frames, and returns why it ended. That matters only if nothing else has ended it already.
func (r *Run) play(p program.Program) Cause {
	ctx, cancel := context.WithDeadline(r.playing, r.Deadline)
	defer cancel()
	err := func() (err error) {
		defer ble.Recover(&err)
		return r.Link.Play(ctx, p, r.permit, func() { close(r.began) })
	}()
	ending, endedByBridge := errors.AsType[program.Ending](err)
	switch {
	case ending == program.ByStop:
		return Cause{Reason: OwnerStop}
	case endedByBridge:
		return Cause{BridgeEnded, ending}
	case err == nil, errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Cause{Reason: r.Ending}
	case r.Link.Err() != nil:
		return Cause{LinkFailed, r.Link.Err()}
	}
	return Cause{FrameFailed, err}
}

// permit is called before each frame, so that no frame follows a stop or a change of grant by any process.
func (r *Run) permit(ctx context.Context) error {
	v := r.supervisor
	r.obey(r.checkLimits(ctx, false))
	v.end(r, r.checkFiles())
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
			r.obey(objection())
		}
	}
}

// checkFiles returns a Cause if this machine's files, or the guardian, require the program to end. It uses no
// database.
func (r *Run) checkFiles() Cause {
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

// checkLimits returns a Cause if the latch or the owner's limits require the program to end. That may need a
// database, so it checks only if a check is due or a grant has changed.
func (r *Run) checkLimits(ctx context.Context, due bool) (why Cause) {
	set := r.supervisor.set
	changes, err := set.journal.GrantChanges()
	if err != nil {
		return Cause{JournalFailed, err}
	}
	if !due && r.grantsSeen.Load() == changes {
		return Cause{}
	}
	why = set.latchObjection(ctx, r.Ticket)
	if why.Reason == 0 && r.Check != nil {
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
