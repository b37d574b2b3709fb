// Package journal is what the processes that share a data directory know of each other's
// outputs: the owner's latch, and for each device that may be running, a lock and the
// frames that stop it. It is plain files, so that a stop needs no database, network or
// living process.
package journal

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/files"
	"github.com/gattkeeper/gattkeeper/internal/program"
)

// Journal is one owner's folder.
type Journal struct {
	Dir string `json:"dir"`
}

// Entry is a device that may be running. It is written before the first frame leaves,
// and removed only when a stop has been delivered.
type Entry struct {
	// Token tells one spell of running from the next.
	Token  string `json:"token"`
	Device string `json:"device"`
	Name   string `json:"name"`
	// Radio is the setting that reaches the device from any working directory.
	Radio    string    `json:"radio"`
	Deadline time.Time `json:"deadline"`
	// Stop works on a new link as well as on the one that is running.
	Stop []program.Frame `json:"stop"`
	// Guarded says that it moves or heats, so that the device takes no other request meanwhile.
	Guarded bool `json:"guarded"`

	// Credential is that of whoever began it.
	Credential string `json:"credential"`

	// These are for the owner to read.
	Outputs string `json:"outputs"`
	Actor   string `json:"actor"`
	Reason  string `json:"reason"`
}

const entrySuffix, lockSuffix, requestSuffix = ".json", ".lock", ".stop"

func (j Journal) path(device, suffix string) string {
	return filepath.Join(j.Dir, fmt.Sprintf("%.12x%s", sha256.Sum256([]byte(ble.CanonicalID(device))), suffix))
}

func (j Journal) latchPath() string { return filepath.Join(j.Dir, "stopped") }

func (j Journal) touch(path string) error {
	err := files.MakePrivateDir(j.Dir)
	if err == nil {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_SYNC, 0o600); err == nil {
			err = file.Close()
		}
	}
	return files.Error(path, err)
}

// mayExist is true unless the file is known to be absent.
func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Latch forbids all output until Arm, across restarts.
func (j Journal) Latch() error {
	if err := j.touch(j.latchPath()); err != nil {
		return err
	}
	// Without this a power cut could lose the latch. Windows cannot do it, and has O_SYNC for that.
	if dir, err := os.Open(j.Dir); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

// Latched is also true if it cannot be told.
func (j Journal) Latched() bool { return mayExist(j.latchPath()) }

// Arm lifts the latch.
func (j Journal) Arm() error {
	if err := os.Remove(j.latchPath()); !errors.Is(err, fs.ErrNotExist) {
		return files.Error(j.latchPath(), err)
	}
	return nil
}

// Lock is the right to run outputs on one device. It ends with its process.
type Lock struct {
	file *flock.Flock
}

// Acquire returns nil if another process, or another Lock, has the device.
func (j Journal) Acquire(device string) (lock *Lock, err error) {
	OutwaitProbes(func() bool {
		lock, err = j.TryAcquire(device)
		return lock == nil && err == nil
	})
	return lock, err
}

// TryAcquire is Acquire for a caller that must not sleep. Call it through OutwaitProbes.
func (j Journal) TryAcquire(device string) (*Lock, error) {
	if err := files.MakePrivateDir(j.Dir); err != nil {
		return nil, files.Error(j.Dir, err)
	}
	file := flock.New(j.path(device, lockSuffix))
	if locked, err := file.TryLock(); !locked {
		return nil, files.Error(file.Path(), err)
	}
	return &Lock{file}, nil
}

// OutwaitProbes repeats an attempt a few times while it finds the lock taken, since Locked holds the file for a moment too.
func OutwaitProbes(attempt func() (taken bool)) {
	const attempts, pause = 3, 5 * time.Millisecond
	for made := 1; attempt() && made < attempts; made++ {
		time.Sleep(pause)
	}
}

// Release gives the device up, and drops every request to stop it.
func (l *Lock) Release() {
	dir, name := filepath.Split(l.file.Path())
	neighbours, _ := os.ReadDir(dir) // a request that stays names a token that is never used again
	for _, file := range neighbours {
		if strings.HasPrefix(file.Name(), strings.TrimSuffix(name, lockSuffix)) && strings.HasSuffix(file.Name(), requestSuffix) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
	_ = l.file.Close() // closing cannot fail to unlock
}

// Locked reports whether a living process holds the device's Lock.
func (j Journal) Locked(device string) bool {
	path := j.path(device, lockSuffix)
	if !mayExist(path) {
		return false
	}
	probe := flock.New(path)
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// Record writes or replaces the device's entry. The caller holds its Lock.
func (j Journal) Record(e Entry) error {
	encoded, err := json.Marshal(e)
	if err = cmp.Or(err, files.Error(j.Dir, files.MakePrivateDir(j.Dir))); err != nil {
		return err
	}
	return files.Anywhere().Write(j.path(e.Device, entrySuffix), encoded)
}

// Find returns the device's entry, if it has one that can be read.
func (j Journal) Find(device string) (Entry, bool) {
	e, err := readEntry(j.path(device, entrySuffix))
	return e, err == nil
}

func readEntry(path string) (e Entry, err error) {
	encoded, err := robustio.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(encoded, &e)
	}
	return e, err
}

// Entries returns all that can be read, and an error for any that cannot.
func (j Journal) Entries() (entries []Entry, err error) {
	names, err := os.ReadDir(j.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	err = files.Error(j.Dir, err)
	for _, name := range names {
		if path := filepath.Join(j.Dir, name.Name()); strings.HasSuffix(path, entrySuffix) {
			if e, failure := readEntry(path); failure == nil {
				entries = append(entries, e)
			} else if !errors.Is(failure, fs.ErrNotExist) {
				err = files.Error(path, failure)
			}
		}
	}
	return entries, err
}

// Pending reports whether e, and not a later entry, still waits for its stop.
func (j Journal) Pending(e Entry) bool {
	current, found := j.Find(e.Device)
	return found && current.Token == e.Token
}

// Settle removes e, whose stop has been delivered.
func (j Journal) Settle(e Entry) {
	if j.Pending(e) {
		_ = robustio.RemoveAll(j.path(e.Device, entrySuffix)) // if it stays, the stop is only sent again
	}
}

func (j Journal) requestPath(e Entry) string { return j.path(e.Device, "."+e.Token+requestSuffix) }

// RequestStop asks the process that is running e to stop it.
func (j Journal) RequestStop(e Entry) error { return j.touch(j.requestPath(e)) }

// StopRequested is for that process to poll.
func (j Journal) StopRequested(e Entry) bool { return mayExist(j.requestPath(e)) }
