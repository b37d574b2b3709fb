package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// queryTimeout is how soon a database that hangs counts as failed. It is short, so that running outputs stop soon.
	queryTimeout = 2 * time.Second
	// migrationLock is an advisory lock's key: "gattkeep" in ASCII.
	migrationLock = 0x676174746b656570
)

// NewShared is New for a PostgreSQL database, which several machines can use. Each machine's journal is still in its
// own data directory.
func NewShared(dataDir, url string) (*Store, error) {
	url = strings.TrimSpace(url)
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres") {
		// The parser's error is left out, because it could repeat the password.
		return nil, ble.Errorf(ble.ConfigError, "--database is not a PostgreSQL URL").
			WithHint("Write postgres://USER:PASSWORD@HOST/DATABASE, or leave it out to use SQLite.")
	}
	config.ConnectTimeout = queryTimeout
	s := New(dataDir)
	s.postgres = config
	s.name = fmt.Sprintf("%s on %s", config.Database, config.Host)
	return s, nil
}

// Shared reports whether other machines may use the same database.
func (s *Store) Shared() bool { return s.postgres != nil }

func (s *Store) openPostgres(ctx context.Context) (writer, reader *sql.DB, err error) {
	pool := func(size int) *sql.DB {
		db := stdlib.OpenDB(*s.postgres)
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		return db
	}
	writer = pool(12)
	if err := migrateInTurn(ctx, writer); err != nil {
		return nil, nil, errors.Join(err, writer.Close())
	}
	return writer, pool(4), nil
}

// migrateInTurn migrates while it holds a lock in the database, so that several instances can start together.
func migrateInTurn(ctx context.Context, db *sql.DB) error {
	turn, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if _, err = turn.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err == nil {
		err = migrate(ctx, db, goose.DialectPostgres)
	}
	return errors.Join(err, turn.Rollback())
}
