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
	// ConfirmedProfile is the profile that the owner has confirmed in a grant, for a device that matches it only by
	// name.
	ConfirmedProfile string
}

// Device is a device that has a grant, has been connected to, or was asked for.
type Device struct {
	Grant
	Name string
	// LastSeen is zero for a device that only has a grant.
	LastSeen time.Time
	// Requested is what an agent was last refused, until the owner answers.
	Requested string
	Profile   string
	// AssumedProfile is the profile that a refused request would have assumed from the device's name.
	AssumedProfile string
	Services       []string
	// Via names the bridge that has the device, if any. Spelling is the id as that bridge, or the owner, wrote it.
	Via, Spelling string
	// Removed says that the owner has taken it off the console's list.
	Removed bool
}

// Grant returns the device's grant, as it is at this moment.
func (s *Store) Grant(ctx context.Context, tenant, deviceID string) (Grant, error) {
	g := Grant{DeviceID: deviceID}
	var unlocks string
	err := s.query(ctx, scanInto(&g.Level, &g.MaxPercent, &g.MaxDurationSeconds, &unlocks, &g.ConfirmedProfile),
		`SELECT level, max_percent, max_duration_seconds, unlocks, confirmed_profile
		FROM grants WHERE tenant = $1 AND device_id = $2`, tenant, deviceID)
	g.Unlocks = strings.Fields(unlocks)
	return g, err
}

// SetGrant stores a grant, and clears any request for the device. The unlocks are always replaced. A level or a limit
// that is not given keeps its value, so that a new level never lifts a cap by accident. The confirmed profile keeps
// its value too, except that the level none clears it.
func (s *Store) SetGrant(ctx context.Context, tenant string, g Grant) error {
	return s.commit(ctx, []string{
		`INSERT INTO grants (tenant, device_id, level, max_percent, max_duration_seconds, unlocks, confirmed_profile)
		 VALUES ($1, $2, $3, $4, $5, $6, $7)
		 ON CONFLICT (tenant, device_id) DO UPDATE SET level = COALESCE(NULLIF($3, ''), grants.level), unlocks = $6,
		   max_percent = COALESCE($4, grants.max_percent),
		   max_duration_seconds = COALESCE($5, grants.max_duration_seconds),
		   confirmed_profile = CASE WHEN $3 = 'none' THEN ''
		     ELSE COALESCE(NULLIF($7, ''), grants.confirmed_profile) END`,
		clearRequest,
	}, tenant, g.DeviceID, g.Level, g.MaxPercent, g.MaxDurationSeconds, strings.Join(g.Unlocks, " "), g.ConfirmedProfile)
}

const (
	clearRequest = `UPDATE devices SET requested = '' WHERE tenant = $1 AND device_id = $2`
	deleteGrant  = `DELETE FROM grants WHERE tenant = $1 AND device_id = $2`
	deleteDevice = `DELETE FROM devices WHERE tenant = $1 AND device_id = $2`
)

// Forget removes a device and its grant. The audit log keeps its entries.
func (s *Store) Forget(ctx context.Context, tenant, deviceID string) error {
	return s.commit(ctx, []string{deleteGrant, deleteDevice}, tenant, deviceID)
}

// Rename moves what is known of a device to its new id. What the owner has already
// decided under the new id stands.
func (s *Store) Rename(ctx context.Context, tenant, from, to string) error {
	return s.commit(ctx, []string{
		`UPDATE grants SET device_id = $3 WHERE tenant = $1 AND device_id = $2
		 AND NOT EXISTS (SELECT 1 FROM grants WHERE tenant = $1 AND device_id = $3)`,
		`UPDATE devices SET device_id = $3 WHERE tenant = $1 AND device_id = $2
		 AND NOT EXISTS (SELECT 1 FROM devices WHERE tenant = $1 AND device_id = $3)`,
		deleteGrant, deleteDevice,
		`INSERT INTO renames (tenant, old_id, new_id) VALUES ($1, $2, $3)
		 ON CONFLICT (tenant, old_id) DO UPDATE SET new_id = $3`,
	}, tenant, from, to)
}

// RenamedTo returns the id that has replaced oldID, or "".
func (s *Store) RenamedTo(ctx context.Context, tenant, oldID string) (newID string, err error) {
	err = s.query(ctx, scanInto(&newID),
		`SELECT new_id FROM renames WHERE tenant = $1 AND old_id = $2`, tenant, oldID)
	return newID, err
}

// Remember notes a device that a scan has found, and what an agent asked for, if anything.
func (s *Store) Remember(ctx context.Context, tenant, deviceID, name, via, requested string) error {
	return s.exec(ctx,
		`INSERT INTO devices (tenant, device_id, name, last_seen, requested, via, edge)
		 VALUES ($1, $2, $3, $4, $5, $6, 'radio')
		 ON CONFLICT (tenant, device_id) DO UPDATE SET last_seen = $4, via = COALESCE(NULLIF($6, ''), devices.via),
		   edge = CASE WHEN devices.via = '' THEN 'radio' ELSE devices.edge END,
		   name = COALESCE(NULLIF($3, ''), devices.name), requested = COALESCE(NULLIF($5, ''), devices.requested)`,
		tenant, deviceID, name, now(), requested, via)
}

// Register puts a device on the console's list, with no more access than it had. An empty name or list of services
// keeps the stored one, and a device that already belongs to a bridge stays with it.
func (s *Store) Register(ctx context.Context, tenant string, c Claim) error {
	return s.exec(ctx,
		`INSERT INTO devices (tenant, device_id, name, last_seen, requested, services, edge, spelling)
		 VALUES ($1, $2, $3, $4, '', $5, $6, $7)
		 ON CONFLICT (tenant, device_id) DO UPDATE SET last_seen = $4, removed = FALSE,
		   name = COALESCE(NULLIF($3, ''), devices.name), services = COALESCE(NULLIF($5, ''), devices.services)`,
		tenant, c.DeviceID, c.Name, now(), strings.Join(c.Services, " "), c.Bridge, c.Spelling)
}

// Remove takes a device off the console's list, and away from its bridge. Its row stays, so that it is still known to
// move or heat.
func (s *Store) Remove(ctx context.Context, tenant, deviceID string) error {
	return s.exec(ctx, `UPDATE devices SET removed = TRUE, edge = '', via = '' WHERE tenant = $1 AND device_id = $2`,
		tenant, deviceID)
}

// ClearRequest declines what an agent has asked for.
func (s *Store) ClearRequest(ctx context.Context, tenant, deviceID string) error {
	return s.exec(ctx, clearRequest, tenant, deviceID)
}

// SetProfile notes that a remembered device fits a profile that moves or heats.
func (s *Store) SetProfile(ctx context.Context, tenant, deviceID, profile string) error {
	return s.exec(ctx, `UPDATE devices SET profile = $3 WHERE tenant = $1 AND device_id = $2`,
		tenant, deviceID, profile)
}

// SetAssumedProfile notes the profile that a remembered device's name suggests. It is used once a grant confirms it.
func (s *Store) SetAssumedProfile(ctx context.Context, tenant, deviceID, profile string) error {
	return s.exec(ctx, `UPDATE devices SET assumed_profile = $3 WHERE tenant = $1 AND device_id = $2`,
		tenant, deviceID, profile)
}

// Profile returns what SetProfile noted, or "".
func (s *Store) Profile(ctx context.Context, tenant, deviceID string) (profile string, err error) {
	err = s.query(ctx, scanInto(&profile),
		`SELECT profile FROM devices WHERE tenant = $1 AND device_id = $2`, tenant, deviceID)
	return profile, err
}

// Devices lists the tenant's devices by id.
func (s *Store) Devices(ctx context.Context, tenant string) ([]Device, error) {
	var devices []Device
	err := s.query(ctx, func(row *sql.Rows) error {
		var d Device
		var unlocks, services string
		err := row.Scan(&d.DeviceID, &d.Level, &d.MaxPercent, &d.MaxDurationSeconds, &unlocks,
			&d.Name, millis{&d.LastSeen}, &d.Requested, &d.Profile,
			&services, &d.Removed, &d.Via,
			&d.Spelling, &d.ConfirmedProfile, &d.AssumedProfile)
		d.Unlocks, d.Services = strings.Fields(unlocks), strings.Fields(services)
		devices = append(devices, d)
		return err
	}, `SELECT device_id, COALESCE(level, ''), max_percent, max_duration_seconds, COALESCE(unlocks, ''),
		  COALESCE(name, ''), last_seen, COALESCE(requested, ''), COALESCE(profile, ''),
		  COALESCE(services, ''), COALESCE(removed, TRUE), COALESCE(via, ''),
		  COALESCE(NULLIF(spelling, ''), device_id), COALESCE(confirmed_profile, ''), COALESCE(assumed_profile, '')
		FROM (SELECT * FROM grants WHERE tenant = $1) g
		FULL JOIN (SELECT * FROM devices WHERE tenant = $1) d USING (device_id)
		ORDER BY device_id`, tenant)
	return devices, err
}
