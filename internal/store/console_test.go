package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// These are the cases of the suite for what the console stores.

func requests(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	ask := func(credential, ask, reason string) bool {
		r := store.Request{DeviceID: "X", Credential: credential, Actor: credential, Ask: ask, Reason: reason}
		return must(s.AddRequest(ctx, tenant, r))
	}
	waiting := func() []string {
		return lists.Map(must(reader.Requests(ctx, tenant)), func(r store.Request) string {
			return r.Actor + " " + r.Ask + " " + r.Reason
		})
	}
	require.True(t, ask("first", "write", "old") && ask("first", "write", "new") && ask("first", "write", ""))
	require.True(t, ask("second", "write", "other"))
	require.ElementsMatch(t, []string{"first write new", "second write other"}, waiting())

	for i := range store.MaxRequests - 1 {
		require.True(t, ask("second", fmt.Sprint(i), ""))
	}
	require.False(t, ask("second", "one too many", ""))
	require.True(t, ask("second", "write", "again"), "one that waits can still be repeated")

	require.NoError(t, s.AddCredential(ctx, store.Credential{ID: "second", Tenant: tenant}))
	require.NoError(t, s.Revoke(ctx, tenant, "second"))
	require.NoError(t, s.SweepCredentials(ctx, time.Now().Add(time.Second)))
	require.Equal(t, []string{"first write new"}, waiting())
	require.NoError(t, s.DeleteRequest(ctx, tenant, must(reader.Requests(ctx, tenant))[0].ID))
	require.Empty(t, waiting())
}

func merges(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	require.NoError(t, s.Remember(ctx, tenant, "A", "Motor", ""))
	require.NoError(t, s.SetNickname(ctx, tenant, "A", "Blue"))
	require.NoError(t, s.SetProfile(ctx, tenant, "A", "motor"))
	require.True(t, must(s.AddRequest(ctx, tenant, store.Request{DeviceID: "A", Ask: "read"})))
	for _, ids := range [][2]string{{"A", "B"}, {"B", "C"}} {
		require.NoError(t, s.Remember(ctx, tenant, ids[1], "Motor", ""))
		require.NoError(t, s.Merge(ctx, tenant, ids[0], ids[1]))
	}
	list := must(reader.Devices(ctx, tenant))
	require.Len(t, list, 1)
	d := list[0]
	require.Equal(t, []any{"C", "Blue", "motor", true}, []any{d.DeviceID, d.Nickname, d.Profile, d.Settled})
	require.Equal(t, []string{"A", "B"}, d.EarlierIDs)
	require.Len(t, d.Requests, 1)
	require.Equal(t, map[string]string{"C": "Blue"}, must(reader.Nicknames(ctx, tenant)))

	require.NoError(t, s.Remember(ctx, tenant, "A", "Motor", ""))
	require.Empty(t, must(reader.RenamedTo(ctx, tenant, "A")), "an id that turns up again is a device of its own")
	require.NoError(t, s.Merge(ctx, tenant, "C", "A"))
	require.Equal(t, []string{"B", "C"}, must(reader.Devices(ctx, tenant))[0].EarlierIDs)
}

func eases(t *testing.T, s, reader *store.Store, tenant string) {
	ctx, now := t.Context(), time.Now().Truncate(time.Millisecond)
	eased := func() []any {
		g := must(reader.Grant(ctx, tenant, "X"))
		return []any{g.EasedPercent, max(g.EasedUntil.Sub(now), -time.Hour)}
	}
	require.NoError(t, s.Ease(ctx, tenant, "X", 5, now.Add(-time.Minute)))
	require.NoError(t, s.Ease(ctx, tenant, "X", 10, now.Add(time.Hour)))
	require.NoError(t, s.Ease(ctx, tenant, "X", 30, now.Add(time.Minute)))
	require.NoError(t, s.ProlongEase(ctx, tenant, "X", now.Add(time.Second)))
	require.Equal(t, []any{10.0, time.Hour}, eased(), "only one that has ended gives way to a higher level")
	require.NoError(t, s.ProlongEase(ctx, tenant, "X", now.Add(2*time.Hour)))
	require.Equal(t, []any{10.0, 2 * time.Hour}, eased())
	require.Equal(t, []string{"X"}, must(s.EasedDevices(ctx, tenant)))
	require.NoError(t, s.LiftEase(ctx, tenant, ""))
	require.Empty(t, must(s.EasedDevices(ctx, tenant)))
	require.NoError(t, s.ProlongEase(ctx, tenant, "X", now.Add(3*time.Hour)))
	require.Equal(t, []any{10.0, -time.Hour}, eased())
}

func searches(t *testing.T, s, reader *store.Store, tenant string) {
	ctx, start := t.Context(), time.Now().Add(time.Hour)
	outcomes := []string{"ok", "guard_denied", "timeout", "ok"}
	for i := range 12 {
		require.NoError(t, s.Append(ctx, tenant, store.Entry{
			At:       start.Add(time.Duration(i) * time.Hour),
			Actor:    fmt.Sprint("agent ", i%2),
			DeviceID: fmt.Sprint("D", i%3),
			Outcome:  outcomes[i%4],
			Detail:   fmt.Sprint(i),
		}))
	}
	at := func(hours time.Duration) time.Time { return start.Add(hours * time.Hour) }
	for want, search := range map[string]store.Search{
		"[10 9 7 6]": {DeviceIDs: []string{"D0", "D1"}, Limit: 4},
		"[9 7 3 1]":  {DeviceIDs: []string{"D0", "D1"}, Actors: []string{"agent 1", "gone", "also gone"}, Limit: 9},
		"[11 10 9]":  {Actors: []string{"agent 0", "agent 1"}, Limit: 3},
		"[9 5 1]":    {Outcomes: store.Refused, Limit: 9},
		"[10 6 2]":   {Outcomes: store.Failed, Limit: 9},
		"[4 3]":      {Outcomes: store.Succeeded, Since: at(3), Until: at(7), Limit: 9},
		"[]":         {DeviceIDs: []string{}, Limit: 9},
	} {
		found := lists.Map(must(reader.Entries(ctx, tenant, search)), func(e store.Entry) string { return e.Detail })
		require.Equal(t, want, fmt.Sprint(found))
	}
	require.Equal(t, []string{"agent 0", "agent 1"}, must(reader.AuditActors(ctx, tenant)))
	require.Equal(t, []string{"D0", "D1", "D2"}, must(reader.AuditDeviceIDs(ctx, tenant)))
}

func makers(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	for _, maker := range []string{"ends", "is revoked"} {
		for _, c := range []store.Credential{
			{ID: maker, Kind: "session"},
			{ID: maker + ": link", Kind: "session", MadeBy: maker},
			{ID: maker + ": token", Kind: "token", MadeBy: maker},
			{ID: maker + ": token's token", Kind: "token", MadeBy: maker + ": token"},
		} {
			c.Tenant = tenant
			require.NoError(t, s.AddCredential(ctx, c))
		}
	}
	live := func() []string {
		return lists.Map(must(reader.Credentials(ctx, tenant)), func(c store.Credential) string { return c.ID })
	}
	require.NoError(t, s.End(ctx, tenant, "ends"))
	require.NoError(t, s.Revoke(ctx, tenant, "is revoked"))
	require.Equal(t, []string{"ends: token", "ends: token's token"}, live())
	// Other cases look across tenants at what has ended.
	require.NoError(t, s.SweepCredentials(ctx, time.Now().Add(time.Second)))
}
