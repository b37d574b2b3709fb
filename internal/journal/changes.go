package journal

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/files"
)

// Change is a kind of act of the owner's that other processes must notice before their
// next frame. Each is counted by the length of a file, which costs them one system call.
type Change string

// The changes that are counted.
const (
	Stops  Change = "stops.count"
	Grants Change = "grants.count"
)

// Note counts one more.
func (j Journal) Note(change Change) error {
	path := filepath.Join(j.Dir, string(change))
	if err := files.MakePrivateDir(j.Dir); err != nil {
		return files.Error(j.Dir, err)
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = file.WriteString(".")
		err = errors.Join(err, file.Close())
	}
	return files.Error(path, err)
}

// Count is how many there have been.
func (j Journal) Count(change Change) int64 {
	if info, err := os.Stat(filepath.Join(j.Dir, string(change))); err == nil {
		return info.Size()
	}
	return 0
}

// Modified changes when an entry or the latch does.
func (j Journal) Modified() (at time.Time) {
	if info, err := os.Stat(j.Dir); err == nil {
		at = info.ModTime()
	}
	return at
}

// Has reports whether the device has an entry, without reading it.
func (j Journal) Has(device string) bool { return mayExist(j.path(device, entrySuffix)) }
