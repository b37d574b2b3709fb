package store

import (
	"context"
	"database/sql"
	"time"
)

// Latched is only for a Shared store.
func (s *Store) Latched(ctx context.Context, tenant string) (on bool, err error) {
	err = s.query(ctx, func(row *sql.Rows) error { return row.Scan(&on) }, `SELECT TRUE FROM latches WHERE tenant = $1`, tenant)
	return on, err
}

// Latch is only for a Shared store.
func (s *Store) Latch(ctx context.Context, tenant string) error {
	return s.exec(ctx, `INSERT INTO latches VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET at = GREATEST($2, latches.at)`, tenant, time.Now().UnixMicro())
}

// Arm is only for a Shared store. It leaves a Stop that came after the request was made.
func (s *Store) Arm(ctx context.Context, tenant string, requested time.Time) error {
	return s.exec(ctx, `DELETE FROM latches WHERE tenant = $1 AND at < $2`, tenant, requested.UnixMicro())
}

// OwedStops is only for a Shared store. It gives each device's entries, as SetOwedStops took them.
func (s *Store) OwedStops(ctx context.Context, tenant string) (map[string]string, error) {
	owed := map[string]string{}
	return owed, s.query(ctx, func(row *sql.Rows) error {
		var device, entries string
		err := row.Scan(&device, &entries)
		owed[device] = entries
		return err
	}, `SELECT device_id, entries FROM owed_stops WHERE tenant = $1`, tenant)
}

// SetOwedStops is only for a Shared store.
func (s *Store) SetOwedStops(ctx context.Context, tenant, deviceID, entries string) error {
	return s.exec(ctx, `INSERT INTO owed_stops VALUES ($1, $2, $3) ON CONFLICT (tenant, device_id) DO UPDATE SET entries = $3`, tenant, deviceID, entries)
}

// SettleOwedStops removes those entries, and not others that have since taken their place.
func (s *Store) SettleOwedStops(ctx context.Context, tenant, deviceID, entries string) error {
	return s.exec(ctx, `DELETE FROM owed_stops WHERE tenant = $1 AND device_id = $2 AND entries = $3`, tenant, deviceID, entries)
}
