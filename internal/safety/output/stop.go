package output

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/journal"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

const (
	// firstReach is how long connecting may take while someone waits for the answer, and laterReach while nobody does.
	firstReach = 5 * time.Second
	laterReach = 20 * time.Second
	// A stop that is owed is tried again after pauses that grow between these two, until RetryFor has passed. After
	// that it is still sent on the next link, by the next stop, and by the next process.
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
	// ownStopWait is how long another process is given to stop its own output.
	ownStopWait = time.Second
)

// RetryFor is how long a device that could not be stopped is sought.
const RetryFor = time.Hour

// Order asks for a stop.
type Order struct {
	Reason Reason
	// Tick is when it arrived. Every request from before is refused.
	Tick Tick
	// Record may be nil. With one, the stop is sent even if nothing is thought to be on. Frames and Gap, if they are
	// given, are then the stop for the link that is attached.
	Record *Record
	Frames []program.Frame
	Gap    time.Duration
}

// Stop begins at once, and waits for nothing. The function that it returns must be called. That sees the stop through,
// also for what another process runs or has left, and returns nil if there was nothing to stop.
func (v *Supervisor) Stop(order Order) (finish func(context.Context) *Report) {
	begun := v.begin(order)
	return func(ctx context.Context) *Report {
		if begun != nil {
			return v.logAndFinish(ctx, begun)
		}
		return v.stopRecorded(ctx, order, nil)
	}
}

// logAndFinish tells other processes meanwhile, so that their requests from before do not start.
func (v *Supervisor) logAndFinish(ctx context.Context, begun *outcome) *Report {
	logged := v.beside(func(context.Context) { _ = v.set.journal.LogStop(v.device) }) // they cannot start either on a disk that fails
	defer logged()
	return new(v.finish(ctx, begun, firstReach))
}

// beside runs work, which uses the disk, in the background. What it returns waits for that, but not for a disk that hangs.
func (v *Supervisor) beside(work func(context.Context)) (wait func()) {
	working, done := context.WithTimeout(context.Background(), savePatience)
	v.set.tasks.Go(func() {
		defer done()
		work(working)
	})
	return func() { <-working.Done() }
}

// refreshBriefly is for the way to a stop, which a disk that fails or hangs must not bar.
func (v *Supervisor) refreshBriefly() {
	v.beside(func(ctx context.Context) { _ = v.refresh(ctx) })()
}

// begin returns nil if this process knows of nothing to stop, or not how.
func (v *Supervisor) begin(order Order) *outcome {
	v.mu.Lock()
	defer v.mu.Unlock()
	e := Event{Kind: Stop, Ticket: order.Tick}
	if phase := v.state.Phase; order.Record != nil && phase != Stopping {
		e.HasFrames, e.Guarded = true, order.Record.Guarded
		if phase == Idle || phase == Unacknowledged || phase == Elsewhere || v.state.Blind {
			v.next.routine = order.Record.Token == "" && !v.state.Blind
			token := newToken()
			if phase == Untimed {
				// The process that made the raw write looks for this token, to learn that the device was stopped.
				token = v.record.Token
			}
			v.record, v.frames = *order.Record, nil
			v.record.Token = cmp.Or(v.record.Token, token)
		}
		if len(order.Frames) > 0 {
			v.frames, v.gap = order.Frames, order.Gap
		}
	}
	next := v.next
	v.applyLocked(e, Cause{Reason: order.Reason})
	if !v.owesLocked() || v.state.Blind {
		return nil
	}
	return next
}

// finish waits for a stop that has begun, and connects if it must.
func (v *Supervisor) finish(ctx context.Context, begun *outcome, reach time.Duration) Report {
	v.mu.Lock()
	_ = v.awaitLocked(context.Background(), func() bool { return v.next != begun || v.state.Phase != Stopping })
	answered := v.next != begun
	v.mu.Unlock()
	if !answered {
		err := v.deliver(ctx, reach)
		v.mu.Lock()
		v.awaitStopLocked()
		if v.next == begun { // then it is still owed
			v.next.Problem = cmp.Or[error](err, ble.Disconnected("it was closed"))
			v.tellLocked()
		}
		v.mu.Unlock()
	}
	return v.reportOf(begun)
}

func (v *Supervisor) reportOf(o *outcome) Report {
	<-o.done
	v.mu.Lock()
	defer v.mu.Unlock()
	v.awaitSaveLocked()
	return o.Report
}

// waitUntil is for what only another process can bring about.
func waitUntil(patience time.Duration, holds func() bool) bool {
	const pause = 10 * time.Millisecond
	for giveUp := time.Now().Add(patience); !holds(); time.Sleep(pause) {
		if !time.Now().Before(giveUp) {
			return false
		}
	}
	return true
}

// stopRecorded stops what only the journal knows of. A living process gets a moment to stop its own output, and after
// that the stop is sent from here. earlier, which may be nil, is a record that its process may have cleared since.
func (v *Supervisor) stopRecorded(ctx context.Context, order Order, earlier *Record) *Report {
	j, isFree := v.set.journal, func() bool { return !v.slot.Elsewhere() }
	logErr := j.LogStop(v.device)
	record := cmp.Or(earlier, v.find(), v.rawWrite())
	if phaseOf(record, false) == Idle {
		return nil
	}
	waitUntil(ownStopWait, isFree)
	current, report := v.find(), Report{Device: record.Device, At: time.Now(), Cause: Cause{Reason: order.Reason}}
	if proof := j.ProofOf(*record); phaseOf(current, false) == Idle && proof == journal.Delivered {
		report.Unacknowledged = current != nil
		return &report
	} else if current != nil && current.Unreadable == nil {
		record = current
	}
	if !record.HasFrames() {
		report.Problem, report.NeedsFrames = noFrames(record), true
		return &report
	}
	order.Record = record
	report = v.finish(ctx, v.begin(order), firstReach)
	if logErr != nil && report.Problem == nil && !waitUntil(ownStopWait, isFree) {
		report.Problem = ble.Errorf(ble.DeviceUnavailable, "the process that runs it could not be told, and may start it again: %w", logErr)
	}
	return &report
}

// rawWrite returns the record of a raw write that has had no stop, even if the journal has lost it. It returns nil if
// this process knows of none.
func (v *Supervisor) rawWrite() *Record {
	if v.phase() != Untimed {
		return nil
	}
	if status := v.Status(); status.Phase == Untimed {
		return &status.Record
	}
	return nil
}

func noFrames(record *Record) error {
	return cmp.Or[error](record.Unreadable, ble.Errorf(ble.ConfigError, "it has taken a raw write, and no profile says how to stop it"))
}

// Rescue stops what a process that has died or frozen was running, from a copy of its record. It returns when that
// stop has been delivered, by anyone, or ctx ends.
func (v *Supervisor) Rescue(ctx context.Context, record Record) {
	var isSettled atomic.Bool
	v.beside(func(context.Context) {
		current := v.slot.Find()
		isSettled.Store(v.set.journal.ProofOf(record) != journal.NoProof || current != nil && current.Unreadable == nil && current.Token != record.Token)
		if !isSettled.Load() && v.slot.Elsewhere() {
			_ = v.set.journal.LogStop(v.device) // a process that is only frozen must not carry on when it wakes
		}
	})()
	if isSettled.Load() {
		return
	}
	v.finish(ctx, v.begin(Order{Reason: LeftRunning, Tick: NextTick(), Record: &record}), laterReach)
	v.mu.Lock()
	defer v.mu.Unlock()
	_ = v.awaitLocked(ctx, func() bool { return !v.owesLocked() }) // the record stays, for the next process
}

func (v *Supervisor) sendStopLocked() {
	l, frames, gap := v.link, v.frames, v.gap
	if len(frames) == 0 {
		frames, gap = v.record.Stop, 0
	}
	answer := l.Stop(frames, gap)
	v.set.tasks.Go(func() {
		acknowledged, err := answer()
		v.mu.Lock()
		defer v.mu.Unlock()
		if err == nil && !acknowledged && v.state.Guarded && (l.Err() != nil || v.link != l) {
			err = ble.Disconnected("the stop may not have arrived")
		}
		e := Event{Kind: StopDelivered, Acknowledged: acknowledged}
		if err != nil {
			e = Event{Kind: StopFailed}
		}
		v.next.Problem, v.next.Unacknowledged = err, err == nil && !acknowledged
		v.applyLocked(e, Cause{})
	})
}

// tellLocked answers whoever waits for the stop, and passes on what is news.
func (v *Supervisor) tellLocked() {
	if v.state.Phase == Owed && v.next.Problem == nil && v.run == nil {
		return // it has yet to be tried
	} else if v.state.Phase == Owed && v.next.Problem == nil {
		v.next.Problem = ble.Disconnected("it was closed")
	}
	told, failed := v.next, v.next.Problem != nil
	failedBefore := v.last != nil && v.last.Problem != nil
	v.resolveLocked()
	if failed && !failedBefore || !failed && !told.routine {
		v.set.tasks.Go(func() { v.set.Stopped(told.Report) })
	}
}

// settleLocked answers whoever waits for a stop that is no longer owed, although it was not sent from here. Only
// another process's proof makes that a stop.
func (v *Supervisor) settleLocked(why Cause) {
	isStopped := why.Reason == RequestedElsewhere
	v.next.Problem = nil
	if !isStopped {
		v.next.Problem = ble.Errorf(ble.DeviceUnavailable, "it was said to be turned off by hand, or another process has taken it over")
	}
	v.resolveLocked()
	if !isStopped {
		v.last, v.next = nil, newOutcome(Cause{Reason: LeftRunning})
	}
}

func (v *Supervisor) resolveLocked() {
	told := v.next
	told.Device, told.At, told.Run = v.record.Device, time.Now(), v.run
	v.next = newOutcome(Cause{Reason: LeftRunning})
	if told.Problem != nil {
		v.next.Cause = told.Cause // it is still why the stop is sent
	}
	if told.Problem != nil || !told.routine {
		v.last = &told.Report
	}
	v.unreserve()
	v.run, v.touched = nil, nil
	close(told.done)
	v.wakeLocked()
}

// deliver tries once to send a stop that is owed, and connects if it must. It returns nil if none is owed afterwards.
func (v *Supervisor) deliver(ctx context.Context, reach time.Duration) (err error) {
	defer ble.Recover(&err)
	v.mu.Lock()
	if v.link != nil && v.link.Err() != nil {
		v.dropLinkLocked()
	}
	if v.link != nil {
		v.applyLocked(Event{Kind: LinkUp}, Cause{})
	}
	mustConnect := v.state.Phase == Owed && !v.state.Blind
	v.mu.Unlock()
	if mustConnect {
		err = v.connect(ctx, reach)
	}
	if err != nil {
		v.refreshBriefly() // another process may have delivered it meanwhile
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.awaitStopLocked()
	switch {
	case v.state.Phase != Owed:
		return nil
	case v.state.Blind:
		return noFrames(&v.record)
	case err == nil && v.last != nil && v.last.Problem != nil:
		return v.last.Problem
	}
	return cmp.Or[error](err, ble.Disconnected("it was closed"))
}

func (v *Supervisor) connect(ctx context.Context, reach time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, reach)
	defer cancel()
	select {
	case v.reaching <- struct{}{}:
		defer func() { <-v.reaching }()
	case <-ctx.Done():
		return ble.Disconnected("it cannot be reached")
	}
	v.mu.Lock()
	record, needed := v.record, v.state.Phase == Owed && v.link == nil
	v.mu.Unlock()
	if !needed {
		return nil
	}
	l, release, err := v.set.Reach(ctx, record)
	if err != nil || release == nil {
		return err
	}
	defer release()
	v.mu.Lock()
	if v.link == nil {
		v.useLinkLocked(l)
	}
	v.mu.Unlock()
	v.Detach(l)
	return nil
}

// Resend tries once, now, to send a stop that the journal says is owed. If that fails it is retried.
func (v *Supervisor) Resend(ctx context.Context) {
	v.refreshBriefly()
	_ = v.deliver(ctx, firstReach) // Status shows whether it worked
}

func (v *Supervisor) retryLocked() {
	if v.endRetry != nil {
		return
	}
	var owing context.Context
	owing, v.endRetry = context.WithCancel(v.set.life)
	v.set.tasks.Go(func() {
		giveUp := time.Now().Add(RetryFor)
		for pause := firstPause; time.Now().Before(giveUp); pause = min(2*pause, longestPause) {
			select {
			case <-time.After(pause):
			case <-owing.Done():
				return
			}
			v.refreshBriefly()                    // another process may have delivered it
			_ = v.deliver(v.set.life, laterReach) // the state says whether it worked
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		if owing.Err() == nil {
			v.endRetry()
			v.endRetry = nil
		}
	})
}

// ConfirmOff is the owner's word that the device has been turned off by hand.
func (v *Supervisor) ConfirmOff(ctx context.Context) error {
	_ = v.refresh(ctx) // the next one says what is wrong with the disk
	v.mu.Lock()
	v.awaitStopLocked()
	v.record.Unsent = v.state.Phase == Owed || v.state.Phase == Untimed
	v.applyLocked(Event{Kind: ConfirmedOff}, Cause{})
	v.mu.Unlock()
	return v.refresh(ctx)
}
