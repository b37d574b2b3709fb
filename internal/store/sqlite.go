package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

func (s *Store) openSQLite(ctx context.Context) (writer, reader *sql.DB, err error) {
	if err := files.MakePrivateDir(s.dir); err != nil {
		return nil, nil, err
	}
	// Processes that start together take turns to create and migrate.
	lock := flock.New(s.name + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, nil, err
	}
	defer lock.Close()
	if err := createPrivate(s.name); err != nil {
		return nil, nil, err
	}

	settings := url.Values{
		"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(NORMAL)"},
		"_txlock": {"immediate"},
	}
	source := "file:" + url.PathEscape(s.name) + "?" + settings.Encode()
	if writer, err = sql.Open("sqlite", source); err != nil {
		return nil, nil, err
	}
	writer.SetMaxOpenConns(1)
	postgresOnly := goose.WithExcludeNames([]string{"0003_postgres.sql", "0005_postgres_latch.sql"})
	if err = migrate(ctx, writer, goose.DialectSQLite3, postgresOnly); err == nil {
		reader, err = sql.Open("sqlite", source)
	}
	if err != nil {
		return nil, nil, errors.Join(err, writer.Close())
	}
	reader.SetMaxOpenConns(3) // the fileWatch keeps one of them
	s.watch, err = watchFiles(ctx, s.name, reader)
	if err != nil {
		return nil, nil, errors.Join(err, reader.Close(), writer.Close())
	}
	return writer, reader, nil
}

// createPrivate creates the file, for this user alone, unless it exists. It does not open an existing file, because
// closing that would drop the locks that SQLite holds on it in this process.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}
