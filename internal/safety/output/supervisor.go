package output

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
)

// doubtLasts is the longest supervision timeout (Core Specification Vol 6, Part B, 4.5.2). For that long after a
// device has gone, the radio still takes writes for it.
const doubtLasts = 32 * time.Second

// Supervisor looks after one device. Whoever has an event applies it under mu, and each effect that takes time gets
// a goroutine of its own. So mu is never held over I/O, and a stop needs nothing else.
type Supervisor struct {
	set *Set
	// device is its id in any spelling. A record has the one that reaches it.
	device string
	slot   *journal.Slot
	// watched is the token that the guardian has. It belongs to whoever uses the slot.
	watched string
	// reaching, which has room for one, is held to connect for a stop.
	reaching chan struct{}
	// lastUsed is guarded by the set's mutex.
	lastUsed time.Time

	mu    sync.Mutex
	state State
	// changed is closed, and replaced, after each event.
	changed chan struct{}
	link    *link.Link

	// record is what the journal should hold. saveTried is the latest revision that was written, or failed to be.
	record    Record
	saveTried int

	// run is the latest program, from its admission until its stop has been told.
	run *Run
	// touched lists the outputs that it, or one that it replaced, may have turned on.
	touched []string
	// played is closed when the latest program's goroutine is over.
	played    chan struct{}
	unreserve func()

	// frames and gap are the stop for this link. Without them, the record's is sent.
	frames []program.Frame
	gap    time.Duration
	// next is the report of the stop to come, as far as it is known, and last that of the one before.
	next *outcome
	last *Report
	// endRetry is nil unless an owed stop is being retried.
	endRetry context.CancelFunc
}

// outcome is a report that is complete once done is closed.
type outcome struct {
	Report
	// routine says that nothing was thought to be on, so that it is no news.
	routine bool
	done    chan struct{}
}

var nothingToWaitFor = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func newSupervisor(set *Set, device string, oldest Tick) *Supervisor {
	v := &Supervisor{
		set: set, device: device, state: State{Phase: Idle, Oldest: oldest}, unreserve: func() {},
		slot: set.journal.Slot(device), reaching: make(chan struct{}, 1), changed: make(chan struct{}), played: nothingToWaitFor,
	}
	v.next = newOutcome(Cause{Reason: LeftRunning})
	return v
}

func newOutcome(why Cause) *outcome {
	return &outcome{Report: Report{Cause: why}, done: make(chan struct{})}
}

// applyLocked is the only place where the state changes. why is the reason to give if the event ends something.
func (v *Supervisor) applyLocked(e Event, why Cause) {
	var effects []Effect
	wasOwed := v.state.Phase == Owed
	v.state, effects = v.state.Next(e)
	ends := slices.Contains(effects, Halt) || slices.Contains(effects, SendStop) || slices.Contains(effects, Tell)
	if ends && why.Reason != 0 {
		v.next.Cause = why
	}
	for _, effect := range effects {
		switch effect {
		case Halt:
			v.run.halt(why)
		case SendStop:
			v.sendStopLocked()
		case Save:
			v.set.tasks.Go(func() { _ = v.withDisk(context.Background(), v.flush) }) // a failure is an event
		case Play:
			v.playLocked()
		case Tell:
			v.tellLocked()
		case Retry:
			v.retryLocked()
		case WatchLink:
			v.watchLinkLocked()
		}
	}
	if wasOwed && !v.owesLocked() {
		v.settleLocked(why)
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

// awaitLocked lets go of mu until holds is true or ctx ends.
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

// awaitStopLocked waits for the answer to a stop that is on its way. The link bounds that.
func (v *Supervisor) awaitStopLocked() {
	_ = v.awaitLocked(context.Background(), func() bool { return v.state.Phase != Stopping })
}

// Attach gives the supervisor a new link, and returns once a stop that is owed has been tried on it. That is the
// first thing that a link carries. Detach must follow, before the link is closed.
func (v *Supervisor) Attach(ctx context.Context, l *link.Link) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.useLinkLocked(l)
	if !v.owesLocked() {
		v.mu.Unlock()
		_ = v.refresh(ctx) // whatever would change the device reads the journal again, and fails then
		v.mu.Lock()
	}
	v.awaitStopLocked()
}

func (v *Supervisor) useLinkLocked(l *link.Link) {
	v.link, v.frames = l, nil
	v.applyLocked(Event{Kind: LinkUp}, Cause{})
}

// Detach stops the program on a link that is about to be closed, since many devices hold their level when it ends.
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
		v.applyLocked(Event{Kind: LinkClosed}, Cause{Reason: Disconnecting})
		return
	}
	if v.state.Phase == Running || v.state.Phase == Unacknowledged {
		v.next.Problem = lost
	}
	v.applyLocked(Event{Kind: LinkLost}, Cause{LinkFailed, lost})
}

func (v *Supervisor) watchLinkLocked() {
	revision := v.state.Revision
	v.set.tasks.Go(func() {
		doubt, cancel := context.WithTimeout(context.Background(), doubtLasts)
		defer cancel()
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.awaitLocked(doubt, func() bool { return v.state.Phase != Unacknowledged || v.state.Revision != revision }) != nil {
			v.applyLocked(Event{Kind: LinkHeld, Revision: revision}, Cause{})
		}
	})
}

// Running is the program that this process runs on the device or is still stopping, or nil.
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

// CheckFree refuses a request that could get in front of the stop of something that moves or heats, whichever process
// runs that.
func (v *Supervisor) CheckFree() error {
	if status := v.Status(); status.Guarded && (status.Phase == Running || status.Phase == Elsewhere) {
		return link.Reserved()
	}
	return nil
}

// LastStop is nil until something that this process knew to be on has been stopped, or has failed to be.
func (v *Supervisor) LastStop() *Report {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.last
}
