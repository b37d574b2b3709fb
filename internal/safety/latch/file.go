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
//	presses  gains a byte at each press. Its length is the generation.
//	armed    is as long as the generation that was last lifted. So the latch is on while presses is longer.
//	stopped  is empty, and turns the latch on by being there. A full disk still has room for it.
type File struct {
	presses, armed, stopped string
	// pressing counts the presses that are on their way to the disk, and unsaved those that failed to get there.
	pressing, unsaved atomic.Int64
	// highest is the longest that presses has been seen to be.
	highest atomic.Int64
}

// NewFile touches nothing yet.
func NewFile(dir string) *File {
	return &File{presses: filepath.Join(dir, "presses"), armed: filepath.Join(dir, "armed"), stopped: filepath.Join(dir, "stopped")}
}

// Local implements Latch.
func (f *File) Local() (State, error) {
	// In this order, a press that moves from memory to the disk is seen in one or the other.
	pressing, unsaved := f.pressing.Load(), f.unsaved.Load()
	presses, on, err := f.read()
	return State{On: on || pressing+unsaved > 0, Generation: presses + unsaved}, err
}

func (f *File) read() (presses int64, on bool, err error) {
	highest := f.highest.Load()
	armed, armedErr := files.Length(f.armed)
	presses, err = files.Length(f.presses)
	if err = cmp.Or(err, armedErr); err != nil {
		return 0, true, err
	}
	if f.highest.CompareAndSwap(highest, presses) && presses < highest {
		// The files were deleted or restored, which must not pass for arming.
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
	return false, nil
}

func (f *File) save() (wasOn bool, err error) {
	wasOn = files.MayExist(f.stopped)
	countErr := files.Append(f.presses, ".")
	markErr := files.Change(f.stopped, os.O_SYNC, (*os.File).Sync)
	if countErr != nil && markErr != nil {
		f.unsaved.Add(1)
		return wasOn, markErr
	}
	// Without this a power cut could lose the latch. Windows cannot do it, and has O_SYNC for that.
	if dir, err := os.Open(filepath.Dir(f.stopped)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return wasOn, nil
}

// Share implements Latch.
func (*File) Share(context.Context) error { return nil }

// Arm implements Latch. A press that comes while it works makes presses longer than armed, and so stays on.
func (f *File) Arm(_ context.Context, seen int64) error {
	pressing, unsaved := f.pressing.Load(), f.unsaved.Load()
	presses, on, err := f.read()
	if err != nil {
		return err
	} else if pressing > 0 || presses+unsaved != seen {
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
