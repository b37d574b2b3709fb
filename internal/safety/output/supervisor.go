package output

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/output/rules"
)

// longestSupervisionTimeout is from the Core Specification, Vol 6, Part B, 4.5.2. For this long after a device has
// gone, the radio may still accept writes for it.
const longestSupervisionTimeout = 32 * time.Second

// Supervisor looks after one device. Any goroutine that has an event applies it while holding mu, and each effect
// that takes time runs on a goroutine of its own. So mu is never held during I/O, and a stop waits for nothing but mu.
type Supervisor struct {
	set *Set
	// device is the device's id, in any of its spellings. To connect, use the spelling that is in the record.
	device string
	slot   *journal.Slot
	// watched is the token of the record that the guardian watches. It is used only within withSlot.
	watched string
	// connecting has room for one. It is filled while connecting for a stop, so that one attempt runs at a time.
	connecting chan struct{}
	// holder is the ticket of the request that has the device's hold in this process, or nil.
	holder atomic.Pointer[Ticket]
	// lastUsed is guarded by the set's mutex.
	lastUsed time.Time

	mu    sync.Mutex
	state rules.State
	// changed is closed, and replaced, after each event.
	changed chan struct{}
	link    *link.Link

	// record is what the journal should hold. saveTried is the latest revision whose write was tried.
	record    Record
	saveTried int

	// run is the latest program, from its admission until its stop has been reported.
	run *Run
	// touched lists the outputs that run, or a program that it replaced, may have turned on.
	touched []string
	// playerDone is closed when the goroutine that plays the latest program has ended.
	playerDone chan struct{}
	// unreserve undoes the link's Reserve.
	unreserve func()

	// frames and gap are the stop for the attached link. If there are none, the record's stop is sent.
	frames []program.Frame
	gap    time.Duration
	// nextStop is the report of the next stop, as far as it is known. lastStop is the report of the previous one.
	nextStop *pendingReport
	lastStop *Report
	// endRetry is nil unless an owed stop is being retried.
	endRetry context.CancelFunc
}

// pendingReport is a report that is still being filled in. It is complete when done is closed.
type pendingReport struct {
	Report
	// precautionary says that the stop is sent although nothing was thought to be on.
	precautionary bool
	done          chan struct{}
}

var nothingToWaitFor = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func newSupervisor(set *Set, device string, oldest Tick) *Supervisor {
	v := &Supervisor{
		set:        set,
		device:     device,
		slot:       set.journal.Slot(device),
		connecting: make(chan struct{}, 1),
		state:      rules.State{Phase: Idle, Oldest: oldest},
		changed:    make(chan struct{}),
		playerDone: nothingToWaitFor,
		unreserve:  func() {},
	}
	v.nextStop = newPendingReport(Cause{Reason: LeftRunning})
	return v
}

func newPendingReport(why Cause) *pendingReport {
	return &pendingReport{Report: Report{Cause: why}, done: make(chan struct{})}
}

// applyLocked is the only place where the state changes. why is the reason to give if the event ends something.
func (v *Supervisor) applyLocked(e rules.Event, why Cause) {
	var effects []rules.Effect
	wasOwed := v.state.Phase == Owed
	v.state, effects = v.state.Next(e)
	ends := slices.ContainsFunc(effects, func(effect rules.Effect) bool {
		return effect == rules.Halt || effect == rules.SendStop || effect == rules.Tell
	})
	if ends && why.Reason != 0 {
		v.nextStop.Cause = why
	}
	for _, effect := range effects {
		switch effect {
		case rules.Halt:
			v.run.halt(why)
		case rules.SendStop:
			v.sendStopLocked()
		case rules.Save:
			// writeJournal reports a failure as an event.
			v.set.tasks.Go(func() { _ = v.withSlot(context.Background(), v.writeJournal) })
		case rules.Play:
			v.playLocked()
		case rules.Tell:
			v.tellLocked()
		case rules.Retry:
			v.retryLocked()
		case rules.WatchLink:
			v.watchLinkLocked()
		}
	}
	if wasOwed && !v.owesLocked() {
		v.tellClearedLocked(why)
	}
	if v.endRetry != nil && !v.owesLocked() {
		v.endRetry()
		v.endRetry = nil
	}
	v.wakeLocked()
}

func (v *Supervisor) wakeLocked() {
	close(v.changed)
	v.changed = make(chan struct{})
}

func (v *Supervisor) owesLocked() bool { return v.state.Phase == Owed || v.state.Phase == Stopping }

// awaitLocked waits until holds returns true or ctx ends. It unlocks mu while it waits.
func (v *Supervisor) awaitLocked(ctx context.Context, holds func() bool) error {
	for !holds() {
		if err := ctx.Err(); err != nil {
			return err
		}
		changed := v.changed
		v.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		v.mu.Lock()
	}
	return nil
}

// awaitStopLocked waits for the result of a stop that is being sent. The link limits how long that takes.
func (v *Supervisor) awaitStopLocked() {
	_ = v.awaitLocked(context.Background(), func() bool { return v.state.Phase != Stopping })
}

// Attach gives the supervisor a new link. If a stop is owed, it is the first thing sent on the link, and Attach
// returns once it has been tried. The caller must call Detach before it closes the link.
func (v *Supervisor) Attach(ctx context.Context, l *link.Link) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.useLinkLocked(l)
	if !v.owesLocked() {
		v.mu.Unlock()
		_ = v.refresh(ctx) // any request to change the device reads the journal again, and reports the error
		v.mu.Lock()
	}
	v.awaitStopLocked()
}

func (v *Supervisor) useLinkLocked(l *link.Link) {
	v.link, v.frames = l, nil
	v.applyLocked(rules.Event{Kind: rules.LinkUp}, Cause{})
}

// Detach takes away a link that is about to be closed. It stops the program first, because many devices hold their
// level when the link ends.
func (v *Supervisor) Detach(l *link.Link) {
	v.mu.Lock()
	for v.link == l && l.Err() == nil && (v.state.Phase == Running || v.state.Phase == Stopping) {
		v.endLocked(v.run, Cause{Reason: Disconnecting})
		v.awaitStopLocked()
	}
	if v.link == l {
		v.dropLinkLocked()
	}
	v.awaitSaveLocked()
	v.mu.Unlock()
	if v.slot.Elsewhere() {
		l.LeaveUp()
	}
}

func (v *Supervisor) dropLinkLocked() {
	lost := v.link.Err()
	v.link, v.frames = nil, nil
	if lost == nil {
		v.applyLocked(rules.Event{Kind: rules.LinkClosed}, Cause{Reason: Disconnecting})
		return
	}
	if v.state.Phase == Running || v.state.Phase == Unacknowledged {
		v.nextStop.Problem = lost
	}
	v.applyLocked(rules.Event{Kind: rules.LinkLost}, Cause{LinkFailed, lost})
}

func (v *Supervisor) watchLinkLocked() {
	revision := v.state.Revision
	v.set.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), longestSupervisionTimeout)
		defer cancel()
		v.mu.Lock()
		defer v.mu.Unlock()
		movedOn := func() bool { return v.state.Phase != Unacknowledged || v.state.Revision != revision }
		if err := v.awaitLocked(ctx, movedOn); err != nil {
			v.applyLocked(rules.Event{Kind: rules.LinkHeld, Revision: revision}, Cause{})
		}
	})
}

// Running returns the program that this process is running or still stopping on the device, or nil.
func (v *Supervisor) Running() *Run {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.run
}

// Busy reports whether a program runs, or a stop is on its way.
func (v *Supervisor) Busy() bool {
	phase := v.phase()
	return phase == Running || phase == Stopping
}

func (v *Supervisor) phase() Phase {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.state.Phase
}

// CheckFree returns an error while any process runs a program that moves or heats on the device. Other requests are
// refused then, because they could delay its stop.
func (v *Supervisor) CheckFree() error {
	if status := v.Status(); status.Guarded && (status.Phase == Running || status.Phase == Elsewhere) {
		return link.Reserved()
	}
	return nil
}

// LastStop reports on the latest stop of something that this process knew to be on, whether or not it worked. It
// returns nil if there has been none.
func (v *Supervisor) LastStop() *Report {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.lastStop
}
