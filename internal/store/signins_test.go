package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/store"
)

func signIns(t *testing.T, s, reader *store.Store, tenant string) {
	ctx, now := t.Context(), time.Now().Truncate(time.Millisecond)
	later := now.Add(time.Hour)
	// Other cases look across tenants at what has ended.
	defer func() {
		require.NoError(t, s.RevokeAll(ctx, tenant, ""))
		require.Empty(t, must(reader.Credentials(ctx, tenant)))
		require.NoError(t, s.SweepCredentials(ctx, time.Now().Add(time.Second)))
		require.Empty(t, must(reader.FindSignIns(ctx, tenant)), "an address is not kept once its credentials have gone")
	}()
	lapses := func() map[string]time.Time {
		byID := map[string]time.Time{}
		for _, c := range must(reader.Credentials(ctx, tenant)) {
			byID[c.ID] = c.LapsesAt
		}
		return byID
	}
	for _, user := range []string{"gone", "here", "earlier", "local"} {
		require.NoError(t, s.AddCredential(ctx, store.Credential{ID: user, Tenant: tenant, User: user}))
	}
	gone := store.SignIn{Tenant: tenant, User: "gone", Name: "Ada_L@example.com", At: now, LapsesAt: time.UnixMilli(5)}
	require.NoError(t, s.NoteSignIn(ctx, gone))
	require.NoError(
		t,
		s.NoteSignIn(
			ctx,
			store.SignIn{Tenant: tenant, User: "here", Name: "adall@example.com", At: now, LapsesAt: later},
		),
	)
	require.NoError(t, s.SetMissingLapses(ctx, "local", later.Add(time.Hour)))
	require.NoError(t, s.SetMissingLapses(ctx, "local", later.Add(2*time.Hour)))
	live := map[string]time.Time{"here": later, "earlier": later.Add(time.Hour), "local": {}}
	require.Equal(t, live, lapses())
	require.Contains(
		t,
		must(reader.Expired(ctx)),
		store.Credential{ID: "gone", Tenant: tenant, User: "gone", LapsesAt: gone.LapsesAt},
	)

	require.Equal(t, []store.SignIn{gone}, must(reader.FindSignIns(ctx, "ada_l@")))
	require.Equal(t, []store.SignIn{gone}, must(reader.FindSignIns(ctx, "gone")))
	require.Empty(t, must(reader.FindSignIns(ctx, "%")))

	gone.LapsesAt = later
	require.NoError(t, s.NoteSignIn(ctx, gone))
	require.Equal(t, live, lapses(), "a late sign-in revives nothing")

	require.NoError(t, s.RevokeAll(ctx, "other", ""))
	require.NoError(t, s.RevokeAll(ctx, tenant, "here"))
	require.NoError(t, s.AddCredential(ctx, store.Credential{ID: "made meanwhile", Tenant: tenant, User: "here"}))
	delete(live, "here")
	require.Equal(t, live, lapses())
}
