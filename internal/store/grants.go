package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// Grant is what the owner allows on one device. Level is empty if there is none.
type Grant struct {
	DeviceID string
	Level    string
	// The limits are nil unless the owner set them.
	MaxPercent, MaxDurationSeconds *float64
	Unlocks                        []string
	// KeepUnlocks has SetGrant leave the stored unlocks as they are.
	KeepUnlocks bool
	// ConfirmedProfile is the profile that the owner has confirmed in a grant, for a device that matches it only by
	// name.
	ConfirmedProfile string
	// EasedPercent is the level to which the owner has eased a run off. It binds until EasedUntil.
	EasedPercent float64
	EasedUntil   time.Time
}

// Grant returns the device's grant, as it is at this moment.
func (s *Store) Grant(ctx context.Context, tenant, deviceID string) (Grant, error) {
	g := Grant{DeviceID: deviceID}
	var unlocks string
	scan := scanInto(&g.Level, &g.MaxPercent, &g.MaxDurationSeconds, &unlocks, &g.ConfirmedProfile,
		&g.EasedPercent, millis{&g.EasedUntil})
	err := s.query(ctx, scan,
		`SELECT level, max_percent, max_duration_seconds, unlocks, confirmed_profile, eased_percent, eased_until
		FROM grants WHERE tenant = $1 AND device_id = $2`, tenant, deviceID)
	g.Unlocks = strings.Fields(unlocks)
	return g, err
}

// SetGrant stores a grant. A level or a limit that is not given keeps its value, so that a new level never lifts a cap
// by accident. The confirmed profile keeps its value too, except that the level none clears it.
func (s *Store) SetGrant(ctx context.Context, tenant string, g Grant) error {
	return s.commit(ctx, []string{
		`INSERT INTO grants (tenant, device_id, level, max_percent, max_duration_seconds, unlocks, confirmed_profile)
		 VALUES ($1, $2, $3, $4, $5, $6, $7)
		 ON CONFLICT (tenant, device_id) DO UPDATE SET level = COALESCE(NULLIF($3, ''), grants.level),
		   unlocks = CASE WHEN $8 THEN grants.unlocks ELSE $6 END,
		   max_percent = COALESCE($4, grants.max_percent),
		   max_duration_seconds = COALESCE($5, grants.max_duration_seconds),
		   confirmed_profile = CASE WHEN $3 = 'none' THEN ''
		     ELSE COALESCE(NULLIF($7, ''), grants.confirmed_profile) END`,
	}, tenant, g.DeviceID, g.Level, g.MaxPercent, g.MaxDurationSeconds, strings.Join(g.Unlocks, " "),
		g.ConfirmedProfile, g.KeepUnlocks)
}

// Ease holds a device to a level until a time. While an earlier one binds, the lower level and the later time count, so
// calls may come in any order.
func (s *Store) Ease(ctx context.Context, tenant, deviceID string, percent float64, until time.Time) error {
	return s.exec(ctx,
		`INSERT INTO grants (tenant, device_id, level, unlocks, eased_percent, eased_until)
		 VALUES ($1, $2, '', '', $3, $4)
		 ON CONFLICT (tenant, device_id) DO UPDATE SET
		   eased_percent = CASE WHEN grants.eased_until > $5 AND grants.eased_percent < $3
		     THEN grants.eased_percent ELSE $3 END,
		   eased_until = CASE WHEN grants.eased_until > $4 THEN grants.eased_until ELSE $4 END`,
		tenant, deviceID, percent, toMillis(until), now())
}

// EasedDevices lists the ids of the devices whose eased level still binds, as the owner or the bridge spelt them.
func (s *Store) EasedDevices(ctx context.Context, tenant string) (ids []string, err error) {
	err = s.query(ctx, func(row *sql.Rows) error {
		ids = append(ids, "")
		return row.Scan(&ids[len(ids)-1])
	}, `SELECT COALESCE(NULLIF(d.spelling, ''), g.device_id) FROM grants g
		LEFT JOIN devices d ON d.tenant = g.tenant AND d.device_id = g.device_id
		WHERE g.tenant = $1 AND g.eased_until > $2 ORDER BY g.device_id`, tenant, now())
	return ids, err
}

// ProlongEase makes a device's eased level bind until a later time, unless it has been lifted.
func (s *Store) ProlongEase(ctx context.Context, tenant, deviceID string, until time.Time) error {
	return s.exec(ctx, `UPDATE grants SET eased_until = $3
		WHERE tenant = $1 AND device_id = $2 AND eased_until BETWEEN 1 AND $3`, tenant, deviceID, toMillis(until))
}

// LiftEase ends a device's eased level, or every device's if deviceID is "".
func (s *Store) LiftEase(ctx context.Context, tenant, deviceID string) error {
	return s.exec(ctx, `UPDATE grants SET eased_until = 0
		WHERE tenant = $1 AND eased_until > 0 AND ($2 = '' OR device_id = $2)`, tenant, deviceID)
}
