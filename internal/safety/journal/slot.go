package journal

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Slot is one process's handle on one device's part of the journal: its record, its usage and its lock. The lock is
// the right to run programs on the device, and is released if the process dies. Any method that changes one of the
// three must be called within Use.
type Slot struct {
	j      *Journal
	device string
	turn   chan struct{}
	lock   atomic.Pointer[lock]

	// saved is the token of the record that this slot last wrote.
	saved string
	// usage is nil unless a program of this process is adding to it.
	usage *Usage
}

type lock struct {
	*flock.Flock
	// identity identifies the file that was locked, so that Check can tell if it has been replaced.
	identity fs.FileInfo
}

// Why Claim may be refused.
var (
	ErrLocked     = errors.New("another process has the device")
	ErrOtherRoute = errors.New("this process has the device under another id")
)

// Slot returns a slot for the device, without touching the disk. A process should have one for each device.
func (j *Journal) Slot(device string) *Slot {
	return &Slot{j: j, device: device, turn: make(chan struct{}, 1)}
}

// Use waits until no other call of Use is running, and then runs work. It gives up if ctx ends first.
func (s *Slot) Use(ctx context.Context, work func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Claim takes the lock, unless this slot has it.
func (s *Slot) Claim() error {
	if s.Held() {
		return nil
	}
	if _, taken := s.j.lockedDevices.LoadOrStore(physicalID(s.device), true); taken {
		return ErrOtherRoute
	}
	err := s.j.makeDir()
	if err == nil {
		err = s.acquire()
	}
	if err != nil {
		s.j.lockedDevices.Delete(physicalID(s.device))
	}
	return err
}

// takeLock locks a file, or returns ErrLocked.
func takeLock(path string) (*flock.Flock, error) {
	// isLocked also takes the lock for a moment, to test it. So one failure does not mean that it is in use.
	const attempts, pause = 3, 5 * time.Millisecond
	file := flock.New(path)
	got, err := file.TryLock()
	for made := 1; !got && err == nil && made < attempts; made++ {
		time.Sleep(pause)
		got, err = file.TryLock()
	}
	if !got {
		return nil, cmp.Or(files.Error(path, err), ErrLocked)
	}
	return file, nil
}

func (s *Slot) acquire() error {
	file, err := takeLock(s.j.path(s.device, lockSuffix))
	if err != nil {
		return err
	}
	identity, err := file.Stat()
	if err != nil {
		return files.Error(file.Path(), errors.Join(err, file.Close()))
	}
	s.lock.Store(&lock{file, identity})
	return nil
}

// Release gives the lock up, if this slot has it.
func (s *Slot) Release() {
	if held := s.lock.Load(); held != nil {
		_ = held.Close() // closing cannot fail to unlock
		s.lock.Store(nil)
		s.j.lockedDevices.Delete(physicalID(s.device))
		s.usage = nil
	}
}

// Held reports whether this slot has the lock.
func (s *Slot) Held() bool { return s.lock.Load() != nil }

// Elsewhere reports whether another living process is known to hold the lock.
func (s *Slot) Elsewhere() bool { return !s.Held() && s.j.locked(s.device) }

const lockSuffix = ".lock"

func (j *Journal) locked(device string) bool { return isLocked(j.path(device, lockSuffix)) }

func isLocked(path string) bool {
	if !files.MayExist(path) {
		return false
	}
	probe := flock.New(path)
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// Check is for the holder of the lock. It returns an error if another process might no longer find the record, or
// might be unable to ask for a stop.
func (s *Slot) Check() error {
	current, err := os.Stat(s.j.path(s.device, lockSuffix))
	if held := s.lock.Load(); err == nil && (held == nil || !os.SameFile(current, held.identity)) {
		err = errors.New("it has been replaced")
	}
	if err == nil {
		_, err = os.Stat(s.j.path(s.device, recordSuffix))
	}
	if err == nil {
		err = files.CheckWritable(s.j.Dir)
	}
	return files.Error(s.j.Dir, err)
}

// Find returns nil only if the device is known to have no record.
func (s *Slot) Find() *Record { return s.j.find(s.device) }

// Save writes or replaces the record. Other machines learn of it at the next Share.
func (s *Slot) Save(r Record) error {
	after := s.j.noteChange(s.device)
	defer after()
	s.saved = r.Token
	return s.j.save(r)
}

// SaveOwed saves the record of an owed stop. It writes nothing if the journal already has that record, or has proof
// that the stop is no longer owed, because a write would tell other machines that the stop is owed again.
func (s *Slot) SaveOwed(r Record) error {
	current := s.Find()
	if current == nil && s.j.ProofOf(r) != NoProof {
		return nil
	}
	if current != nil && current.Token == r.Token && current.State == Owed {
		return nil
	}
	return s.Save(r)
}

// SaveBeforeFrames is Save for a record whose frames are about to be sent. For a bridge's device, the first save of
// a token also waits for the database, so that the record outlives this machine. Later saves do not wait, because an
// output is already running and must not be held up.
func (s *Slot) SaveBeforeFrames(r Record) error {
	first := r.Token != s.saved
	if err := s.Save(r); err != nil || !first || r.Radio != ViaRelay {
		return err
	}
	return s.j.Share(context.Background())
}

// SaveRunning is SaveBeforeFrames for a program, which counts as running from now on.
func (s *Slot) SaveRunning(r Record, demand program.Demand) (err error) {
	if s.usage, err = s.used(); err != nil {
		return err
	}
	s.usage.Running.Set(demand.Guarded, time.Now())
	s.usage.Hazardous.Set(demand.Hazard, time.Now())
	s.usage.Deadline = r.Deadline
	if err := s.j.saveUsage(s.device, s.usage); err != nil {
		return err
	}
	return s.SaveBeforeFrames(r)
}

// SaveStopped records that r's stop was delivered. It ends the continuous running, leaves the Proof, and removes r.
// If the stop was unacknowledged, it keeps r in that state instead. It leaves another process's record alone, unless
// that has no frames or cannot be read.
func (s *Slot) SaveStopped(r Record, unacknowledged bool) error {
	current := s.Find()
	if current != nil && current.HasFrames() && current.Token != r.Token && current.Token != s.saved {
		return nil
	}
	s.usage = nil
	if current != nil || s.saved == r.Token {
		// If this fails, another process may send the stop again, and the running counts until its deadline.
		_ = s.j.noteStopped(r)
	}
	if unacknowledged {
		r.State = Unacknowledged
		r.Deadline = time.Now()
		return s.Save(r)
	}
	if current == nil {
		return nil
	}
	after := s.j.noteChange(s.device)
	defer after()
	return s.j.removeRecord(key(s.device) + recordSuffix)
}

// used returns how long the device has run so far.
func (s *Slot) used() (*Usage, error) {
	if s.usage != nil {
		return s.usage, nil
	}
	used, err := s.j.loadUsage(s.device)
	if err != nil {
		return nil, err
	}
	// Whoever delivers a stop ends the meters. If a meter is still running, that was not written, so it is taken to
	// have run until now or until its deadline, whichever is earlier.
	if now := time.Now(); now.Before(used.Deadline) {
		used.end(now)
	}
	used.end(used.Deadline)
	return used, nil
}

// Left returns how much longer the ceiling lets the device run with this demand.
func (s *Slot) Left(ceiling Ceiling, demand program.Demand) (time.Duration, error) {
	used, err := s.used()
	if err != nil {
		return 0, err
	}
	return ceiling.left(demand, used), nil
}

// Charge counts a command that moves or heats towards the limit on continuous running.
func (s *Slot) Charge(demand program.Demand) error {
	used, err := s.used()
	if err != nil {
		return err
	}
	used.Running.Charge(demand.Lasts(), time.Now())
	if demand.Hazard {
		used.Hazardous.Charge(demand.Lasts(), time.Now())
	}
	return s.j.saveUsage(s.device, used)
}
