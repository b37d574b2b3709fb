package output

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
)

type (
	// Record is a device that may be running, as the journal keeps it.
	Record = journal.Record
	// Ceiling is the limit on continuous running.
	Ceiling = journal.Ceiling
)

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
	case record.IsUntimed():
		return Untimed
	case record.State == journal.Unacknowledged && time.Since(record.Deadline).Abs() < doubtLasts+time.Second:
		return Idle // the process that sent the stop is still watching the link
	}
	return Owed
}

// withDisk gives work the device's slot, and afterwards lets go of a lock that is no longer needed.
func (v *Supervisor) withDisk(ctx context.Context, work func() error) error {
	return v.slot.Use(ctx, func() error {
		err := work()
		v.mu.Lock()
		needed := v.run != nil || v.saveTried < v.state.Revision
		v.mu.Unlock()
		if !needed && v.slot.Held() {
			v.slot.Release()
			v.mu.Lock()
			v.wakeLocked()
			v.mu.Unlock()
		}
		return err
	})
}

// awaitSaveLocked lets whoever is told of a stop find the journal as it should be, if the disk allows.
func (v *Supervisor) awaitSaveLocked() {
	ctx, cancel := context.WithTimeout(context.Background(), savePatience)
	defer cancel()
	revision := v.state.Revision
	_ = v.awaitLocked(ctx, func() bool { return v.saveTried >= revision && (v.run != nil || !v.slot.Held()) })
}

// flush makes the journal match the state, and tells the state machine how that went. It runs within withDisk.
func (v *Supervisor) flush() error {
	v.mu.Lock()
	state, record, run := v.state, v.record, v.run
	v.mu.Unlock()
	if state.Saved == state.Revision {
		return nil
	}
	record.Guarded, record.State = state.Guarded, journal.Owed
	e, failure := Event{Kind: Saved, Revision: state.Revision}, v.save(state, record, run)
	if failure.Err != nil {
		e.Kind = SaveFailed
	}
	v.set.Changed()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.saveTried = state.Revision
	v.applyLocked(e, failure)
	return failure.Err
}

// save has failed only if what it returns has an Err.
func (v *Supervisor) save(state State, record Record, run *Run) Cause {
	var err error
	switch elsewhere := v.slot.Elsewhere(); {
	case run != nil:
		if err = v.slot.SaveRunning(record, run.Demand); err == nil && v.isGuardianNeeded(record) {
			if v.watched != record.Token {
				v.releaseGuardian()
			}
			v.watched = record.Token
			return Cause{GuardianFailed, v.set.Guardian.Watch(v.set.Dir, record)}
		}
	case state.Phase == Idle || state.Phase == Unacknowledged:
		v.releaseGuardian()
		err = v.slot.SaveStopped(record, state.Phase == Unacknowledged && !elsewhere)
	case state.Phase == Untimed && elsewhere:
		err = RunningElsewhere.err()
	case state.Phase == Untimed:
		record.State = journal.Untimed
		err = v.slot.SaveBeforeFrames(record)
	case !elsewhere && !state.Blind: // otherwise the record that is there says that a stop is owed
		err = v.slot.SaveOwed(record)
	}
	return Cause{JournalFailed, err}
}

// isGuardianNeeded is false for a bridge's device, whose program ends with its lease.
func (v *Supervisor) isGuardianNeeded(record Record) bool {
	return v.set.Guardian != nil && record.Radio != ViaRelay
}

func (v *Supervisor) releaseGuardian() {
	if v.watched != "" {
		v.set.Guardian.Release(v.watched)
		v.watched = ""
	}
}

// find is the journal's record, unless that is one whose stop was delivered here, and which has yet to be removed.
func (v *Supervisor) find() *Record {
	v.mu.Lock()
	state, token := v.state, v.record.Token
	v.mu.Unlock()
	found, isStopped := v.slot.Find(), state.Phase == Idle || state.Phase == Unacknowledged
	if found != nil && found.Unreadable == nil && found.Token == token && isStopped && state.Saved < state.Revision {
		return nil
	}
	return found
}

// refresh learns what other processes have done. A stop that it finds owed is retried from then on.
func (v *Supervisor) refresh(ctx context.Context) error {
	return v.withDisk(ctx, func() error {
		err := v.flush()
		v.readJournal()
		return err
	})
}

// readJournal tells the state machine what the journal holds. It runs within withDisk.
func (v *Supervisor) readJournal() {
	v.mu.Lock()
	before, known := v.state, v.record
	v.mu.Unlock()
	if before.Phase == Running || before.Phase == Stopping {
		return
	}
	elsewhere, found := v.slot.Elsewhere(), v.find()
	e := Event{Kind: Found, Revision: before.Revision, Phase: phaseOf(found, elsewhere), Settled: true}
	isReadable := found != nil && found.Unreadable == nil
	proof := journal.NoProof
	needsProof := before.Phase == Untimed || (before.Phase == Owed && !before.Blind)
	if needsProof {
		// No process starts a program before it has sent the stop that it found.
		startedAgain := isReadable && found.Token != known.Token && e.Phase != Untimed && before.Saved == before.Revision
		proof = v.set.journal.ProofOf(known)
		e.Settled = startedAgain || proof != journal.NoProof
	}
	if e.Phase != Idle && found != nil {
		// If the record has turned unreadable, the frames that this process already had will still do.
		keepsOwnFrames := !isReadable && !e.Settled && !before.Blind
		e.Guarded, e.HasFrames = found.Guarded, found.HasFrames() || keepsOwnFrames
	}
	if v.applyFound(before, e, found, proof) && e.Settled {
		v.releaseGuardian()
	}
}

// applyFound does nothing if the state has changed since the journal was read.
func (v *Supervisor) applyFound(before State, e Event, found *Record, proof journal.Proof) (applied bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.state != before {
		return false
	}
	if found != nil && e.Phase != Idle && (e.Settled || before.Phase == Untimed && found.Unreadable == nil) {
		v.record, v.frames, v.next.routine = *found, nil, false
	}
	var why Cause
	if before.Phase == Owed && e.Phase == Idle && proof == journal.Delivered {
		why.Reason, v.next.Unacknowledged = RequestedElsewhere, found != nil
	}
	v.applyLocked(e, why)
	return true
}

// Status is a device that is running, or may be. Its Phase is Running, Elsewhere, Untimed or Owed, or else Idle.
type Status struct {
	Record
	Phase Phase
}

// Status changes nothing.
func (v *Supervisor) Status() Status {
	elsewhere, found := v.slot.Elsewhere(), v.find()
	v.mu.Lock()
	known, isRunning := Status{v.record, v.state.Phase}, v.run != nil
	known.Guarded = v.state.Guarded
	owesKnownStop := v.owesLocked() && !v.next.routine && !v.state.Blind
	inDoubt := known.Phase == Untimed || owesKnownStop
	v.mu.Unlock()
	switch {
	case isRunning:
		return Status{known.Record, Running}
	case phaseOf(found, false) != Idle:
		return Status{*found, phaseOf(found, elsewhere)}
	case !inDoubt || v.set.journal.ProofOf(known.Record) != journal.NoProof:
		return Status{Phase: Idle}
	case known.Phase == Stopping:
		known.Phase = Owed
	}
	return known
}
