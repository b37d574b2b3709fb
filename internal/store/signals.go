package store

import (
	"context"
	"database/sql"
	"time"
)

// Press is one press of a signal button.
type Press struct {
	ID   int64
	Name string
	At   time.Time
	// Seen says that the reader has already been shown this press.
	Seen bool
}

// AddSignal stores a press, and deletes the tenant's presses from before forgetBefore.
func (s *Store) AddSignal(ctx context.Context, tenant, name string, forgetBefore time.Time) error {
	err := s.exec(ctx, `INSERT INTO signals (tenant, name, at, seen_by) VALUES ($1, $2, $3, ' ')`, tenant, name, now())
	if err != nil {
		return err
	}
	return s.exec(ctx, `DELETE FROM signals WHERE tenant = $1 AND at < $2`, tenant, toMillis(forgetBefore))
}

// Signals lists up to a thousand presses, newest first.
func (s *Store) Signals(ctx context.Context, tenant, reader string, since time.Time) (presses []Press, err error) {
	err = s.query(ctx, func(row *sql.Rows) error {
		var p Press
		err := row.Scan(&p.ID, &p.Name, millis{&p.At}, &p.Seen)
		presses = append(presses, p)
		return err
	}, `SELECT id, name, at, seen_by LIKE $2 FROM signals WHERE tenant = $1 AND at >= $3 ORDER BY id DESC LIMIT 1000`,
		tenant, "% "+reader+" %", toMillis(since))
	return presses, err
}

// MarkSignals notes that a reader has been shown the presses up to an id.
func (s *Store) MarkSignals(ctx context.Context, tenant, reader string, upTo int64) error {
	return s.exec(ctx, `UPDATE signals SET seen_by = seen_by || $2
		WHERE tenant = $1 AND id <= $3 AND seen_by NOT LIKE $4`, tenant, reader+" ", upTo, "% "+reader+" %")
}
