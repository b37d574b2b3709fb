// Package store keeps grants, known devices, credentials and the audit log, in a SQLite file
// that several processes share or in PostgreSQL. It never holds a value that a device sent.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the database. It is opened, and created or migrated, on first use. Every query of a tenant's data names
// the tenant.
type Store struct {
	// BeforeQuery may be nil. Tests use it to make the database slow, in fake time.
	BeforeQuery func(context.Context)

	dir string
	// name is the SQLite file's path, or a description of the PostgreSQL database that leaves out the password.
	name     string
	postgres *pgx.ConnConfig

	mu sync.Mutex
	db *sql.DB
	// reader serves the checks of credentials, so that a stop waits for no writer.
	reader *sql.DB
	// watch is nil for PostgreSQL.
	watch      *fileWatch
	statements sync.Map
	backlog    backlog
}

// New returns the SQLite database of a data directory, without touching the disk.
func New(dataDir string) *Store {
	return &Store{dir: filepath.Clean(dataDir), name: filepath.Join(dataDir, "gattkeeper.db")}
}

// Dir is the data directory.
func (s *Store) Dir() string { return s.dir }

// Open opens the database now, so that a server fails when it starts rather than on its first request.
func (s *Store) Open(ctx context.Context) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.db != nil:
	case s.Shared():
		s.db, s.reader, err = s.openPostgres(ctx)
	default:
		s.db, s.reader, err = s.openSQLite(ctx)
	}
	return s.explain(ctx, err)
}

// Close closes the database, if it was opened.
func (s *Store) Close() error {
	s.flushBacklog()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	closePools := func() error { return errors.Join(s.reader.Close(), s.db.Close()) }
	if s.Shared() {
		return s.explain(context.Background(), closePools())
	}
	return s.explain(context.Background(), s.watch.close(closePools))
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.exec(ctx, `SELECT 1`) }

var errNewerSchema = errors.New("a newer version of Gattkeeper wrote it")

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, options ...goose.ProviderOption) error {
	scripts, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, scripts, options...)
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

// IsReplaced reports whether every use now fails with ErrReplaced. It makes no query.
func (s *Store) IsReplaced() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.db != nil && !s.Shared() && errors.Is(s.watch.check(), ErrReplaced)
}

// ErrReplaced says that the SQLite files are no longer the ones that were opened. It is an ErrUnavailable that lasts
// until a restart.
var ErrReplaced = fmt.Errorf("%w: it was replaced", ErrUnavailable)

// explain turns a database's error into one for the user. If ctx has ended, it returns that error instead.
func (s *Store) explain(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, ErrReplaced):
		return ble.Errorf(ble.ConfigError,
			"the database %s was deleted or replaced while this process was using it", s.name).
			CausedBy(ErrReplaced).
			With("path", s.name).
			WithHint("Restart Gattkeeper, then check its grants and tokens. Until then it can only stop things.")
	case err == nil || errors.Is(err, ErrUnavailable):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	failure := ble.Errorf(ble.ConfigError, "cannot use the database %s: %v", s.name, err).CausedBy(ErrUnavailable)
	switch {
	case errors.Is(err, errNewerSchema):
		return failure.WithHint("Upgrade Gattkeeper, or choose another database.")
	case s.Shared():
		return failure.WithHint("Check --database, and that PostgreSQL is running.")
	}
	return failure.With("path", s.name).
		WithHint("Check that the folder is writable and its disk has room, or choose another --data-dir.")
}

// run runs one request. For PostgreSQL it sets a time limit. SQLite has its own, but its files are checked first.
func (s *Store) run(ctx context.Context, request func(context.Context) error) error {
	if s.BeforeQuery != nil {
		s.BeforeQuery(ctx)
	}
	if !s.Shared() {
		if err := s.watch.check(); err != nil {
			return s.explain(ctx, err)
		}
		return s.explain(ctx, request(ctx))
	}
	limited, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return s.explain(ctx, request(limited))
}

// withStatement calls use with a prepared statement. It caches them, because parsing one costs more than running it.
func (s *Store) withStatement(ctx context.Context, query string, use func(context.Context, *sql.Stmt) error) error {
	kept, known := s.statements.Load(query)
	if !known {
		if err := s.Open(ctx); err != nil {
			return err
		}
	}
	reads := strings.HasPrefix(query, selectCredential)
	if reads && !s.Shared() {
		// SQLite's readers never wait, so there is nothing to cancel, and watching a context costs two goroutines.
		ctx = context.WithoutCancel(ctx)
	}
	return s.run(ctx, func(ctx context.Context) (err error) {
		if !known {
			pool := s.db
			if reads {
				pool = s.reader
			}
			if kept, err = pool.PrepareContext(ctx, query); err != nil {
				return err
			}
			s.statements.Store(query, kept) // if this replaces a statement, closing the database closes that one
		}
		return use(ctx, kept.(*sql.Stmt))
	})
}

// scanInto returns a scan function for a query of at most one row. With no row, the destinations are left unchanged.
func scanInto(destinations ...any) func(*sql.Rows) error {
	return func(row *sql.Rows) error { return row.Scan(destinations...) }
}

// query calls scan for each row.
func (s *Store) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	return s.withStatement(ctx, query, func(ctx context.Context, statement *sql.Stmt) error {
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
	})
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	return s.withStatement(ctx, query, func(ctx context.Context, statement *sql.Stmt) error {
		_, err := statement.ExecContext(ctx, args...)
		return err
	})
}

// commit runs queries as one transaction that a power cut cannot undo. The audit log can afford to lose its last
// lines, but a revocation must not be lost. Each query is given as many of args as it has placeholders for.
func (s *Store) commit(ctx context.Context, queries []string, args ...any) error {
	if err := s.Open(ctx); err != nil {
		return err
	}
	return s.run(ctx, func(ctx context.Context) (err error) {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		if !s.Shared() {
			if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
				return err
			}
			defer func() {
				_, restored := conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA synchronous = NORMAL")
				err = errors.Join(err, restored)
			}()
		}
		return transact(ctx, conn, queries, args)
	})
}

func transact(ctx context.Context, conn *sql.Conn, queries []string, args []any) error {
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, query := range queries {
		named := len(args)
		for !strings.Contains(query, "$"+strconv.Itoa(named)) {
			named--
		}
		if _, err := tx.ExecContext(ctx, query, args[:named]...); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}
