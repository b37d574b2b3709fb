package store

import (
	"context"
	"database/sql"
	"time"
)

// Entry is one line of the audit log.
type Entry struct {
	ID        int64
	At        time.Time
	Actor     string
	Operation string
	DeviceID  string
	// Detail says which attribute or level. It never holds a value.
	Detail  string
	Reason  string
	Outcome string
}

const insertEntry = `INSERT INTO audit (tenant, at, actor, operation, device_id, detail, reason, outcome)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`

func (e Entry) values(tenant string) []any {
	return []any{tenant, e.At.UnixMilli(), e.Actor, e.Operation, e.DeviceID, e.Detail, e.Reason, e.Outcome}
}

// Append adds an entry.
func (s *Store) Append(ctx context.Context, tenant string, e Entry) error {
	s.flushBacklog()
	return s.exec(ctx, insertEntry, e.values(tenant)...)
}

// Begin is Append for an entry that Conclude will finish.
func (s *Store) Begin(ctx context.Context, tenant string, e Entry) (id int64, err error) {
	s.flushBacklog()
	err = s.query(ctx, scanInto(&id), insertEntry+` RETURNING id`, e.values(tenant)...)
	return id, err
}

// Conclude sets the outcome of an entry that was added before its operation ran.
func (s *Store) Conclude(ctx context.Context, tenant string, id int64, outcome string) error {
	return s.exec(ctx, `UPDATE audit SET outcome = $3 WHERE tenant = $1 AND id = $2`, tenant, id, outcome)
}

// Entries returns up to limit entries, newest first. A deviceID also matches the device's ids through bridges, and ""
// matches every device. Only entries with an ID below before are returned, unless before is 0.
func (s *Store) Entries(ctx context.Context, tenant, deviceID string, before int64, limit int) ([]Entry, error) {
	s.flushBacklog()
	var entries []Entry
	err := s.query(ctx, func(row *sql.Rows) error {
		var e Entry
		var at int64
		err := row.Scan(&e.ID, &at, &e.Actor, &e.Operation, &e.DeviceID, &e.Detail, &e.Reason, &e.Outcome)
		e.At = time.UnixMilli(at)
		entries = append(entries, e)
		return err
	}, `SELECT id, at, actor, operation, device_id, detail, reason, outcome FROM audit
		WHERE tenant = $1 AND ($2 = '' OR device_id = $2 OR substr(device_id, 1, length($2) + 1) = $2 || '@')
		AND (id < $3 OR $3 = 0) ORDER BY id DESC LIMIT $4`,
		tenant, deviceID, before, limit)
	return entries, err
}

// SweepAudit deletes every tenant's entries from before a time. It works in batches, so that nothing waits long.
func (s *Store) SweepAudit(ctx context.Context, before time.Time) error {
	for deleted := true; deleted; {
		deleted = false
		err := s.query(ctx, func(*sql.Rows) error {
			deleted = true
			return nil
		}, `DELETE FROM audit WHERE at < $1 AND id IN (SELECT id FROM audit ORDER BY id LIMIT 1000) RETURNING id`,
			toMillis(before))
		if err != nil {
			return err
		}
	}
	return nil
}
