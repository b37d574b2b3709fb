package output

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/output/rules"
)

type (
	// Record is a device that may be running, as the journal keeps it.
	Record = journal.Record
	// Handshake is the part of a Record that lets a device's start-up be run again.
	Handshake = journal.Handshake
	// Ceiling is the limit on continuous running.
	Ceiling = journal.Ceiling
)

// ViaRelay is the Radio of a Record whose device only a bridge can reach.
const ViaRelay = journal.ViaRelay

// RawWrite is the value of Outputs in a raw write's Record.
const RawWrite = "a raw write"

// saveWait is how long the report of a stop waits for the journal to be updated. The stop itself never waits.
const saveWait = time.Second

// phaseOf returns the phase that the journal shows for a device. record is nil if the device has none.
func phaseOf(record *Record, lockedElsewhere bool) Phase {
	switch {
	case lockedElsewhere:
		return Elsewhere
	case record == nil:
		return Idle
	case record.IsUntimed():
		return Untimed
	case record.State == journal.Unacknowledged &&
		time.Since(record.Deadline).Abs() < longestSupervisionTimeout+time.Second:
		return Idle // the process that sent the stop is still watching the link
	}
	return Owed
}

// withSlot runs work with sole use of the device's journal slot. Afterwards it releases the device's lock, unless a
// program or an unsaved change still needs it.
func (v *Supervisor) withSlot(ctx context.Context, work func() error) error {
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

// awaitSaveLocked waits, for at most saveWait, until the journal has caught up with the state. So whoever is told of
// a stop finds the journal up to date, unless the disk is slow.
func (v *Supervisor) awaitSaveLocked() {
	ctx, cancel := context.WithTimeout(context.Background(), saveWait)
	defer cancel()
	revision := v.state.Revision
	_ = v.awaitLocked(ctx, func() bool { return v.saveTried >= revision && (v.run != nil || !v.slot.Held()) })
}

// writeJournal makes the journal match the state, and tells the state machine whether that worked. It must run
// within withSlot.
func (v *Supervisor) writeJournal() error {
	v.mu.Lock()
	state, record, run := v.state, v.record, v.run
	v.mu.Unlock()
	if state.Saved == state.Revision {
		return nil
	}
	record.Guarded = state.Guarded
	record.State = journal.Owed
	failure := v.save(state, record, run)
	e := rules.Event{Kind: rules.Saved, Revision: state.Revision}
	if failure.Err != nil {
		e.Kind = rules.SaveFailed
	}
	v.set.Changed()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.saveTried = state.Revision
	v.applyLocked(e, failure)
	return failure.Err
}

// save writes or removes the device's record, as the state requires. It has failed only if the Cause has an Err.
func (v *Supervisor) save(state rules.State, record Record, run *Run) Cause {
	var err error
	switch elsewhere := v.slot.Elsewhere(); {
	case run != nil:
		err = v.slot.SaveRunning(record, run.Demand)
		if err == nil && v.isGuardianNeeded(record) {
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
		err = explain(rules.RunningElsewhere)
	case state.Phase == Untimed:
		record.State = journal.Untimed
		err = v.slot.SaveBeforeFrames(record)
	case !elsewhere && !state.Blind: // otherwise the existing record already shows that a stop is owed
		err = v.slot.SaveOwed(record)
	}
	return Cause{JournalFailed, err}
}

// isGuardianNeeded is false for a device behind a bridge, because the bridge ends the program when its lease lapses.
func (v *Supervisor) isGuardianNeeded(record Record) bool {
	return v.set.Guardian != nil && record.Radio != ViaRelay
}

func (v *Supervisor) releaseGuardian() {
	if v.watched != "" {
		v.set.Guardian.Release(v.watched)
		v.watched = ""
	}
}

// findRecord returns the journal's record of the device, or nil. It ignores a record whose stop this process has
// delivered, and which is only waiting to be removed.
func (v *Supervisor) findRecord() *Record {
	v.mu.Lock()
	state, token := v.state, v.record.Token
	v.mu.Unlock()
	found := v.slot.Find()
	isStopped := state.Phase == Idle || state.Phase == Unacknowledged
	isOurs := found != nil && found.Unreadable == nil && found.Token == token
	if isOurs && isStopped && state.Saved < state.Revision {
		return nil
	}
	return found
}

// refresh learns from the journal what other processes have done. If it finds a stop owed, this process retries it.
func (v *Supervisor) refresh(ctx context.Context) error {
	return v.withSlot(ctx, func() error {
		err := v.writeJournal()
		v.readJournal()
		return err
	})
}

// readJournal tells the state machine what the journal holds. It must run within withSlot.
func (v *Supervisor) readJournal() {
	v.mu.Lock()
	before, known := v.state, v.record
	v.mu.Unlock()
	if before.Phase == Running || before.Phase == Stopping {
		return
	}
	elsewhere := v.slot.Elsewhere()
	found := v.findRecord()
	e := rules.Event{Kind: rules.Found, Revision: before.Revision, Phase: phaseOf(found, elsewhere), Settled: true}
	isReadable := found != nil && found.Unreadable == nil
	proof := journal.NoProof
	needsProof := before.Phase == Untimed || (before.Phase == Owed && !before.Blind)
	if needsProof {
		// A newer program's record counts as proof, because no process starts a program before it has sent the stop
		// that it found owed.
		isNewer := isReadable && found.Token != known.Token && before.Saved == before.Revision
		startedAgain := isNewer && e.Phase != Untimed
		proof = v.set.journal.ProofOf(known)
		e.Settled = startedAgain || proof != journal.NoProof
	}
	if e.Phase != Idle && found != nil {
		// If the record has become unreadable, the stop frames that this process already has still work.
		keepsOwnFrames := !isReadable && !e.Settled && !before.Blind
		e.Guarded = found.Guarded
		e.HasFrames = found.HasFrames() || keepsOwnFrames
	}
	applied := v.applyFound(before, e, found, proof)
	if applied && e.Settled {
		v.releaseGuardian()
	}
}

// applyFound applies what readJournal found, unless the state has changed since the journal was read.
func (v *Supervisor) applyFound(before rules.State, e rules.Event, found *Record, proof journal.Proof) (applied bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.state != before {
		return false
	}
	if found != nil && e.Phase != Idle && (e.Settled || before.Phase == Untimed && found.Unreadable == nil) {
		if found.Token != v.record.Token {
			v.frames = nil
		}
		v.record = *found
		v.nextStop.precautionary = false
	}
	var why Cause
	if before.Phase == Owed && e.Phase == Idle && proof == journal.Delivered {
		why.Reason = RequestedElsewhere
		v.nextStop.Unacknowledged = found != nil
	}
	v.applyLocked(e, why)
	return true
}

// Status says whether a device is running, or may be. Its Phase is Running, Elsewhere, Untimed, Owed or Idle.
type Status struct {
	Record
	Phase Phase
}

// Status combines what this process knows of the device with what the journal shows. It changes nothing.
func (v *Supervisor) Status() Status {
	elsewhere := v.slot.Elsewhere()
	found := v.findRecord()
	v.mu.Lock()
	known := Status{v.record, v.state.Phase}
	isRunning := v.run != nil
	known.Guarded = v.state.Guarded
	owesKnownStop := v.owesLocked() && !v.nextStop.precautionary && !v.state.Blind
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
