package store

import (
	"context"
	"database/sql"
	"time"
)

// Credential is one way in to a tenant: a token, a browser's session or an OAuth grant.
// A zero time means never, or not yet.
type Credential struct {
	ID, Tenant, User, Role, Kind, Name string
	// ClientID and Audience are those of an OAuth grant.
	ClientID, Audience string
	// Browser describes the browser that has a session, such as "Chrome on Android".
	Browser string
	// MadeBy is the credential with which this one was made. Parent is the token, if any, that it goes back to. Revoke
	// and End say what each means for this one.
	MadeBy, Parent               string
	CreatedAt, ExpiresAt, UsedAt time.Time
	// LapsesAt is when it ends unless its user signs in through the provider again. It is stored with their SignIn.
	LapsesAt time.Time
}

// Secret is the hash of something that proves a credential, for one purpose.
type Secret struct {
	Hash, Purpose string
	// Terms is what else must match when it is used.
	Terms              string
	ExpiresAt, SpentAt time.Time
}

// millis scans a column of Unix milliseconds.
type millis struct{ time *time.Time }

func (m millis) Scan(column any) error {
	if value, _ := column.(int64); value != 0 {
		*m.time = time.UnixMilli(value)
	}
	return nil
}

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func now() int64 { return time.Now().UnixMilli() }

const (
	selectCredential = `SELECT c.id, c.tenant, c.user_id, c.role, c.kind, c.name, c.client_id, c.audience, c.parent_id,
		c.made_by, c.browser, c.created_at, c.expires_at, c.used_at, p.lapses_at`
	withLapse = ` LEFT JOIN sign_ins p ON p.tenant = c.tenant AND p.user_id = c.user_id`
	// isLive takes the time as $2.
	isLive = `c.revoked_at = 0 AND (c.expires_at = 0 OR c.expires_at > $2)
		AND (COALESCE(p.lapses_at, 0) = 0 OR p.lapses_at > $2)`
)

func (c *Credential) columns() []any {
	return []any{
		&c.ID, &c.Tenant, &c.User, &c.Role, &c.Kind, &c.Name, &c.ClientID, &c.Audience, &c.Parent,
		&c.MadeBy, &c.Browser,
		millis{&c.CreatedAt}, millis{&c.ExpiresAt}, millis{&c.UsedAt}, millis{&c.LapsesAt},
	}
}

func (s *Store) credentials(ctx context.Context, where string, args ...any) (list []Credential, err error) {
	err = s.query(ctx, func(row *sql.Rows) error {
		list = append(list, Credential{})
		return row.Scan(list[len(list)-1].columns()...)
	}, selectCredential+` FROM credentials c`+withLapse+` WHERE `+where+` ORDER BY c.created_at, c.id`, args...)
	return list, err
}

// AddCredential stores a credential. It cannot be used until AddSecret has given it a secret.
func (s *Store) AddCredential(ctx context.Context, c Credential) error {
	return s.exec(ctx, `INSERT INTO credentials VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 0, 0, $12, '')`,
		c.ID, c.Tenant, c.User, c.Role, c.Kind, c.Name, c.ClientID, c.Audience, c.Parent,
		toMillis(c.CreatedAt), toMillis(c.ExpiresAt), c.MadeBy)
}

// Credentials lists a tenant's live credentials, oldest first.
func (s *Store) Credentials(ctx context.Context, tenant string) ([]Credential, error) {
	return s.credentials(ctx, `c.tenant = $1 AND `+isLive, tenant, now())
}

// RevokedSince lists the revoked credentials of all tenants. It is how a server learns of other processes' revocations.
func (s *Store) RevokedSince(ctx context.Context, since time.Time) ([]Credential, error) {
	return s.credentials(ctx, `c.revoked_at >= $1`, toMillis(since))
}

// Expired lists the credentials of all tenants that have expired or lapsed, and are not yet revoked.
func (s *Store) Expired(ctx context.Context) ([]Credential, error) {
	// There are two queries because each can use an index, and one query with OR would use neither.
	expired, err := s.credentials(ctx, `c.revoked_at = 0 AND c.expires_at BETWEEN 1 AND $1`, now())
	if err != nil {
		return nil, err
	}
	lapsed, err := s.credentials(ctx, `c.id IN (SELECT l.id FROM sign_ins i CROSS JOIN credentials l
		WHERE i.lapses_at BETWEEN 1 AND $1 AND l.tenant = i.tenant AND l.user_id = i.user_id AND l.revoked_at = 0)`,
		now())
	return append(expired, lapsed...), err
}

// Revoke ends a credential that is no longer trusted, with everything that it made, and that those made in turn.
func (s *Store) Revoke(ctx context.Context, tenant, id string) error {
	return s.endFamily(ctx, tenant, id, `c.made_by = family.id`)
}

// End is Revoke for a credential that has expired or signed out. Of what a browser made, it ends only the sign-in links
// that have not been used, so that an assistant stays connected after the browser that approved it has gone.
func (s *Store) End(ctx context.Context, tenant, id string) error {
	return s.endFamily(ctx, tenant, id, `c.made_by = family.id AND c.kind = 'session' AND c.used_at = 0`)
}

// endFamily ends a credential, and in turn each that has one of the ended ones as its Parent or meets the condition.
func (s *Store) endFamily(ctx context.Context, tenant, id, condition string) error {
	return s.commit(ctx, []string{`WITH RECURSIVE family (id) AS (
		  SELECT CAST($2 AS TEXT)
		  UNION SELECT c.id FROM credentials c JOIN family ON c.parent_id = family.id OR ` + condition + `
		  WHERE c.tenant = $1)
		UPDATE credentials SET revoked_at = $3
		WHERE tenant = $1 AND id IN (SELECT id FROM family) AND revoked_at = 0`,
		deleteRevokedRequests,
	}, tenant, id, now())
}

// DescribeSession stores the name and the browser of a session that has just been opened.
func (s *Store) DescribeSession(ctx context.Context, c Credential) error {
	return s.exec(ctx, `UPDATE credentials SET name = $3, browser = $4 WHERE tenant = $1 AND id = $2`,
		c.Tenant, c.ID, c.Name, c.Browser)
}

// NoteUse records that a credential was used just now. It also moves the expiry to c.ExpiresAt, if that is later.
func (s *Store) NoteUse(ctx context.Context, c Credential) error {
	return s.exec(ctx, `UPDATE credentials
		SET used_at = $3, expires_at = CASE WHEN expires_at < $4 THEN $4 ELSE expires_at END
		WHERE tenant = $1 AND id = $2`,
		c.Tenant, c.ID, now(), toMillis(c.ExpiresAt))
}

// AddSecret stores a secret that proves c.
func (s *Store) AddSecret(ctx context.Context, c Credential, secret Secret) error {
	return s.exec(ctx, `INSERT INTO secrets VALUES ($1, $2, $3, $4, $5, $6, 0)`,
		secret.Hash, c.Tenant, c.ID, secret.Purpose, secret.Terms, toMillis(secret.ExpiresAt))
}

// FindSecret returns a secret, spent or not, and its credential, if both are live. Otherwise both are zero.
func (s *Store) FindSecret(ctx context.Context, hash string) (c Credential, secret Secret, err error) {
	columns := append(c.columns(),
		&secret.Hash, &secret.Purpose, &secret.Terms, millis{&secret.ExpiresAt}, millis{&secret.SpentAt})
	err = s.query(ctx, scanInto(columns...), selectCredential+`, s.hash, s.purpose, s.terms, s.expires_at, s.spent_at
		FROM secrets s JOIN credentials c ON c.id = s.credential_id AND c.tenant = s.tenant`+withLapse+`
		WHERE s.hash = $1 AND (s.expires_at = 0 OR s.expires_at > $2) AND `+isLive, hash, now())
	return c, secret, err
}

// Spend marks a secret as spent. It returns true to exactly one caller, among all processes.
func (s *Store) Spend(ctx context.Context, tenant, hash string) (first bool, err error) {
	err = s.query(ctx, func(row *sql.Rows) error {
		first = true
		return row.Scan(&hash)
	}, `UPDATE secrets SET spent_at = $3 WHERE tenant = $1 AND hash = $2 AND spent_at = 0 RETURNING hash`,
		tenant, hash, now())
	return first, err
}

// SpendWithSiblings spends every secret that c has for the same purpose, unless this one is spent already.
// They are kept until keepUntil, so that reuse can be noticed.
func (s *Store) SpendWithSiblings(ctx context.Context, c Credential, secret Secret, keepUntil time.Time) error {
	return s.exec(ctx, `UPDATE secrets SET spent_at = $4, expires_at = $6
		WHERE tenant = $1 AND credential_id = $2 AND purpose = $3 AND spent_at = 0
		AND EXISTS (SELECT 1 FROM secrets WHERE hash = $5 AND spent_at = 0)`,
		c.Tenant, c.ID, secret.Purpose, now(), secret.Hash, toMillis(keepUntil))
}

// SweepCredentials deletes the secrets and credentials that ended before a time, the lapsed sign-ins that have no
// credential left, and the clients that have no grant and were last approved more than a year ago.
func (s *Store) SweepCredentials(ctx context.Context, before time.Time) error {
	const ended = `revoked_at BETWEEN 1 AND $1`
	return s.commit(ctx, []string{
		`DELETE FROM secrets WHERE expires_at BETWEEN 1 AND $1
			OR credential_id IN (SELECT id FROM credentials WHERE ` + ended + `)`,
		`DELETE FROM credentials WHERE ` + ended,
		`DELETE FROM sign_ins WHERE lapses_at BETWEEN 1 AND $1
			AND NOT EXISTS (SELECT 1 FROM credentials c
			  WHERE c.tenant = sign_ins.tenant AND c.user_id = sign_ins.user_id)`,
		`DELETE FROM clients WHERE approved_at > 0 AND approved_at + 31536000000 < $1
			AND id NOT IN (SELECT client_id FROM credentials)`,
	}, toMillis(before))
}
