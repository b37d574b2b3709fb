// Package datadirs lists the data directories that a user's processes have used, so that Stop is for the user and not
// for a folder. The list depends on the home folder alone: no flag, variable or config file moves it.
package datadirs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/gattkeeper/gattkeeper/internal/files"
)

// Dir is a data directory.
type Dir struct {
	Path string
	// InUse says that a living process has it open.
	InUse bool
}

// Entry is this process's place in the list. The list has a file for each directory, which holds its path, and a
// second one, which every process that uses it keeps locked.
type Entry struct {
	list, own string
	lock      *flock.Flock
	// err is why other processes cannot find this one.
	err error
}

const pathSuffix, lockSuffix = ".path", ".lock"

// Register adds a directory to the list, for good, and marks it as in use for as long as the Entry is kept. isNew says that it was not
// there before. A failure shows in Others.
func Register(dataDir string) (e *Entry, isNew bool) {
	home, err := os.UserHomeDir()
	e = &Entry{list: filepath.Join(home, ".local", "state", "gattkeeper", "data-dirs"), own: files.Anywhere().Abs(dataDir)}
	if e.err = files.Error("the home folder", err); err != nil {
		return e, false
	}
	name := filepath.Join(e.list, fmt.Sprintf("%.12x", sha256.Sum256([]byte(e.own))))
	e.lock = flock.New(name + lockSuffix)
	if e.err = files.Error(e.list, files.MakePrivateDir(e.list)); e.err != nil {
		return e, false
	}
	_ = e.lock.RLock() // without it the directory is still listed
	if files.MayExist(name + pathSuffix) {
		return e, false
	}
	e.err = files.Anywhere().Write(name+pathSuffix, []byte(e.own))
	return e, e.err == nil
}

// Others lists the directories besides this process's own, and forgets those that have been deleted. With an error,
// there may be more.
func (e *Entry) Others() (others []Dir, err error) {
	if e.lock == nil {
		return nil, e.err
	}
	entries, err := os.ReadDir(e.list)
	err = cmp.Or(e.err, files.Error(e.list, err))
	for _, entry := range entries {
		path := filepath.Join(e.list, entry.Name())
		if filepath.Ext(path) != pathSuffix {
			continue
		}
		dir, failure := read(path)
		err = cmp.Or(err, failure)
		isListed := func(other Dir) bool { return isSame(other.Path, dir.Path) }
		if dir.Path != "" && !isSame(dir.Path, e.own) && !slices.ContainsFunc(others, isListed) {
			others = append(others, dir)
		}
	}
	return others, err
}

// read returns no Path for a directory that is gone.
func read(path string) (Dir, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Dir{}, nil
	} else if err != nil {
		return Dir{}, files.Error(path, err)
	}
	probe := flock.New(path[:len(path)-len(pathSuffix)] + lockSuffix)
	defer probe.Close()
	free, err := probe.TryLock()
	dir := Dir{Path: string(content), InUse: !free && err == nil}
	if free && !files.MayExist(dir.Path) {
		_ = os.Remove(path) // if it stays, it is passed over again
		return Dir{}, nil
	}
	return dir, nil
}

func isSame(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}
