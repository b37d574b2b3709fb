// Package store keeps grants, known devices, credentials and the audit log in SQLite, in a file
// that several processes share. It never holds a value that a device sent.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the database of one data directory. It is opened, and created or
// migrated, on first use. Every query names a tenant.
type Store struct {
	path string

	mu sync.Mutex
	db *sql.DB
	// reader serves the checks of credentials, so that a stop waits for no writer. It connects on first use.
	reader     *sql.DB
	statements sync.Map
}

// New touches nothing yet.
func New(dataDir string) *Store {
	return &Store{path: filepath.Join(dataDir, "gattkeeper.db")}
}

// Dir is the data directory.
func (s *Store) Dir() string { return filepath.Dir(s.path) }

// Open opens the database now, so that a long-running mode fails at its start.
func (s *Store) Open(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.explain(s.openLocked(ctx))
}

// Close closes the database, if it was opened.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return s.explain(errors.Join(s.reader.Close(), s.db.Close()))
}

func (s *Store) openLocked(ctx context.Context) (err error) {
	if s.db != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	// Processes that start together take turns to create and migrate.
	lock := flock.New(s.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	if err := createPrivate(s.path); err != nil {
		return err
	}

	settings := url.Values{"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(NORMAL)"}, "_txlock": {"immediate"}}
	source := "file:" + url.PathEscape(s.path) + "?" + settings.Encode()
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, db); err != nil {
		return errors.Join(err, db.Close())
	}
	if s.reader, err = sql.Open("sqlite", source); err != nil {
		return errors.Join(err, db.Close())
	}
	s.reader.SetMaxOpenConns(2)
	s.db = db
	return nil
}

// createPrivate leaves an existing file unopened: closing it would drop the locks
// that SQLite holds on it in this process.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

var errNewerSchema = errors.New("a newer version of Gattkeeper wrote it")

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	switch {
	case err == nil && current > latest:
		return errNewerSchema
	case err == nil && current < latest:
		_, err = provider.Up(ctx)
	}
	return err
}

// ErrUnavailable is a cause of every failure of the database.
var ErrUnavailable = errors.New("the database is unavailable")

func (s *Store) explain(err error) error {
	if err == nil || errors.Is(err, ErrUnavailable) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	failure := ble.Errorf(ble.ConfigError, "cannot use the database %s: %w", s.path, err).With("path", s.path).CausedBy(errors.Join(ErrUnavailable, err))
	if errors.Is(err, errNewerSchema) {
		return failure.WithHint("Upgrade Gattkeeper, or choose another --data-dir.")
	}
	return failure.WithHint("Check that the folder is writable and its disk has room, or choose another --data-dir.")
}

// prepared keeps statements, since parsing one costs more than running it.
func (s *Store) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement, known := s.statements.Load(query); known {
		return statement.(*sql.Stmt), nil
	}
	if err := s.Open(ctx); err != nil {
		return nil, err
	}
	pool := s.db
	if strings.HasPrefix(query, selectCredential) {
		pool = s.reader
	}
	statement, err := pool.PrepareContext(ctx, query)
	if err == nil {
		s.statements.Store(query, statement) // closing the database closes one that this replaces
	}
	return statement, err
}

// query calls scan for each row.
func (s *Store) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) (err error) {
	defer func() { err = s.explain(err) }()
	statement, err := s.prepared(ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	statement, err := s.prepared(ctx, query)
	if err == nil {
		_, err = statement.ExecContext(ctx, args...)
	}
	return s.explain(err)
}

// commit runs queries, which share their arguments, as one transaction that a power
// cut cannot undo. The log can afford to lose its last lines; a revocation cannot be lost.
func (s *Store) commit(ctx context.Context, queries []string, args ...any) (err error) {
	if err := s.Open(ctx); err != nil {
		return err
	}
	defer func() { err = s.explain(err) }()
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
		return err
	}
	defer func() {
		_, restored := conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA synchronous = NORMAL")
		err = errors.Join(err, restored)
	}()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, query := range queries {
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}
