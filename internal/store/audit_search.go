package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// OwnActor is the actor of what Gattkeeper does by itself.
const OwnActor = "gattkeeper"

// Outcomes selects entries by how they ended. The zero value selects all.
type Outcomes string

// The kinds of ending. Each is its own condition in SQL. The two that repeat outcome <> 'ok' can use a partial index.
const (
	Succeeded Outcomes = ` AND outcome = 'ok'`
	Refused   Outcomes = ` AND outcome <> 'ok' AND outcome = 'guard_denied'`
	Failed    Outcomes = ` AND outcome <> 'ok' AND outcome <> 'guard_denied'`
)

// Search selects entries of the audit log. A field that is nil or zero selects them all. A list that is empty, but not
// nil, selects none.
type Search struct {
	DeviceIDs, Actors []string
	Outcomes          Outcomes
	// Since is the earliest time, and Until the first that is too late.
	Since, Until time.Time
	// Before keeps only the entries with a lower ID.
	Before int64
	Limit  int
}

// Entries returns up to search.Limit entries, newest first.
func (s *Store) Entries(ctx context.Context, tenant string, search Search) (entries []Entry, err error) {
	s.flushBacklog()
	if search.Actors != nil && len(search.Actors) == 0 {
		return nil, nil
	}
	since, until := toMillis(search.Since), cmp.Or(toMillis(search.Until), math.MaxInt64)
	lowest, highest := int64(0), int64(math.MaxInt64)
	if !search.Since.IsZero() || !search.Until.IsZero() {
		// Ids follow time closely, so this leaves little to pass over.
		err = s.query(ctx, scanInto(&lowest, &highest), `SELECT COALESCE(min(id), 0), COALESCE(max(id), 0) FROM audit
			WHERE tenant = $1 AND at >= $2 AND at < $3`, tenant, since, until)
		if err != nil {
			return nil, err
		}
	}
	if search.Before > 0 {
		highest = min(highest, search.Before-1)
	}

	// There is one query for each device, or else for each actor, since each can then read an index in order and stop
	// at the limit. A single query would have to sort all that match. The + keeps it from the index on time.
	query := ` WHERE tenant = $1 AND id >= $2 AND id <= $3 AND +at >= $4 AND +at < $5` + string(search.Outcomes)
	args := []any{tenant, lowest, highest, since, until, search.Limit, ""}
	var keys []string
	var index string
	switch {
	case search.DeviceIDs != nil:
		keys, index = search.DeviceIDs, "audit_by_device"
		query += ` AND device_id = $7` + oneOf("actor", search.Actors, &args)
	case search.Actors != nil:
		keys, index = search.Actors, "audit_by_actor"
		query += ` AND actor = $7`
	default:
		keys = []string{""}
		query += ` AND $7 = ''`
	}
	// SQLite has no statistics here, and for some searches would choose to read the whole table.
	if index != "" && !s.Shared() {
		query = " INDEXED BY " + index + query
	}
	query = `SELECT id, at, actor, operation, device_id, detail, reason, outcome, refusal FROM audit` + query
	for _, key := range keys {
		args[6] = key
		err := s.query(ctx, func(row *sql.Rows) error {
			var e Entry
			err := row.Scan(&e.ID, millis{&e.At}, &e.Actor, &e.Operation, &e.DeviceID, &e.Detail, &e.Reason,
				&e.Outcome, &e.Refusal)
			entries = append(entries, e)
			return err
		}, query+` ORDER BY id DESC LIMIT $6`, args...)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(b.ID, a.ID) })
		if len(entries) >= search.Limit {
			entries = entries[:search.Limit]
			args[1] = entries[len(entries)-1].ID // nothing older can be on the page now
		}
	}
	return entries, nil
}

// oneOf returns a condition that a column has one of the values, and adds them to args. With no values it returns "".
// The list is padded to a power of two, so that the store keeps only a few prepared statements.
func oneOf(column string, values []string, args *[]any) string {
	if len(values) == 0 {
		return ""
	}
	size := 1
	for size < len(values) {
		size *= 2
	}
	placeholders := make([]string, size)
	for i := range placeholders {
		*args = append(*args, values[i%len(values)])
		placeholders[i] = fmt.Sprintf("$%d", len(*args))
	}
	return " AND " + column + " IN (" + strings.Join(placeholders, ", ") + ")"
}

// AuditActors lists the actors that the tenant's audit log has.
func (s *Store) AuditActors(ctx context.Context, tenant string) ([]string, error) {
	return s.distinctInAudit(ctx, tenant, "actor")
}

// AuditDeviceIDs lists the device ids that the tenant's audit log has.
func (s *Store) AuditDeviceIDs(ctx context.Context, tenant string) ([]string, error) {
	return s.distinctInAudit(ctx, tenant, "device_id")
}

// distinctInAudit lists the values of an indexed column, except "". It jumps from each value to the next, where
// SELECT DISTINCT would read every entry.
func (s *Store) distinctInAudit(ctx context.Context, tenant, column string) (values []string, err error) {
	s.flushBacklog()
	next := `(SELECT min(` + column + `) FROM audit WHERE tenant = $1 AND ` + column + ` > previous)`
	err = s.query(ctx, func(row *sql.Rows) error {
		values = append(values, "")
		return row.Scan(&values[len(values)-1])
	}, `WITH RECURSIVE found (previous) AS (
		  SELECT CAST('' AS TEXT) UNION ALL SELECT `+next+` FROM found WHERE previous IS NOT NULL)
		SELECT previous FROM found WHERE previous <> ''`, tenant)
	return values, err
}

// StopsAfter lists, oldest first, up to a hundred of the stops that were logged after an entry.
func (s *Store) StopsAfter(ctx context.Context, tenant string, id int64) (stops []Entry, err error) {
	err = s.query(ctx, func(row *sql.Rows) error {
		var e Entry
		err := row.Scan(&e.ID, millis{&e.At}, &e.DeviceID, &e.Detail, &e.Outcome)
		stops = append(stops, e)
		return err
	}, `SELECT id, at, device_id, detail, outcome FROM audit
		WHERE tenant = $1 AND actor = $2 AND id > $3 AND operation = 'stopped' ORDER BY id LIMIT 100`,
		tenant, OwnActor, id)
	return stops, err
}

// LastOwnAct returns the id of the last entry that Gattkeeper logged of its own doing, such as a stop, or 0.
func (s *Store) LastOwnAct(ctx context.Context, tenant string) (id int64, err error) {
	err = s.query(ctx, scanInto(&id),
		`SELECT COALESCE(max(id), 0) FROM audit WHERE tenant = $1 AND actor = $2`, tenant, OwnActor)
	return id, err
}
