package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// Device is a device that has a grant, has been connected to, or was asked for.
type Device struct {
	Grant
	// Name is the device's own name. Nickname is the owner's name for it, if they have given one.
	Name, Nickname string
	// The times are zero for a device that only has a grant.
	FirstSeen, LastSeen time.Time
	// Settled says that the owner need not be asked whether this is an earlier device under a new id.
	Settled bool
	// EarlierIDs are the ids that it has had before.
	EarlierIDs []string
	// Requests are those that wait for the owner's answer, oldest first.
	Requests []Request
	Profile  string
	// Model is the group of the profile's models that it was last identified as, or LeftOut. It is empty if not known.
	Model string
	// AssumedProfile is the profile that a refused request would have assumed from the device's name.
	AssumedProfile string
	Services       []string
	// Via names the bridge that has the device, if any. Spelling is the id as that bridge, or the owner, wrote it.
	Via, Spelling string
	// Removed says that the owner has taken it off the console's list.
	Removed bool
}

const (
	deleteGrant    = `DELETE FROM grants WHERE tenant = $1 AND device_id = $2`
	deleteDevice   = `DELETE FROM devices WHERE tenant = $1 AND device_id = $2`
	deleteRequests = `DELETE FROM requests WHERE tenant = $1 AND device_id = $2`
)

// Forget removes a device, its grant and its requests. The audit log keeps its entries.
func (s *Store) Forget(ctx context.Context, tenant, deviceID string) error {
	return s.commit(ctx, []string{deleteGrant, deleteDevice, deleteRequests}, tenant, deviceID)
}

// Remember notes a device that a scan has found.
func (s *Store) Remember(ctx context.Context, tenant, deviceID, name, via string) error {
	return s.exec(ctx,
		`INSERT INTO devices (tenant, device_id, name, first_seen, last_seen, via, edge)
		 VALUES ($1, $2, $3, $4, $4, $5, 'radio')
		 ON CONFLICT (tenant, device_id) DO UPDATE SET last_seen = $4, via = COALESCE(NULLIF($5, ''), devices.via),
		   edge = CASE WHEN devices.via = '' THEN 'radio' ELSE devices.edge END,
		   name = COALESCE(NULLIF($3, ''), devices.name)`,
		tenant, deviceID, name, now(), via)
}

// Register puts a device on the console's list, with no more access than it had. An empty name or list of services
// keeps the stored one, and a device that already belongs to a bridge stays with it.
func (s *Store) Register(ctx context.Context, tenant string, c Claim) error {
	return s.exec(ctx,
		`INSERT INTO devices (tenant, device_id, name, first_seen, last_seen, services, edge, spelling)
		 VALUES ($1, $2, $3, $4, $4, $5, $6, $7)
		 ON CONFLICT (tenant, device_id) DO UPDATE SET removed = FALSE,
		   name = COALESCE(NULLIF($3, ''), devices.name), services = COALESCE(NULLIF($5, ''), devices.services)`,
		tenant, c.DeviceID, c.Name, now(), strings.Join(c.Services, " "), c.Bridge, c.Spelling)
}

// Remove takes a device off the console's list and away from its bridge, and forgets its limits. Its row stays, so that
// it is still known to move or heat, and still has a name in the audit log.
func (s *Store) Remove(ctx context.Context, tenant, deviceID string) error {
	return s.commit(ctx, []string{
		`UPDATE devices SET removed = TRUE, edge = '', via = '' WHERE tenant = $1 AND device_id = $2`,
		`UPDATE grants SET max_percent = NULL, max_duration_seconds = NULL, eased_until = 0
		 WHERE tenant = $1 AND device_id = $2`,
		deleteRequests,
	}, tenant, deviceID)
}

// IsRemoved reports whether the owner has taken a device off the console's list.
func (s *Store) IsRemoved(ctx context.Context, tenant, deviceID string) (removed bool, err error) {
	err = s.query(ctx, scanInto(&removed),
		`SELECT removed FROM devices WHERE tenant = $1 AND device_id = $2`, tenant, deviceID)
	return removed, err
}

// SetProfile notes that a remembered device fits a profile that moves or heats.
func (s *Store) SetProfile(ctx context.Context, tenant, deviceID, profile string) error {
	return s.exec(ctx, `UPDATE devices SET profile = $3 WHERE tenant = $1 AND device_id = $2`,
		tenant, deviceID, profile)
}

// LeftOut is the Model of a device that its profile recognises, and does not drive.
const LeftOut = "-"

// SetModel notes which model a remembered device has turned out to be.
func (s *Store) SetModel(ctx context.Context, tenant, deviceID, model string) error {
	return s.exec(ctx, `UPDATE devices SET model = $3 WHERE tenant = $1 AND device_id = $2 AND model <> $3`,
		tenant, deviceID, model)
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
	earlierIDs, err := s.earlierIDs(ctx, tenant)
	if err != nil {
		return nil, err
	}
	requests, err := s.Requests(ctx, tenant)
	if err != nil {
		return nil, err
	}
	requestsOf := map[string][]Request{}
	for _, r := range requests {
		requestsOf[r.DeviceID] = append(requestsOf[r.DeviceID], r)
	}
	var devices []Device
	err = s.query(ctx, func(row *sql.Rows) error {
		var d Device
		var unlocks, services string
		err := row.Scan(&d.DeviceID, &d.Level, &d.MaxPercent, &d.MaxDurationSeconds, &unlocks,
			&d.ConfirmedProfile, &d.EasedPercent, millis{&d.EasedUntil},
			&d.Name, &d.Nickname, millis{&d.FirstSeen}, millis{&d.LastSeen}, &d.Settled,
			&d.Profile, &d.AssumedProfile, &services, &d.Removed,
			&d.Via, &d.Spelling, &d.Model)
		d.Unlocks, d.Services = strings.Fields(unlocks), strings.Fields(services)
		d.EarlierIDs, d.Requests = earlierIDs[d.DeviceID], requestsOf[d.DeviceID]
		devices = append(devices, d)
		return err
	}, `SELECT device_id, COALESCE(level, ''), max_percent, max_duration_seconds, COALESCE(unlocks, ''),
		  COALESCE(confirmed_profile, ''), COALESCE(eased_percent, 0), eased_until,
		  COALESCE(name, ''), COALESCE(nickname, ''), first_seen, last_seen, COALESCE(settled, FALSE),
		  COALESCE(profile, ''), COALESCE(assumed_profile, ''), COALESCE(services, ''), COALESCE(removed, TRUE),
		  COALESCE(via, ''), COALESCE(NULLIF(spelling, ''), device_id), COALESCE(model, '')
		FROM (SELECT * FROM grants WHERE tenant = $1) g
		FULL JOIN (SELECT * FROM devices WHERE tenant = $1) d USING (device_id)
		ORDER BY device_id`, tenant)
	return devices, err
}
