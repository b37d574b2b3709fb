package store

import (
	"context"
	"database/sql"
)

// Stops is one tenant's latch and owed stops, in a database that machines share. It is the database of packages
// latch and journal.
type Stops struct {
	store  *Store
	tenant string
}

// StopsOf is only for a Shared store.
func (s *Store) StopsOf(tenant string) Stops { return Stops{s, tenant} }

// Latch is off, at generation 0, until it is first pressed.
func (s Stops) Latch(ctx context.Context) (on bool, generation int64, err error) {
	scan := func(row *sql.Rows) error { return row.Scan(&on, &generation) }
	err = s.store.query(ctx, scan, `SELECT is_on, generation FROM latches WHERE tenant = $1`, s.tenant)
	return on, generation, err
}

// PressLatch turns it on, in a new generation.
func (s Stops) PressLatch(ctx context.Context) error {
	return s.store.exec(ctx, `INSERT INTO latches (tenant) VALUES ($1)
		ON CONFLICT (tenant) DO UPDATE SET is_on = TRUE, generation = latches.generation + 1`, s.tenant)
}

// ArmLatch turns it off if that is still its generation.
func (s Stops) ArmLatch(ctx context.Context, generation int64) error {
	return s.store.exec(ctx, `UPDATE latches SET is_on = FALSE WHERE tenant = $1 AND generation = $2`, s.tenant, generation)
}

// OwedStops gives each device's row, as SetOwedStop took it.
func (s Stops) OwedStops(ctx context.Context) (map[string]string, error) {
	owed := map[string]string{}
	return owed, s.store.query(ctx, func(rows *sql.Rows) error {
		var device, row string
		err := rows.Scan(&device, &row)
		owed[device] = row
		return err
	}, `SELECT device_id, entries FROM owed_stops WHERE tenant = $1`, s.tenant)
}

// SetOwedStop adds or replaces a device's row.
func (s Stops) SetOwedStop(ctx context.Context, device, row string) error {
	return s.store.exec(ctx, `INSERT INTO owed_stops VALUES ($1, $2, $3)
		ON CONFLICT (tenant, device_id) DO UPDATE SET entries = $3`, s.tenant, device, row)
}

// SettleOwedStop removes that row, and not one that has since taken its place.
func (s Stops) SettleOwedStop(ctx context.Context, device, row string) error {
	return s.store.exec(ctx, `DELETE FROM owed_stops WHERE tenant = $1 AND device_id = $2 AND entries = $3`, s.tenant, device, row)
}
