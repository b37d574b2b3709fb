// Package datadirs keeps a list of the data directories that a user's processes have used, so that Stop reaches all
// of the user's devices and not only those of one directory. Where the list is kept depends on the home folder alone:
// no flag, variable or config file moves it.
package datadirs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Dir is a data directory.
type Dir struct {
	Path string
	// InUse says that a living process has it open.
	InUse bool
	// file is the list's file for this directory.
	file string
}

// Forget takes the directory off the list, until a process next uses it.
func (d Dir) Forget() error { return files.Error(d.file, os.Remove(d.file)) }

// Entry is this process's entry in the list. The list is a folder with two files for each data directory. One holds
// the directory's path. The other is kept locked by every process that uses the directory.
type Entry struct {
	list, own string
	lock      *flock.Flock
	// Err is why other processes cannot find this one.
	Err error
}

const pathSuffix, lockSuffix = ".path", ".lock"

// Register adds a directory to the list, where it stays, and marks it as in use for as long as the Entry is kept.
func Register(dataDir string) (e *Entry) {
	home, err := homeFolder()
	e = &Entry{
		list: filepath.Join(home, ".local", "state", "gattkeeper", "data-dirs"),
		own:  files.Anywhere().Abs(dataDir),
		Err:  files.Error("the home folder", err),
	}
	if err != nil {
		return e
	}
	name := filepath.Join(e.list, fmt.Sprintf("%.12x", sha256.Sum256([]byte(e.own))))
	e.lock = flock.New(name + lockSuffix)
	e.Err = files.Error(e.list, files.MakePrivateDir(e.list))
	if e.Err != nil {
		return e
	}
	_ = e.lock.RLock() // without the lock, the directory is still listed
	if files.MayExist(name + pathSuffix) {
		return e
	}
	e.Err = files.Anywhere().Write(name+pathSuffix, []byte(e.own))
	return e
}

// homeFolder falls back on the user's account, because a program such as an MCP client may start this one without
// the environment variable.
func homeFolder() (string, error) {
	if home, err := os.UserHomeDir(); err == nil {
		return home, nil
	}
	account, err := user.Current()
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

// Others lists the directories other than this process's own, and forgets those that have been deleted. If it
// returns an error, the list may be incomplete.
func (e *Entry) Others() (others []Dir, err error) {
	if e.lock == nil {
		return nil, e.Err
	}
	entries, err := os.ReadDir(e.list)
	err = cmp.Or(e.Err, files.Error(e.list, err))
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

// read reads one of the list's files. The Path is empty if the directory is gone.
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
	dir := Dir{Path: string(content), InUse: !free && err == nil, file: path}
	if free && !files.MayExist(dir.Path) {
		_ = dir.Forget() // if the file stays, it is skipped again next time
		return Dir{}, nil
	}
	return dir, nil
}

func isSame(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}
