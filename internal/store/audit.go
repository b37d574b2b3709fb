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
	// Refusal says why the call was refused, if it was.
	Refusal string
}

const insertEntry = `INSERT INTO audit (tenant, at, actor, operation, device_id, detail, reason, outcome, refusal)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`

func (e Entry) values(tenant string) []any {
	return []any{tenant, e.At.UnixMilli(), e.Actor, e.Operation, e.DeviceID, e.Detail, e.Reason, e.Outcome, e.Refusal}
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
func (s *Store) Conclude(ctx context.Context, tenant string, id int64, outcome, refusal string) error {
	return s.exec(ctx, `UPDATE audit SET outcome = $3, refusal = $4 WHERE tenant = $1 AND id = $2`,
		tenant, id, outcome, refusal)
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
