// Package files reads and writes files. It confines an agent's paths to one folder, while the owner's may lead
// anywhere. It also makes files private to the user, and replaces a file only when the new one is complete.
package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Folder is the part of the file system that a caller may use. Its zero value allows no file.
type Folder struct {
	system system
	// root is nil unless the folder is confined. base is then its absolute path, and names says which of its files are
	// allowed.
	root  *os.Root
	base  string
	names Names
}

// Names is a kind of file, known by how its name ends.
type Names struct {
	// What names the kind in a message, as in "a capture or a workflow".
	What string
	// Suffixes are in lower case. The empty one allows any name.
	Suffixes []string
}

// AnyName allows every regular file.
var AnyName = Names{Suffixes: []string{""}}

// system is the part of os.Root that is needed.
type system interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
	Rename(from, to string) error
	Remove(name string) error
}

// anywhere is the unconfined file system. It retries a rename, which Windows refuses while another process is reading
// the target.
type anywhere struct{}

func (anywhere) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }
func (anywhere) Rename(from, to string) error          { return robustio.Rename(from, to) }
func (anywhere) Remove(name string) error              { return os.Remove(name) }

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

// Anywhere returns the whole file system. Relative paths start from the working directory.
func Anywhere() Folder { return Folder{system: anywhere{}} }

// Confined returns the regular files below root that have such names. No path can leave root, whether by ".." or by a
// symbolic link. The caller must keep root open.
func Confined(root *os.Root, names Names) Folder {
	return Folder{system: root, root: root, base: Anywhere().Abs(root.Name()), names: names}
}

// For returns the same folder, with other names allowed in place of its own. The whole file system has no rule for
// names, so it stays as it is.
func (f Folder) For(names Names) Folder {
	f.names = names
	return f
}

// Abs returns a file's absolute path, which is how results name it.
func (f Folder) Abs(path string) string {
	if f.base != "" && !filepath.IsAbs(path) {
		return filepath.Join(f.base, path)
	}
	absolute, _ := filepath.Abs(path) // it fails only without a working directory
	return absolute
}

// resolve checks that path is allowed, and returns the name to pass to f.system.
func (f Folder) resolve(path string) (string, error) {
	refuse := func(problem, hint string) *ble.Error {
		return ble.Errorf(ble.GuardDenied, "%s %s", ble.Quote(path), problem).WithHint("%s", hint)
	}
	if f.system == nil {
		return "", refuse("cannot be reached: there is no evidence directory", "Ask the owner to set --evidence-dir.")
	}
	if f.base == "" {
		return path, nil
	}
	name, err := filepath.Rel(f.base, f.Abs(path))
	if err != nil || !filepath.IsLocal(name) {
		return "", refuse("is outside the evidence directory", "Use a path inside "+f.base+".").CausedBy(ErrOutside)
	}
	isItsSuffix := func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) }
	if !slices.ContainsFunc(f.names.Suffixes, isItsSuffix) {
		hint := "Use a name that ends in " + strings.Join(f.names.Suffixes, " or ") + "."
		return "", refuse("is not "+f.names.What, hint)
	}
	return name, nil
}

// Open opens a file to read.
func (f Folder) Open(path string) (*os.File, error) {
	name, err := f.resolve(path)
	if err != nil {
		return nil, err
	}
	// The owner may name a pipe, but an agent may not: its call would wait on the pipe for ever.
	if info, err := f.system.Stat(name); err == nil && (info.IsDir() || f.base != "" && !info.Mode().IsRegular()) {
		return nil, Error(path, ErrNotAFile)
	}
	file, err := f.system.OpenFile(name, os.O_RDONLY, 0)
	return file, Error(path, err)
}

// Causes that callers tell apart with errors.Is.
var (
	// ErrNotAFile is the cause when a path names a folder, a pipe or a device.
	ErrNotAFile = errors.New("it is not a regular file")
	// ErrOutside is the cause when a path is plainly outside a confined folder.
	ErrOutside = errors.New("it is outside the folder")
)

// Error explains a failure to use the file at path, and is nil if err is.
func Error(path string, err error) error {
	if err == nil {
		return nil
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return ble.Errorf(ble.ConfigError, "cannot use %s: %w", quotePath(path), err).With("path", path).
		WithHint("Check the path, that its folder exists, and that there is permission and room.")
}

// quotePath quotes a path. It shortens a long one from the start, because the end names the file.
func quotePath(path string) string {
	if cut := len(path) - ble.LongestQuote; cut > 0 {
		return "..." + ble.Quote(strings.ToValidUTF8(path[cut:], ""))
	}
	return ble.Quote(path)
}

// Draft is a private, temporary file that replaces its target only when it is complete.
type Draft struct {
	*os.File
	folder                  Folder
	path, target, temporary string
}

// Draft begins a file beside path. The caller must Discard it, even after Publish.
func (f Folder) Draft(path string) (*Draft, error) {
	target, err := f.resolve(path)
	if err != nil {
		return nil, err
	}
	if info, err := f.system.Stat(target); err == nil && !info.Mode().IsRegular() {
		return nil, Error(path, ErrNotAFile)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Error(path, err)
	}
	temporary := filepath.Join(filepath.Dir(target), ".gattkeeper-"+rand.Text()[:10]+".tmp")
	file, err := f.system.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, Error(path, err)
	}
	draft := &Draft{file, f, path, target, temporary}
	if err := keepPrivate(file.Name()); err != nil {
		draft.Discard()
		return nil, Error(path, err)
	}
	return draft, nil
}

// TargetExists reports whether Publish would replace a file.
func (d *Draft) TargetExists() bool {
	_, err := d.folder.system.Stat(d.target)
	return !errors.Is(err, fs.ErrNotExist)
}

// Publish syncs the draft to the disk, and then renames it to its target.
func (d *Draft) Publish() error {
	err := errors.Join(d.Sync(), d.Close())
	if err == nil {
		err = d.folder.system.Rename(d.temporary, d.target)
	}
	return Error(d.path, err)
}

// Discard removes a draft that was not published.
func (d *Draft) Discard() {
	_ = d.Close()                           // Publish may have closed it
	_ = d.folder.system.Remove(d.temporary) // or renamed it
}

// Write replaces the file at path with content, or leaves it as it was.
func (f Folder) Write(path string, content []byte) error {
	draft, err := f.Draft(path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.Write(content); err != nil {
		return Error(path, err)
	}
	return draft.Publish()
}

// PublishAs is Publish to another path, which must be in the same folder as the draft's own.
func (d *Draft) PublishAs(path string) (err error) {
	if d.target, err = d.folder.resolve(path); err != nil {
		return err
	}
	d.path = path
	return d.Publish()
}
