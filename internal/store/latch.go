package store

import (
	"context"
	"database/sql"
)

// Latched is only for a Shared store.
func (s *Store) Latched(ctx context.Context, tenant string) (on bool, err error) {
	err = s.query(ctx, func(row *sql.Rows) error { return row.Scan(&on) }, `SELECT TRUE FROM latches WHERE tenant = $1`, tenant)
	return on, err
}

// SetLatched is only for a Shared store.
func (s *Store) SetLatched(ctx context.Context, tenant string, on bool) error {
	if on {
		return s.exec(ctx, `INSERT INTO latches VALUES ($1) ON CONFLICT DO NOTHING`, tenant)
	}
	return s.exec(ctx, `DELETE FROM latches WHERE tenant = $1`, tenant)
}
