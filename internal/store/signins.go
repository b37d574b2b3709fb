package store

import (
	"context"
	"database/sql"
	"time"
)

// SignIn is someone's latest sign-in through a provider.
type SignIn struct {
	Tenant, User, Name string
	// At is zero for a sign-in under an earlier version, which did not record the time.
	At time.Time
	// LapsesAt is when every credential of this user in this tenant ends.
	LapsesAt time.Time
}

// NoteSignIn records a sign-in, which postpones the lapse of the user's credentials. Those that have already lapsed
// are revoked first, because no server may have been running to do that.
func (s *Store) NoteSignIn(ctx context.Context, in SignIn) error {
	return s.commit(ctx, []string{
		`UPDATE credentials SET revoked_at = $3 WHERE tenant = $1 AND user_id = $2 AND revoked_at = 0
			AND EXISTS (SELECT 1 FROM sign_ins WHERE tenant = $1 AND user_id = $2 AND lapses_at BETWEEN 1 AND $3)`,
		`INSERT INTO sign_ins (tenant, user_id, signed_in_at, name, lapses_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (tenant, user_id) DO UPDATE SET signed_in_at = $3, name = $4, lapses_at = $5`,
	}, in.Tenant, in.User, toMillis(in.At), in.Name, toMillis(in.LapsesAt))
}

// SetMissingLapses gives a lapse time to credentials that have none, because an earlier version made them. That
// version may still be running beside this one. It skips those of localUser, whom no provider vouches for.
func (s *Store) SetMissingLapses(ctx context.Context, localUser string, lapsesAt time.Time) error {
	if err := s.exec(ctx, `UPDATE sign_ins SET lapses_at = $1 WHERE lapses_at = 0`, toMillis(lapsesAt)); err != nil {
		return err
	}
	return s.exec(ctx, `INSERT INTO sign_ins (tenant, user_id, name, signed_in_at, lapses_at)
		SELECT c.tenant, c.user_id,
		  MAX(CASE WHEN c.kind = 'session' AND c.name <> 'browser' THEN c.name ELSE '' END), 0, CAST($2 AS BIGINT)
		FROM credentials c`+withLapse+` WHERE p.tenant IS NULL AND c.user_id <> $1 AND c.revoked_at = 0
		GROUP BY c.tenant, c.user_id ON CONFLICT (tenant, user_id) DO NOTHING`, localUser, toMillis(lapsesAt))
}

// SignInName returns the name under which a user last signed in through a provider, or "".
func (s *Store) SignInName(ctx context.Context, tenant, user string) (name string, err error) {
	err = s.query(ctx, scanInto(&name), `SELECT name FROM sign_ins WHERE tenant = $1 AND user_id = $2`, tenant, user)
	return name, err
}

// FindSignIns searches all tenants, for the operator. It returns the sign-ins whose name contains text, in any letter
// case, or whose tenant or user equals text.
func (s *Store) FindSignIns(ctx context.Context, text string) (found []SignIn, err error) {
	err = s.query(ctx, func(row *sql.Rows) error {
		var in SignIn
		err := row.Scan(&in.Tenant, &in.User, &in.Name, millis{&in.At}, millis{&in.LapsesAt})
		found = append(found, in)
		return err
	}, `SELECT tenant, user_id, name, signed_in_at, lapses_at FROM sign_ins
		WHERE tenant = $1 OR user_id = $1 OR replace(lower(name), lower($1), '') <> lower(name)
		ORDER BY name, tenant, user_id`, text)
	return found, err
}

// RevokeAll ends every credential of a user, or of the whole tenant if user is "". It also brings the lapse forward to
// now, which ends any credential that is being made at this moment.
func (s *Store) RevokeAll(ctx context.Context, tenant, user string) error {
	const whose = `tenant = $1 AND ($2 = '' OR user_id = $2)`
	return s.commit(ctx, []string{
		`UPDATE sign_ins SET lapses_at = $3 WHERE ` + whose,
		`UPDATE credentials SET revoked_at = $3 WHERE revoked_at = 0 AND ` + whose,
		deleteRevokedRequests,
	}, tenant, user, now())
}
