//go:build unix

package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// fileWatch notices when a SQLite database's files are no longer the ones that this process opened. SQLite itself
// does not notice. It carries on with a deleted file, and so never sees what other processes revoke in the new one.
//
// A file that was deleted, or had another moved over it, has a new identity. One that had another copied over it
// keeps its identity, and shows up as a change that SQLite's own index does not account for.
type fileWatch struct {
	// target is path with its symbolic links resolved.
	path, target string
	// anchor is a connection that is only kept open. The last connection to close removes the log and the index, so
	// while anchor is open, no process does.
	anchor *sql.Conn
	// index is a descriptor of the -shm file. It is not an os.File, because the garbage collector would close that.
	// The method close explains why that would do harm.
	index int

	mu               sync.Mutex
	last             snapshot
	closed, replaced bool
}

// snapshot is the state of the three files at one time. The index is read before the files are examined.
type snapshot struct {
	index              walIndex
	database, log, shm fs.FileInfo
}

// walIndex is part of the header of the -shm file: https://www.sqlite.org/walformat.html, section 2.1.
type walIndex struct {
	// transactions only grows. frames is how many pages the log holds.
	transactions, frames uint32
	pageBytes            uint16
	checkpoint           checkpoint
}

// checkpoint is how far the log has been copied to the database's file. SQLite writes to that file in no other way.
type checkpoint struct {
	// salt tells one pass through the log from the next.
	salt uint64
	// begun is raised before the first page is copied, and finished after the last.
	begun, finished uint32
}

func watchFiles(ctx context.Context, path string, pool *sql.DB) (*fileWatch, error) {
	anchor, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	w := &fileWatch{anchor: anchor}
	if err := w.begin(ctx, path); err != nil {
		return nil, errors.Join(err, anchor.Close())
	}
	return w, nil
}

func (w *fileWatch) begin(ctx context.Context, path string) (err error) {
	// A connection takes its locks at its first read.
	if _, err := w.anchor.ExecContext(ctx, `SELECT count(*) FROM sqlite_schema`); err != nil {
		return err
	}
	w.path, err = filepath.Abs(path)
	if err != nil {
		return err
	}
	// SQLite keeps the log and the index beside the file that a symbolic link points to.
	w.target, err = filepath.EvalSymlinks(w.path)
	if err != nil {
		return err
	}
	w.index, err = syscall.Open(w.target+"-shm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	w.last, err = w.takeSnapshot()
	if err != nil || w.last.index.checkpoint.isComplete() {
		return err
	}
	// After a crash, a checkpoint counts as begun until another is run. Until then, any change to the file would be
	// taken for that checkpoint's.
	_, _ = w.anchor.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`) // if this fails, a later checkpoint will do
	w.last, err = w.takeSnapshot()
	return err
}

func (c checkpoint) isComplete() bool { return c.begun <= c.finished }

func (w *fileWatch) readIndex() (walIndex, error) {
	var header [136]byte
	length, err := syscall.Pread(w.index, header[:], 0)
	if err != nil {
		return walIndex{}, err
	} else if length < len(header) {
		return walIndex{}, ErrReplaced
	}
	word := func(offset int) uint32 { return binary.NativeEndian.Uint32(header[offset:]) }
	return walIndex{
		transactions: word(8),
		frames:       word(16),
		pageBytes:    binary.NativeEndian.Uint16(header[14:]),
		checkpoint:   checkpoint{salt: binary.NativeEndian.Uint64(header[32:]), begun: word(128), finished: word(96)},
	}, nil
}

func (w *fileWatch) takeSnapshot() (now snapshot, err error) {
	var failures [4]error
	now.index, failures[0] = w.readIndex()
	now.database, failures[1] = os.Stat(w.path)
	now.log, failures[2] = os.Stat(w.target + "-wal")
	now.shm, failures[3] = os.Stat(w.target + "-shm")
	return now, errors.Join(failures[:]...)
}

// check returns ErrReplaced if the files have been replaced. It costs three stats and a short read. Once it has
// returned ErrReplaced it always does, because SQLite may by then hold pages of both databases.
func (w *fileWatch) check() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.replaced {
		return ErrReplaced
	}
	if w.closed {
		return nil // the query itself reports that the database is closed
	}
	now, err := w.takeSnapshot()
	if err == nil {
		err = w.compare(now)
	}
	if errors.Is(err, ErrReplaced) || errors.Is(err, fs.ErrNotExist) {
		w.replaced = true
		return ErrReplaced
	}
	if err == nil {
		w.last = now
	}
	return err
}

func (w *fileWatch) compare(now snapshot) error {
	last := w.last
	sameFiles := os.SameFile(now.database, last.database) &&
		os.SameFile(now.log, last.log) && os.SameFile(now.shm, last.shm)
	wentBack := int32(now.index.transactions-last.index.transactions) < 0 // the count may wrap round
	if !sameFiles || wentBack {
		return ErrReplaced
	}
	written := now.database.Size() != last.database.Size() || !now.database.ModTime().Equal(last.database.ModTime())
	logIsShort := now.log.Size() < int64(now.index.frames)*int64(now.index.pageBytes)
	if !written && !logIsShort {
		return nil
	}
	// Another process's checkpoint may have begun between the reading of the index and the stats.
	after, err := w.readIndex()
	switch {
	case err != nil:
		return err
	case written && last.index.checkpoint.isComplete() && after.checkpoint == last.index.checkpoint:
		return ErrReplaced
	case logIsShort && after == now.index:
		return ErrReplaced
	}
	return nil
}

// close ends the watch. It calls closePools, which closes the other connections, at the right moment.
func (w *fileWatch) close(closePools func() error) error {
	// The last connection to close copies its log into the database's file, and deletes the log by name.
	// That would damage a database that has taken this one's place, so the anchor is left to end with the process.
	if errors.Is(w.check(), ErrReplaced) {
		return closePools()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	w.closed = true
	err := errors.Join(w.anchor.Close(), closePools())
	// Closing any descriptor of a file drops all of a process's locks on it, and another Store may hold some.
	// So this one is closed only if the file has gone, which shows that nobody uses it.
	if _, missing := os.Stat(w.target + "-shm"); errors.Is(missing, fs.ErrNotExist) {
		err = errors.Join(err, syscall.Close(w.index))
	}
	return err
}
