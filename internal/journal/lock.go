package journal

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/gattkeeper/gattkeeper/internal/files"
)

const lockSuffix = ".lock"

// Lock is the right to run programs on one device. It ends with its process.
type Lock struct {
	file *flock.Flock
	// identity is the file as it was when it was locked.
	identity    fs.FileInfo
	dir, record string
}

// Acquire returns nil if another process has the device.
func (j *Journal) Acquire(device string) (*Lock, error) {
	// Locked holds the file for a moment too, so one refusal proves nothing.
	const attempts, pause = 3, 5 * time.Millisecond
	if err := j.makeDir(); err != nil {
		return nil, err
	}
	file := flock.New(j.path(device, lockSuffix))
	locked, err := file.TryLock()
	for made := 1; !locked && err == nil && made < attempts; made++ {
		time.Sleep(pause)
		locked, err = file.TryLock()
	}
	if !locked {
		return nil, files.Error(file.Path(), err)
	}
	identity, err := file.Stat()
	if err != nil {
		return nil, files.Error(file.Path(), errors.Join(err, file.Close()))
	}
	return &Lock{file, identity, j.Dir, j.path(device, recordSuffix)}, nil
}

// Release gives the device up.
func (l *Lock) Release() {
	_ = l.file.Close() // closing cannot fail to unlock
}

// Check says why another process might no longer find the holder's record, or be able to ask it to stop.
func (l *Lock) Check() error {
	current, err := os.Stat(l.file.Path())
	if err == nil && !os.SameFile(current, l.identity) {
		err = errors.New("it has been replaced")
	}
	if err == nil {
		_, err = os.Stat(l.record)
	}
	if err == nil {
		err = files.CheckWritable(l.dir)
	}
	return files.Error(l.dir, err)
}

// Locked reports whether a living process is known to hold the device's Lock.
func (j *Journal) Locked(device string) bool {
	path := j.path(device, lockSuffix)
	if !files.MayExist(path) {
		return false
	}
	probe := flock.New(path)
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}
