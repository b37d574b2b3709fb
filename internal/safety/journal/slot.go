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

// Slot is one device's part of the journal, as one process uses it: its record, its usage, and its lock, which is the
// right to run programs on it and ends with the process. Whatever changes those must be called within Use.
type Slot struct {
	j      *Journal
	device string
	turn   chan struct{}
	lock   atomic.Pointer[lock]

	// saved is the token that was last written from here.
	saved string
	// usage is nil unless a program of this process is adding to it.
	usage *Usage
}

type lock struct {
	*flock.Flock
	// identity is the file as it was when it was locked.
	identity fs.FileInfo
}

// Why Claim may be refused.
var (
	ErrLocked     = errors.New("another process has the device")
	ErrOtherRoute = errors.New("this process has the device under another id")
)

// Slot touches nothing yet. A process needs one for each device.
func (j *Journal) Slot(device string) *Slot {
	return &Slot{j: j, device: device, turn: make(chan struct{}, 1)}
}

// Use runs work when no other is running, unless ctx ends first.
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
	if _, taken := s.j.routes.LoadOrStore(physical(s.device), true); taken {
		return ErrOtherRoute
	}
	err := s.j.makeDir()
	if err == nil {
		err = s.acquire()
	}
	if err != nil {
		s.j.routes.Delete(physical(s.device))
	}
	return err
}

func (s *Slot) acquire() error {
	// locked holds the file for a moment too, so one refusal proves nothing.
	const attempts, pause = 3, 5 * time.Millisecond
	file := flock.New(s.j.path(s.device, lockSuffix))
	got, err := file.TryLock()
	for made := 1; !got && err == nil && made < attempts; made++ {
		time.Sleep(pause)
		got, err = file.TryLock()
	}
	if !got {
		return cmp.Or(files.Error(file.Path(), err), ErrLocked)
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
		s.j.routes.Delete(physical(s.device))
		s.usage = nil
	}
}

// Held reports whether this slot has the lock.
func (s *Slot) Held() bool { return s.lock.Load() != nil }

// Elsewhere reports whether another living process is known to have it.
func (s *Slot) Elsewhere() bool { return !s.Held() && s.j.locked(s.device) }

const lockSuffix = ".lock"

func (j *Journal) locked(device string) bool {
	path := j.path(device, lockSuffix)
	if !files.MayExist(path) {
		return false
	}
	probe := flock.New(path)
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// Check is for the holder of the lock. It says why another process might no longer find its record, or be able to
// ask it to stop.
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
	defer s.j.noteChange(s.device)()
	s.saved = r.Token
	return s.j.save(r)
}

// SaveOwed is Save, unless the journal already says as much, or knows that the stop is no longer owed. Writing it
// again would tell other machines so too.
func (s *Slot) SaveOwed(r Record) error {
	current := s.Find()
	if current == nil && s.j.ProofOf(r) != NoProof || current != nil && current.Token == r.Token && current.State == Owed {
		return nil
	}
	return s.Save(r)
}

// SaveBeforeFrames also waits, for the first record of a bridge's device, until that would outlive this machine. A
// later one has an output to attend to.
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

// SaveStopped follows the stop of r. It ends the running, leaves the proof, and removes r or, if inDoubt, marks it as
// Unacknowledged. Another process's record is left alone, unless it has no frames or cannot be read.
func (s *Slot) SaveStopped(r Record, inDoubt bool) error {
	current := s.Find()
	if current != nil && current.HasFrames() && current.Token != r.Token && current.Token != s.saved {
		return nil
	}
	s.usage = nil
	if current != nil || s.saved == r.Token {
		// Without it, another process may send the stop again, and the running counts until its deadline.
		_ = s.j.noteStopped(r)
	}
	if inDoubt {
		r.State, r.Deadline = Unacknowledged, time.Now()
		return s.Save(r)
	} else if current == nil {
		return nil
	}
	defer s.j.noteChange(s.device)()
	return s.j.removeRecord(key(s.device) + recordSuffix)
}

// used is what the device has run so far.
func (s *Slot) used() (*Usage, error) {
	if s.usage != nil {
		return s.usage, nil
	}
	used, err := s.j.loadUsage(s.device)
	if err != nil {
		return nil, err
	}
	// Whoever delivers a stop ends the meters. If that could not be written, they ran until their deadline.
	if now := time.Now(); now.Before(used.Deadline) {
		used.end(now)
	}
	used.end(used.Deadline)
	return used, nil
}

// Left is how much longer a demand may run under a ceiling.
func (s *Slot) Left(ceiling Ceiling, demand program.Demand) (time.Duration, error) {
	used, err := s.used()
	if err != nil {
		return 0, err
	}
	return ceiling.left(demand, used), nil
}

// Charge counts a command that moves or heats.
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
