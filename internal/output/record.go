package output

import (
	"cmp"
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/journal"
)

// Record is a device that may be running, as the journal keeps it.
type Record = journal.Record

// ViaRelay is the Radio of a Record whose device only a bridge can reach.
const ViaRelay = journal.ViaRelay

// RawWrite is the Outputs of a raw write's Record.
const RawWrite = "a raw write"

// savePatience is how long the answer to a stop waits for the journal to show it. The stop itself never does.
const savePatience = time.Second

// phaseOf reads what the journal says of a device. record is nil if it has none.
func phaseOf(record *Record, lockedElsewhere bool) Phase {
	switch {
	case lockedElsewhere:
		return Elsewhere
	case record == nil:
		return Idle
	case record.State == journal.Untimed:
		return Untimed
	case record.State == journal.Unacknowledged && time.Since(record.Deadline).Abs() < doubtLasts+time.Second:
		return Idle // the process that sent the stop is still watching the link
	}
	return Owed
}

// withDisk gives work the device's part of the journal, and afterwards lets go of a lock that is no longer needed.
func (v *Supervisor) withDisk(ctx context.Context, work func() error) error {
	select {
	case v.disk <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-v.disk }()
	defer v.releaseUnusedLock()
	return work()
}

func (v *Supervisor) releaseUnusedLock() {
	v.mu.Lock()
	lock := v.lock
	unused := lock != nil && v.run == nil && v.saveTried == v.state.Revision
	v.mu.Unlock()
	if unused {
		lock.Release()
		v.set.releaseRoute(v)
		v.mu.Lock()
		defer v.mu.Unlock()
		v.lock = nil
		v.wakeLocked()
	}
}

func (v *Supervisor) lockedElsewhere() bool {
	v.mu.Lock()
	ours := v.lock != nil
	v.mu.Unlock()
	return !ours && v.set.journal.Locked(v.device)
}

// awaitSaveLocked lets whoever is told of a stop find the journal as it should be, if the disk allows.
func (v *Supervisor) awaitSaveLocked() {
	ctx, cancel := context.WithTimeout(context.Background(), savePatience)
	defer cancel()
	revision := v.state.Revision
	_ = v.awaitLocked(ctx, func() bool { return v.saveTried >= revision && (v.lock == nil || v.run != nil) })
}

// flush makes the journal match the state. The caller holds disk.
func (v *Supervisor) flush() error {
	v.mu.Lock()
	state, record, usage, onDisk, running := v.state, v.record, v.usage, v.onDisk, v.run != nil
	v.mu.Unlock()
	if state.Saved == state.Revision {
		return nil
	}
	record.Guarded, record.State = state.Guarded, ""
	var failure Cause
	switch elsewhere := v.lockedElsewhere(); {
	case running:
		failure = v.saveRunning(record, usage, record.Token != onDisk)
	case state.Phase == Idle, state.Phase == Unacknowledged && elsewhere:
		failure.Err = v.saveStopped(record, onDisk, false)
	case state.Phase == Unacknowledged:
		failure.Err = v.saveStopped(record, onDisk, true)
	case state.Phase == Untimed && elsewhere:
		failure.Err = RunningElsewhere.err()
	case state.Phase == Untimed:
		record.State = journal.Untimed
		failure.Err = v.saveShared(record)
	case !elsewhere && !state.Blind: // otherwise the record that is there says that a stop is owed
		failure.Err = v.set.journal.Save(record)
	}
	v.set.afterChange()

	v.mu.Lock()
	defer v.mu.Unlock()
	v.saveTried = state.Revision
	if failure.Err != nil {
		failure.Reason = cmp.Or(failure.Reason, JournalFailed)
		v.applyLocked(Event{Kind: SaveFailed, Revision: state.Revision}, failure)
		return failure.Err
	}
	v.onDisk = record.Token
	if state.Phase == Idle {
		v.onDisk = ""
	}
	v.applyLocked(Event{Kind: Saved, Revision: state.Revision}, Cause{})
	return nil
}

// saveRunning puts the stop where it survives this process, and for a bridge's device, this machine.
func (v *Supervisor) saveRunning(record Record, usage journal.Usage, first bool) Cause {
	save := v.set.journal.Save // a later one has an output to attend to, and is shared in the background
	if first {
		save = v.saveShared
	}
	if err := cmp.Or(v.set.journal.SaveUsage(v.device, usage), save(record)); err != nil {
		return Cause{JournalFailed, err}
	}
	if v.set.Guardian == nil || record.Radio == ViaRelay {
		return Cause{}
	}
	v.watched = record.Token
	return Cause{GuardianFailed, v.set.Guardian.Watch(v.set.Dir, record)}
}

func (v *Supervisor) saveShared(record Record) error {
	if err := v.set.journal.Save(record); err != nil || record.Radio != ViaRelay {
		return err
	}
	return v.set.journal.Share(context.Background())
}

// saveStopped follows a stop that was delivered, or the owner's word. It leaves alone a record that is not the one
// which this supervisor knows.
func (v *Supervisor) saveStopped(record Record, onDisk string, inDoubt bool) error {
	v.releaseGuardian()
	j := v.set.journal
	current := j.Find(v.device)
	if current != nil && current.Unreadable == nil {
		if current.Token != record.Token && current.Token != onDisk {
			return nil
		}
		onDisk = current.Token
	}
	if current != nil || onDisk != "" {
		// Without it, another process may send the stop again, and the running counts until its deadline.
		_ = j.NoteStopped(v.device, onDisk)
	}
	if inDoubt {
		record.State, record.Deadline = journal.Unacknowledged, time.Now()
		return j.Save(record)
	}
	return j.Clear(v.device, onDisk)
}

func (v *Supervisor) releaseGuardian() {
	if v.watched != "" {
		v.set.Guardian.Release(v.watched)
		v.watched = ""
	}
}

// refresh learns what other processes have done.
func (v *Supervisor) refresh(ctx context.Context) error {
	return v.withDisk(ctx, func() error {
		err := v.flush()
		v.readJournal()
		return err
	})
}

// readJournal tells the state machine what the journal holds. The caller holds disk.
func (v *Supervisor) readJournal() {
	v.mu.Lock()
	before, known, onDisk := v.state, v.record, v.onDisk
	v.mu.Unlock()
	if before.Phase == Running || before.Phase == Stopping {
		return
	}
	elsewhere := v.lockedElsewhere()
	found := v.set.journal.Find(v.device)
	readable := found != nil && found.Unreadable == nil
	knowsStop := (before.Phase == Owed || before.Phase == Untimed) && !before.Blind
	e := Event{Kind: Found, Revision: before.Revision, Phase: phaseOf(found, elsewhere), Settled: !knowsStop}
	if knowsStop {
		replaced := readable && found.Token != known.Token && found.Token != onDisk && before.Saved == before.Revision
		e.Settled = replaced && e.Phase != Untimed || v.set.journal.WasStopped(known)
	}
	if e.Phase != Idle && found != nil {
		e.Guarded, e.HasFrames = found.Guarded, readable && (len(found.Stop) > 0 || !found.Guarded) || knowsStop
	}

	v.mu.Lock()
	unchanged := v.state == before && !v.isStaleLocked(found)
	if unchanged && found != nil && e.Phase != Idle && (e.Settled || readable && before.Phase == Untimed) {
		v.record, v.onDisk, v.frames = *found, found.Token, nil
		v.next.routine = false
	}
	if unchanged {
		v.applyLocked(e, Cause{})
	}
	stoppedByAnother := unchanged && before.Phase == Owed && !before.Blind && v.state.Phase == Idle
	if stoppedByAnother {
		v.next.Problem, v.next.Unacknowledged = nil, found != nil
		v.resolveLocked()
	}
	v.mu.Unlock()
	if unchanged && e.Settled {
		v.releaseGuardian()
	}
}

// isStaleLocked reports whether a record is one whose stop this supervisor has delivered, and has yet to remove.
func (v *Supervisor) isStaleLocked(found *Record) bool {
	stopped := v.state.Phase == Idle || v.state.Phase == Unacknowledged
	return stopped && v.state.Saved < v.state.Revision &&
		found != nil && found.Token != "" && (found.Token == v.record.Token || found.Token == v.onDisk)
}
