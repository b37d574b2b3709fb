package store

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
)

// Claim is a bridge's announcement of a device.
type Claim struct {
	// Spelling is DeviceID as it is shown.
	DeviceID, Spelling, Name string
	Services                 []string
	// Bridge identifies the user or gateway whose bridge it is, and Via is their name. In the database, Bridge is the
	// column edge.
	Bridge, Via string
	// Tagged says that the id includes that bridge's tag, and so cannot belong to another bridge.
	Tagged bool
}

// Claim registers a device to a bridge, at the level none if it has no grant. It returns false if the id belongs to
// another bridge or to the local radio, or has a grant that was not made for this bridge.
func (s *Store) Claim(ctx context.Context, tenant string, c Claim) (claimed bool, err error) {
	err = s.query(ctx, scanInto(&claimed),
		`INSERT INTO devices (tenant, device_id, name, first_seen, last_seen, services, edge, via, spelling)
		 SELECT $1, $2, $3, CAST($4 AS BIGINT), CAST($4 AS BIGINT), $5, $6, $7, $8
		 WHERE $9 OR EXISTS (SELECT 1 FROM devices WHERE tenant = $1 AND device_id = $2 AND edge = $6)
		   OR NOT EXISTS (SELECT 1 FROM grants
		     WHERE tenant = $1 AND device_id = $2 AND (level <> 'none' OR unlocks <> ''))
		 ON CONFLICT (tenant, device_id) DO UPDATE SET last_seen = $4, services = $5, edge = $6, via = $7,
		   spelling = $8, removed = FALSE, name = COALESCE(NULLIF($3, ''), devices.name)
		 WHERE $9 OR devices.edge = $6 OR devices.edge = ''
		 RETURNING TRUE`,
		tenant, c.DeviceID, c.Name, now(), strings.Join(c.Services, " "), c.Bridge, c.Via, c.Spelling, c.Tagged)
	if err != nil || !claimed {
		return false, err
	}
	err = s.exec(ctx, `INSERT INTO grants (tenant, device_id, level, unlocks) VALUES ($1, $2, 'none', '')
		ON CONFLICT DO NOTHING`, tenant, c.DeviceID)
	if err != nil {
		return false, err
	}
	return true, s.trimBridge(ctx, tenant, c.Bridge)
}

// trimBridge forgets a bridge's devices that have no access, except the 200 newest. They would otherwise pile up,
// because a browser invents new ids, and any other bridge could too.
func (s *Store) trimBridge(ctx context.Context, tenant, bridge string) error {
	var surplus []string
	err := s.query(ctx, func(row *sql.Rows) error {
		surplus = append(surplus, "")
		return row.Scan(&surplus[len(surplus)-1])
	}, `SELECT device_id FROM devices JOIN grants USING (tenant, device_id)
		WHERE tenant = $1 AND edge = $2 AND level = 'none'
		ORDER BY last_seen DESC LIMIT 10 OFFSET 200`, tenant, bridge)
	for _, id := range surplus {
		err = cmp.Or(err, s.Forget(ctx, tenant, id))
	}
	return err
}

// Via returns the name of the bridge that a device belongs to, or "".
func (s *Store) Via(ctx context.Context, tenant, deviceID string) (via string, err error) {
	err = s.query(ctx, scanInto(&via), `SELECT via FROM devices WHERE tenant = $1 AND device_id = $2`, tenant, deviceID)
	return via, err
}
