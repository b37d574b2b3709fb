package store

import (
	"context"
	"database/sql"
)

// This file keeps track of which device is which when ids change.

// retireID takes the old id as $2 and the new one as $3. It is the last step of giving a device a new id.
var retireID = []string{
	`UPDATE requests SET device_id = $3 WHERE tenant = $1 AND device_id = $2`,
	deleteGrant, deleteDevice,
	`UPDATE renames SET new_id = $3 WHERE tenant = $1 AND new_id = $2`,
	`INSERT INTO renames (tenant, old_id, new_id) VALUES ($1, $2, $3)
	 ON CONFLICT (tenant, old_id) DO UPDATE SET new_id = $3`,
	`DELETE FROM renames WHERE tenant = $1 AND old_id = new_id`,
}

// Rename moves what is known of a device to the id that pairing has given it. What the owner has already decided under
// the new id stands.
func (s *Store) Rename(ctx context.Context, tenant, from, to string) error {
	return s.commit(ctx, append([]string{
		`UPDATE grants SET device_id = $3 WHERE tenant = $1 AND device_id = $2
		 AND NOT EXISTS (SELECT 1 FROM grants WHERE tenant = $1 AND device_id = $3)`,
		`UPDATE devices SET device_id = $3 WHERE tenant = $1 AND device_id = $2
		 AND NOT EXISTS (SELECT 1 FROM devices WHERE tenant = $1 AND device_id = $3)`,
	}, retireID...), tenant, from, to)
}

// Merge records the owner's word that the device with the id to is the one that had the id from. It takes over the
// nickname, the requests and the profile that locks it. The caller carries the grant over first.
func (s *Store) Merge(ctx context.Context, tenant, from, to string) error {
	const ofEarlier = ` FROM devices e WHERE e.tenant = $1 AND e.device_id = $2)`
	return s.commit(ctx, append([]string{
		`UPDATE devices SET settled = TRUE,
		   nickname = COALESCE(NULLIF(nickname, ''), (SELECT e.nickname` + ofEarlier + `, ''),
		   profile = COALESCE(NULLIF(profile, ''), (SELECT e.profile` + ofEarlier + `, '')
		 WHERE tenant = $1 AND device_id = $3`,
	}, retireID...), tenant, from, to)
}

// Settle records that a device is not an earlier one under a new id.
func (s *Store) Settle(ctx context.Context, tenant, deviceID string) error {
	return s.exec(ctx, `UPDATE devices SET settled = TRUE WHERE tenant = $1 AND device_id = $2`, tenant, deviceID)
}

// selectRenames leaves out an old id that has turned up again, since that shows it to be another device's.
const selectRenames = `SELECT old_id, new_id FROM renames WHERE tenant = $1
	AND NOT EXISTS (SELECT 1 FROM devices WHERE tenant = $1 AND device_id = old_id)`

// RenamedTo returns the id that has replaced oldID, or "".
func (s *Store) RenamedTo(ctx context.Context, tenant, oldID string) (newID string, err error) {
	err = s.query(ctx, scanInto(new(string), &newID), selectRenames+` AND old_id = $2`, tenant, oldID)
	return newID, err
}

// earlierIDs lists each device's earlier ids, by its present one.
func (s *Store) earlierIDs(ctx context.Context, tenant string) (map[string][]string, error) {
	earlier := map[string][]string{}
	return earlier, s.query(ctx, func(row *sql.Rows) error {
		var oldID, newID string
		err := row.Scan(&oldID, &newID)
		earlier[newID] = append(earlier[newID], oldID)
		return err
	}, selectRenames+` ORDER BY old_id`, tenant)
}

// SetNickname stores the owner's name for a device. An empty one removes it.
func (s *Store) SetNickname(ctx context.Context, tenant, deviceID, nickname string) error {
	return s.exec(ctx, `UPDATE devices SET nickname = $3 WHERE tenant = $1 AND device_id = $2`,
		tenant, deviceID, nickname)
}

// Nicknames returns the nicknames of the devices on the console's list, by id.
func (s *Store) Nicknames(ctx context.Context, tenant string) (map[string]string, error) {
	nicknames := map[string]string{}
	return nicknames, s.query(ctx, func(row *sql.Rows) error {
		var id, nickname string
		err := row.Scan(&id, &nickname)
		nicknames[id] = nickname
		return err
	}, `SELECT device_id, nickname FROM devices WHERE tenant = $1 AND nickname <> '' AND NOT removed`, tenant)
}
