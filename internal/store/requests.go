package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"
)

// MaxRequests bounds the requests that one credential has waiting.
const MaxRequests = 100

// Request is something that an agent has asked for. It is kept until the owner answers it, or its credential ends.
type Request struct {
	ID, DeviceID string
	// Actor names the agent as the audit log does. It is empty for a request from an earlier version.
	Credential, Actor string
	// Ask is what follows the device in the `gattkeeper grant` command that would allow it.
	Ask, Reason string
	At          time.Time
}

// AddRequest stores a request, and gives it its id and time. If the same agent has already asked for the same thing,
// that request gets the new time and, unless there is none, the new reason. It returns false if the credential has
// MaxRequests others waiting.
func (s *Store) AddRequest(ctx context.Context, tenant string, r Request) (stored bool, err error) {
	id := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{r.DeviceID, r.Credential, r.Actor, r.Ask})))
	err = s.query(ctx, scanInto(&stored),
		`INSERT INTO requests (tenant, id, device_id, credential, actor, ask, reason, at)
		 SELECT $1, $2, $3, $4, $5, $6, $7, CAST($8 AS BIGINT)
		 WHERE (SELECT count(*) FROM requests WHERE tenant = $1 AND credential = $4 AND id <> $2) < $9
		 ON CONFLICT (tenant, id) DO UPDATE SET at = $8, reason = COALESCE(NULLIF($7, ''), requests.reason)
		 RETURNING TRUE`,
		tenant, id, r.DeviceID, r.Credential, r.Actor, r.Ask, r.Reason, now(), MaxRequests)
	return stored, err
}

// Requests lists the tenant's requests, oldest first.
func (s *Store) Requests(ctx context.Context, tenant string) (requests []Request, err error) {
	err = s.query(ctx, func(row *sql.Rows) error {
		var r Request
		err := row.Scan(&r.ID, &r.DeviceID, &r.Credential, &r.Actor, &r.Ask, &r.Reason, millis{&r.At})
		requests = append(requests, r)
		return err
	}, `SELECT id, device_id, credential, actor, ask, reason, at FROM requests WHERE tenant = $1 ORDER BY at, id`,
		tenant)
	return requests, err
}

// DeleteRequest removes a request that the owner has answered.
func (s *Store) DeleteRequest(ctx context.Context, tenant, id string) error {
	return s.exec(ctx, `DELETE FROM requests WHERE tenant = $1 AND id = $2`, tenant, id)
}

// deleteRevokedRequests goes with each revocation, so that the owner is not asked on behalf of an agent that has gone.
const deleteRevokedRequests = `DELETE FROM requests WHERE tenant = $1
	AND credential IN (SELECT id FROM credentials WHERE tenant = $1 AND revoked_at > 0)`
