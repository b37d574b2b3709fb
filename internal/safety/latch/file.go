package latch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// File is the latch of one machine, in three files:
//
//	presses  gains a byte at each press. Its length is the stop generation.
//	armed    has the length of the generation that was last lifted. So the latch is on while presses is longer.
//	stopped  is empty, and the latch is on while it exists. Even a full disk has room for it.
type File struct {
	presses, armed, stopped string
	// pressing counts the presses that are being written to the disk, and unsaved those that could not be written.
	pressing, unsaved atomic.Int64
	// lastSeen is the length that presses was last seen to have. It should never shrink.
	lastSeen atomic.Int64
}

// NewFile returns the latch in dir, without touching the disk.
func NewFile(dir string) *File {
	return &File{
		presses: filepath.Join(dir, "presses"),
		armed:   filepath.Join(dir, "armed"),
		stopped: filepath.Join(dir, "stopped"),
	}
}

// Local implements Latch.
func (f *File) Local() (State, error) {
	// Memory is read before the disk, so that a press which is moving from one to the other is seen in at least one.
	pressing, unsaved := f.pressing.Load(), f.unsaved.Load()
	presses, on, err := f.read()
	return State{On: on || pressing+unsaved > 0, Generation: presses + unsaved}, err
}

func (f *File) read() (presses int64, on bool, err error) {
	lastSeen := f.lastSeen.Load()
	armed, armedErr := files.Length(f.armed)
	presses, err = files.Length(f.presses)
	if err = cmp.Or(err, armedErr); err != nil {
		return 0, true, err
	}
	swapped := f.lastSeen.CompareAndSwap(lastSeen, presses)
	if swapped && presses < lastSeen {
		// The files were deleted, or restored from an older copy. That must not lift the latch, so it is pressed.
		_, err = f.save()
		return presses, true, err
	}
	return presses, presses > armed || files.MayExist(f.stopped), nil
}

// State implements Latch.
func (f *File) State(context.Context) (State, error) { return f.Local() }

// Press implements Latch.
func (f *File) Press(first func()) (wasOn bool, err error) {
	f.pressing.Add(1)
	defer f.pressing.Add(-1)
	defer func() { wasOn, err = f.save() }() // even if first panics
	first()
	return // the deferred save sets both results
}

func (f *File) save() (wasOn bool, err error) {
	wasOn = files.MayExist(f.stopped)
	countErr := files.Append(f.presses, ".")
	markErr := files.Change(f.stopped, os.O_SYNC, (*os.File).Sync)
	if countErr != nil && markErr != nil {
		f.unsaved.Add(1)
		return wasOn, markErr
	}
	// The folder is synced, or a power cut could lose the latch. Windows cannot sync a folder, and relies on O_SYNC.
	if dir, err := os.Open(filepath.Dir(f.stopped)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return wasOn, nil
}

// Share implements Latch.
func (*File) Share(context.Context) error { return nil }

// Arm implements Latch. A press that comes while Arm is working makes presses longer than armed, so it is not lifted.
func (f *File) Arm(_ context.Context, seen int64) error {
	pressing, unsaved := f.pressing.Load(), f.unsaved.Load()
	presses, on, err := f.read()
	if err != nil {
		return err
	}
	if pressing > 0 || presses+unsaved != seen {
		return ErrPressedSince
	}
	if on {
		if err := files.Change(f.armed, 0, func(file *os.File) error { return file.Truncate(presses) }); err != nil {
			return err
		}
		if err := os.Remove(f.stopped); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return files.Error(f.stopped, err)
		}
	}
	f.unsaved.CompareAndSwap(unsaved, 0)
	return nil
}
