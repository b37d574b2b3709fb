package record

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/format/trace/pcapng"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// maxFileBytes is the size at which a file is moved to its previousPath, and a new one begun.
const maxFileBytes = 128 << 20

const about = "It has what one process sent and received. It lacks pairing, the devices of a server's other " +
	"tenants, and whatever another process sent, such as the stop that follows if this one is killed."

// file is the recording on the disk. It grows by whole packets, so it can be read at any time. It stays a draft for as
// long as it would replace an earlier file and has nothing to offer in its place.
type file struct {
	path     string
	maxBytes int64
	draft    *files.Draft
	// out is the draft's file until that is published. size is how much it holds.
	out  *os.File
	size int64

	writer  *pcapng.Writer
	unsaved bytes.Buffer

	// A file that is held stays a draft until endPart. earlier is the full draft before this one, or nil.
	isHeld  bool
	earlier *files.Draft
}

func createFile(path string, maxBytes int64, isHeld bool) (*file, error) {
	if err := pcapng.CheckName(path); err != nil {
		return nil, err
	}
	f := &file{path: path, maxBytes: maxBytes, isHeld: isHeld}
	return f, f.begin(about)
}

func (f *file) begin(about string) (err error) {
	draft, err := files.Anywhere().Draft(f.path)
	if err != nil {
		return err
	}
	f.draft, f.out, f.size = draft, draft.File, 0
	f.writer = pcapng.NewWriter(&f.unsaved, about)
	if err = f.write(!draft.TargetExists()); err != nil {
		f.discard()
	}
	return err
}

func (f *file) isPublished() bool { return f.out != f.draft.File }

// isDue reports whether so much is unsaved that it should not wait for the queue to empty.
func (f *file) isDue() bool { return f.unsaved.Len() >= 64<<10 }

// save writes what is unsaved, and begins a new file if this one is full. If mayReplace is set, a draft is published.
func (f *file) save(mayReplace bool) error {
	if err := f.write(mayReplace); err != nil || f.size < f.maxBytes {
		return err
	}
	if f.isHeld {
		f.discardEarlier()
		f.earlier = f.draft
		return f.begin(about + " It goes on from an earlier file.")
	}
	previous := previousPath(f.path)
	if err := errors.Join(f.write(true), f.close()); err != nil {
		return err
	}
	if err := os.Rename(f.path, previous); err != nil {
		return files.Error(previous, err)
	}
	return f.begin(about + " It goes on from " + filepath.Base(previous) + ".")
}

func previousPath(path string) string {
	suffix := filepath.Ext(path)
	return strings.TrimSuffix(path, suffix) + ".previous" + suffix
}

func (f *file) write(publish bool) error {
	if err := f.writer.Flush(); err != nil {
		return err
	}
	written, err := f.unsaved.WriteTo(f.out)
	if err != nil {
		return files.Error(f.path, err) // any half packet stays, so that readers say that the file is cut short
	}
	f.size += written
	if !publish || f.isHeld || f.isPublished() {
		return nil
	}
	// Publish closes the file, since Windows cannot rename one that is open.
	if err := f.draft.Publish(); err != nil {
		return err
	}
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		f.out = out
	}
	return files.Error(f.path, err)
}

// close fails if the path no longer leads to what was written, as when a second command has recorded to it.
func (f *file) close() error {
	written, _ := f.out.Stat() // SameFile is false if either is nil
	atPath, _ := os.Stat(f.path)
	err := f.out.Close()
	if err == nil && !os.SameFile(written, atPath) {
		err = errors.New("something else has moved, removed or replaced it")
	}
	return files.Error(f.path, err)
}

// discard releases the file, and removes it if it is still a draft.
func (f *file) discard() {
	_ = f.out.Close() // it may be closed already
	f.draft.Discard()
	f.discardEarlier()
}
