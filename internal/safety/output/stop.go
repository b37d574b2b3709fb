package output

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/output/rules"
)

const (
	// Connecting for a stop may take shortConnect while someone waits for the report, and longConnect otherwise.
	shortConnect = 5 * time.Second
	longConnect  = 20 * time.Second
	// An owed stop is retried after pauses that grow from firstPause to longestPause, until RetryFor has passed. After
	// that it is still sent when the device next connects, when a stop is next requested, and by the next process.
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
	// ownStopWait is how long another process is given to stop its own output.
	ownStopWait = time.Second
)

// RetryFor is how long an owed stop is retried in the background.
const RetryFor = time.Hour

// Order asks for a stop.
type Order struct {
	Reason Reason
	// Tick is when the order arrived. Every request that arrived earlier is refused.
	Tick Tick
	// Record may be nil. If it is set, the stop is sent even if nothing is thought to be on, and Frames and Gap may
	// then give the stop for the link that is attached.
	Record *Record
	Frames []program.Frame
	Gap    time.Duration
}

// Stop begins a stop at once, and waits for nothing. The caller must then call finish, which waits for the stop, and
// also stops what another process is running or has left running. finish returns nil if there was nothing to stop.
func (v *Supervisor) Stop(order Order) (finish func(context.Context) *Report) {
	begun := v.beginStop(order)
	return func(ctx context.Context) *Report {
		if begun != nil {
			return v.logAndFinish(ctx, begun)
		}
		return v.stopRecorded(ctx, order, nil)
	}
}

// logAndFinish waits for a stop that has begun. Meanwhile it logs the stop, so that other processes refuse their
// earlier requests.
func (v *Supervisor) logAndFinish(ctx context.Context, begun *pendingReport) *Report {
	// An error is ignored, because other processes cannot start anything on a failing disk either.
	waitForLog := v.useDiskBriefly(func(context.Context) { _ = v.set.journal.LogStop(v.device) })
	defer waitForLog()
	return new(v.finishStop(ctx, begun, shortConnect))
}

// useDiskBriefly runs work in the background. wait waits for it for at most saveWait, since the disk may hang.
func (v *Supervisor) useDiskBriefly(work func(context.Context)) (wait func()) {
	working, done := context.WithTimeout(context.Background(), saveWait)
	v.set.tasks.Go(func() {
		defer done()
		work(working)
	})
	return func() { <-working.Done() }
}

// refreshBriefly is the refresh to use before a stop, which a failing or hanging disk must not prevent.
func (v *Supervisor) refreshBriefly() {
	wait := v.useDiskBriefly(func(ctx context.Context) { _ = v.refresh(ctx) })
	wait()
}

// beginStop applies the order, and returns the report to wait for. It returns nil if this process knows of nothing to
// stop, or has no frames to stop it with.
func (v *Supervisor) beginStop(order Order) *pendingReport {
	v.mu.Lock()
	defer v.mu.Unlock()
	e := rules.Event{Kind: rules.Stop, Ticket: order.Tick}
	if phase := v.state.Phase; order.Record != nil && phase != Stopping {
		e.HasFrames = true
		e.Guarded = order.Record.Guarded
		if phase == Idle || phase == Unacknowledged || phase == Elsewhere || v.state.Blind {
			v.nextStop.precautionary = order.Record.Token == "" && !v.state.Blind
			token := newToken()
			if phase == Untimed {
				// The process that made the raw write looks for this token, to learn that the device was stopped.
				token = v.record.Token
			}
			v.record = *order.Record
			v.frames = nil
			v.record.Token = cmp.Or(v.record.Token, token)
		}
		if len(order.Frames) > 0 {
			v.frames, v.gap = order.Frames, order.Gap
		}
	}
	next := v.nextStop
	v.applyLocked(e, Cause{Reason: order.Reason})
	if !v.owesLocked() || v.state.Blind {
		return nil
	}
	return next
}

// finishStop waits for a stop that has begun. If the stop needs a link, it connects, within timeout.
func (v *Supervisor) finishStop(ctx context.Context, begun *pendingReport, timeout time.Duration) Report {
	v.mu.Lock()
	_ = v.awaitLocked(context.Background(), func() bool { return v.nextStop != begun || v.state.Phase != Stopping })
	answered := v.nextStop != begun
	v.mu.Unlock()
	if !answered {
		err := v.deliver(ctx, timeout)
		v.mu.Lock()
		v.awaitStopLocked()
		if v.nextStop == begun { // then it is still owed
			v.nextStop.Problem = cmp.Or[error](err, ble.Disconnected("it was closed"))
			v.tellLocked()
		}
		v.mu.Unlock()
	}
	return v.reportOf(begun)
}

func (v *Supervisor) reportOf(o *pendingReport) Report {
	<-o.done
	v.mu.Lock()
	defer v.mu.Unlock()
	v.awaitSaveLocked()
	return o.Report
}

// waitUntil polls for a condition that only another process can bring about.
func waitUntil(timeout time.Duration, holds func() bool) bool {
	const pause = 10 * time.Millisecond
	for giveUp := time.Now().Add(timeout); !holds(); time.Sleep(pause) {
		if !time.Now().Before(giveUp) {
			return false
		}
	}
	return true
}

// stopRecorded stops something that only the journal knows of. If the process that runs it is alive, that process
// gets a moment to stop it first. earlier may be nil, or a record that its process may have cleared since it was read.
func (v *Supervisor) stopRecorded(ctx context.Context, order Order, earlier *Record) *Report {
	j := v.set.journal
	isFree := func() bool { return !v.slot.Elsewhere() }
	logErr := j.LogStop(v.device)
	record := cmp.Or(earlier, v.findRecord(), v.rawWrite())
	if phaseOf(record, false) == Idle {
		return nil
	}
	waitUntil(ownStopWait, isFree)
	current := v.findRecord()
	report := Report{Device: record.Device, At: time.Now(), Cause: Cause{Reason: order.Reason}}
	if proof := j.ProofOf(*record); phaseOf(current, false) == Idle && proof == journal.Delivered {
		report.Unacknowledged = current != nil
		return &report
	}
	if current != nil && current.Unreadable == nil {
		record = current
	}
	if !record.HasFrames() {
		report.Problem = noFrames(record)
		report.NeedsFrames = true
		return &report
	}
	order.Record = record
	report = v.finishStop(ctx, v.beginStop(order), shortConnect)
	if logErr != nil && report.Problem == nil && !waitUntil(ownStopWait, isFree) {
		report.Problem = ble.Errorf(ble.DeviceUnavailable,
			"the process that runs it could not be told, and may start it again: %w", logErr)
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
	return cmp.Or[error](record.Unreadable,
		ble.Errorf(ble.ConfigError, "it has taken a raw write, and no profile says how to stop it"))
}

// Rescue stops what a process that has died or frozen was running, from a copy of its record. It returns when that
// stop has been delivered, by anyone, or ctx ends.
func (v *Supervisor) Rescue(ctx context.Context, record Record) {
	var isCleared atomic.Bool
	wait := v.useDiskBriefly(func(context.Context) {
		current := v.slot.Find()
		isReplaced := current != nil && current.Unreadable == nil && current.Token != record.Token
		isCleared.Store(v.set.journal.ProofOf(record) != journal.NoProof || isReplaced)
		if !isCleared.Load() && v.slot.Elsewhere() {
			_ = v.set.journal.LogStop(v.device) // a process that is only frozen must not carry on when it wakes
		}
	})
	wait()
	if isCleared.Load() {
		return
	}
	begun := v.beginStop(Order{Reason: LeftRunning, Tick: NextTick(), Record: &record})
	v.finishStop(ctx, begun, longConnect)
	v.mu.Lock()
	defer v.mu.Unlock()
	// If ctx ends first, the record stays in the journal for the next process.
	_ = v.awaitLocked(ctx, func() bool { return !v.owesLocked() })
}

func (v *Supervisor) sendStopLocked() {
	l, frames, gap := v.link, v.frames, v.gap
	var handshake *Handshake
	if len(frames) == 0 {
		frames, gap, handshake = v.record.ColdStop(), 0, v.record.Handshake
	}
	answer := l.Stop(frames, gap)
	v.set.tasks.Go(func() {
		acknowledged, err := answer()
		if handshake != nil {
			acknowledged, err = v.stopAfterHandshake(l, *handshake)
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		if err == nil && !acknowledged && v.state.Guarded && (l.Err() != nil || v.link != l) {
			err = ble.Disconnected("the stop may not have arrived")
		}
		e := rules.Event{Kind: rules.StopDelivered, Acknowledged: acknowledged}
		if err != nil {
			e = rules.Event{Kind: rules.StopFailed}
		}
		v.nextStop.Problem = err
		v.nextStop.Unacknowledged = err == nil && !acknowledged
		v.applyLocked(e, Cause{})
	})
}

// stopAfterHandshake stops a device that may have ignored its recorded stop, since the link has had no start-up.
func (v *Supervisor) stopAfterHandshake(l *link.Link, handshake Handshake) (acknowledged bool, err error) {
	defer ble.Recover(&err)
	if v.set.StartUp == nil {
		return false, ble.Errorf(ble.ConfigError, "it may ignore a stop until its profile has started it up")
	}
	frames, err := v.set.StartUp(context.Background(), l, handshake)
	if err != nil {
		return false, err
	}
	return l.Stop(frames, 0)()
}

// OwesStop reports whether a stop is being sent, or is still to be delivered.
func (v *Supervisor) OwesStop() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.owesLocked()
}

// tellLocked gives the stop's report to whoever waits for it. It also calls Config.Stopped, except for a repeated
// failure or the success of a precautionary stop.
func (v *Supervisor) tellLocked() {
	if v.state.Phase == Owed && v.nextStop.Problem == nil && v.run == nil {
		return // the stop has not been tried yet
	}
	if v.state.Phase == Owed && v.nextStop.Problem == nil {
		v.nextStop.Problem = ble.Disconnected("it was closed")
	}
	told := v.nextStop
	failed := told.Problem != nil
	failedBefore := v.lastStop != nil && v.lastStop.Problem != nil
	v.completeReportLocked()
	if failed && !failedBefore || !failed && !told.precautionary {
		v.set.tasks.Go(func() { v.set.Stopped(told.Report) })
	}
}

// tellClearedLocked answers whoever waits for a stop that is no longer owed, although this process did not send it.
// The report shows success only if there is proof that another process delivered the stop.
func (v *Supervisor) tellClearedLocked(why Cause) {
	isStopped := why.Reason == RequestedElsewhere
	v.nextStop.Problem = nil
	if !isStopped {
		v.nextStop.Problem = ble.Errorf(ble.DeviceUnavailable,
			"it was said to be turned off by hand, or another process has taken it over")
	}
	v.completeReportLocked()
	if !isStopped {
		v.lastStop = nil
		v.nextStop = newPendingReport(Cause{Reason: LeftRunning})
	}
}

// completeReportLocked hands out the pending report, forgets the program that it was for, and starts a new report.
func (v *Supervisor) completeReportLocked() {
	told := v.nextStop
	told.Device = v.record.Device
	told.At = time.Now()
	told.Run = v.run
	v.nextStop = newPendingReport(Cause{Reason: LeftRunning})
	if told.Problem != nil {
		v.nextStop.Cause = told.Cause // the stop is retried for the same reason
	}
	if told.Problem != nil || !told.precautionary {
		v.lastStop = &told.Report
	}
	v.unreserve()
	v.run, v.touched = nil, nil
	close(told.done)
	v.wakeLocked()
}

// deliver tries once to send a stop that is owed, and connects if it must. It returns nil if none is owed afterwards.
func (v *Supervisor) deliver(ctx context.Context, timeout time.Duration) (err error) {
	defer ble.Recover(&err)
	v.mu.Lock()
	if v.link != nil && v.link.Err() != nil {
		v.dropLinkLocked()
	}
	if v.link != nil {
		v.applyLocked(rules.Event{Kind: rules.LinkUp}, Cause{})
	}
	mustConnect := v.state.Phase == Owed && !v.state.Blind
	v.mu.Unlock()
	if mustConnect {
		err = v.connect(ctx, timeout)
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
	case err == nil && v.lastStop != nil && v.lastStop.Problem != nil:
		return v.lastStop.Problem
	}
	return cmp.Or[error](err, ble.Disconnected("it was closed"))
}

func (v *Supervisor) connect(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case v.connecting <- struct{}{}:
		defer func() { <-v.connecting }()
	case <-ctx.Done():
		return ble.Disconnected("it cannot be reached")
	}
	v.mu.Lock()
	record := v.record
	needed := v.state.Phase == Owed && v.link == nil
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
	_ = v.deliver(ctx, shortConnect) // Status shows whether it worked
}

func (v *Supervisor) retryLocked() {
	if v.endRetry != nil {
		return
	}
	var owing context.Context
	owing, v.endRetry = context.WithCancel(v.set.lifetime)
	v.set.tasks.Go(func() {
		giveUp := time.Now().Add(RetryFor)
		for pause := firstPause; time.Now().Before(giveUp); pause = min(2*pause, longestPause) {
			select {
			case <-time.After(pause):
			case <-owing.Done():
				return
			}
			v.refreshBriefly()                         // another process may have delivered it
			_ = v.deliver(v.set.lifetime, longConnect) // the state says whether it worked
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		if owing.Err() == nil {
			v.endRetry()
			v.endRetry = nil
		}
	})
}

// ConfirmOff clears the device's record, because the owner says that it has been turned off by hand.
func (v *Supervisor) ConfirmOff(ctx context.Context) error {
	_ = v.refresh(ctx) // the refresh below reports any error
	v.mu.Lock()
	v.awaitStopLocked()
	v.record.Unsent = v.state.Phase == Owed || v.state.Phase == Untimed
	v.applyLocked(rules.Event{Kind: rules.ConfirmedOff}, Cause{})
	v.mu.Unlock()
	return v.refresh(ctx)
}
