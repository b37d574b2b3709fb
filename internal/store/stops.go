package store

import (
	"context"
	"database/sql"
)

// Stops is one tenant's latch and owed stops, in a database that machines share. It implements latch.Database and
// journal.Database.
type Stops struct {
	store  *Store
	tenant string
}

// StopsOf returns a tenant's Stops. It works only on a Shared store.
func (s *Store) StopsOf(tenant string) Stops { return Stops{s, tenant} }

// Latch reads the latch. It is off, at generation 0, until it is first pressed.
func (s Stops) Latch(ctx context.Context) (on bool, generation int64, err error) {
	err = s.store.query(ctx, scanInto(&on, &generation),
		`SELECT is_on, generation FROM latches WHERE tenant = $1`, s.tenant)
	return on, generation, err
}

// PressLatch turns the latch on, with a new generation.
func (s Stops) PressLatch(ctx context.Context) error {
	return s.store.exec(ctx, `INSERT INTO latches (tenant) VALUES ($1)
		ON CONFLICT (tenant) DO UPDATE SET is_on = TRUE, generation = latches.generation + 1`, s.tenant)
}

// ArmLatch turns the latch off, if it still has this generation.
func (s Stops) ArmLatch(ctx context.Context, generation int64) error {
	return s.store.exec(ctx, `UPDATE latches SET is_on = FALSE WHERE tenant = $1 AND generation = $2`,
		s.tenant, generation)
}

// OwedStops returns each device's row, as it was given to SetOwedStop.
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

// ClearOwedStop removes a device's row only if it is still this one, and has not been replaced.
func (s Stops) ClearOwedStop(ctx context.Context, device, row string) error {
	return s.store.exec(ctx, `DELETE FROM owed_stops WHERE tenant = $1 AND device_id = $2 AND entries = $3`,
		s.tenant, device, row)
}
