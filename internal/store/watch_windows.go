package store

import (
	"context"
	"database/sql"
)

// fileWatch has nothing to do on Windows, which lets no program delete or move a file that SQLite has open.
type fileWatch struct{}

func watchFiles(context.Context, string, *sql.DB) (*fileWatch, error) { return &fileWatch{}, nil }

func (*fileWatch) check() error { return nil }

func (*fileWatch) close(closePools func() error) error { return closePools() }
