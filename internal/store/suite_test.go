package store_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func TestSQLite(t *testing.T) {
	dir := t.TempDir()
	suite(t, func() *store.Store { return open(t, dir) })
}

func TestPostgreSQL(t *testing.T) {
	url := testenv.Postgres(t).URL
	another := func() *store.Store {
		s := must(store.NewShared(t.TempDir(), url))
		t.Cleanup(func() { assert.NoError(t, s.Close()) })
		return s
	}
	suite(t, another)
	s := another()
	ctx, a, b := t.Context(), s.StopsOf("a"), s.StopsOf("b")
	latchOf := func(stops store.Stops) []any {
		on, generation, err := stops.Latch(ctx)
		return []any{on, generation, err}
	}
	require.NoError(t, errors.Join(a.PressLatch(ctx), a.PressLatch(ctx), a.ArmLatch(ctx, 1)))
	require.Equal(t, []any{true, int64(2), nil}, latchOf(a))
	require.Equal(t, []any{false, int64(0), nil}, latchOf(b))
	require.NoError(t, a.ArmLatch(ctx, 2))
	require.Equal(t, []any{false, int64(2), nil}, latchOf(a))
	require.NoError(t, errors.Join(a.PressLatch(ctx), a.ArmLatch(ctx, 2)))
	require.Equal(t, []any{true, int64(3), nil}, latchOf(a))

	require.NoError(
		t,
		errors.Join(a.SetOwedStop(ctx, "X", "old"), a.SetOwedStop(ctx, "X", "new"), a.ClearOwedStop(ctx, "X", "old")),
	)
	require.Equal(
		t,
		[]map[string]string{{"X": "new"}, {}},
		[]map[string]string{must(a.OwedStops(ctx)), must(b.OwedStops(ctx))},
	)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// suite takes a way to open the same, empty, database as another process would. Each case has a tenant of its own.
func suite(t *testing.T, another func() *store.Store) {
	var starting sync.WaitGroup
	for range 8 {
		s := another()
		starting.Go(func() { assert.NoError(t, s.Open(t.Context()), "stores that start together migrate once") })
	}
	starting.Wait()
	writer, reader := another(), another()
	for name, test := range map[string]func(t *testing.T, writer, reader *store.Store, tenant string){
		"grants": grants, "renames": renames, "devices": devices, "claims": claims, "audit": audit,
		"signals": signals, "credentials": credentials, "secrets": secrets, "clients": clients,
		"sign-ins": signIns, "requests": requests, "merges": merges, "eases": eases, "searches": searches,
		"makers": makers,
	} {
		t.Run(name, func(t *testing.T) { test(t, writer, reader, name) })
	}
	ctx := t.Context()
	require.Empty(t, must(reader.Devices(ctx, "other")))
	require.Empty(t, must(reader.Entries(ctx, "other", store.Search{Limit: 10})))
	require.Empty(t, must(reader.Credentials(ctx, "other")))
	require.Empty(t, must(reader.Signals(ctx, "other", "", time.Time{})))
	require.Empty(t, must(reader.Grant(ctx, "other", "X")).Level)
}

func grants(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	want := store.Grant{DeviceID: "X", Level: "write", MaxPercent: new(15.5), Unlocks: []string{"firmware"}}
	require.NoError(t, s.SetGrant(ctx, tenant, want))
	require.Equal(t, want, must(reader.Grant(ctx, tenant, "X")))
	require.NoError(t, s.SetGrant(ctx, tenant, store.Grant{DeviceID: "X", Level: "read"}))
	require.Equal(
		t,
		store.Grant{DeviceID: "X", Level: "read", MaxPercent: new(15.5), Unlocks: []string{}},
		must(reader.Grant(ctx, tenant, "X")),
	)
}

func renames(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	for _, pair := range [][2]string{{"PRIVATE1", "read"}, {"PRIVATE2", "write"}} {
		require.NoError(t, s.SetGrant(ctx, tenant, store.Grant{DeviceID: pair[0], Level: pair[1]}))
		require.NoError(t, s.Remember(ctx, tenant, pair[0], "Band", ""))
		require.NoError(t, s.Rename(ctx, tenant, pair[0], "IDENTITY"))
	}
	list := must(reader.Devices(ctx, tenant))
	require.Len(t, list, 1)
	require.Equal(
		t,
		[]string{"IDENTITY", "read", "Band"},
		[]string{list[0].DeviceID, list[0].Level, list[0].Name},
		"a grant is carried, and never overridden",
	)
	require.Equal(t, "IDENTITY", must(reader.RenamedTo(ctx, tenant, "PRIVATE2")))
}

func devices(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	require.NoError(
		t,
		s.Register(ctx, tenant, store.Claim{DeviceID: "X", Spelling: "x", Name: "Ünï", Services: []string{"a", "b"}}),
	)
	require.NoError(t, s.Remember(ctx, tenant, "X", "", ""))
	require.NoError(t, s.SetProfile(ctx, tenant, "X", "motor"))
	require.NoError(t, s.SetAssumedProfile(ctx, tenant, "X", "guess"))
	for _, c := range [][3]string{{"control", "guess", "guess"}, {"read", "", "guess"}, {"none", "", ""}} {
		require.NoError(t, s.SetGrant(ctx, tenant, store.Grant{DeviceID: "Y", Level: c[0], ConfirmedProfile: c[1]}))
		require.Equal(t, c[2], must(reader.Grant(ctx, tenant, "Y")).ConfirmedProfile)
		require.Equal(t, c[2], must(reader.Devices(ctx, tenant))[1].ConfirmedProfile)
	}
	require.NoError(t, s.Forget(ctx, tenant, "Y"))
	d := must(reader.Devices(ctx, tenant))[0]
	require.Equal(t, "guess", d.AssumedProfile)
	require.Equal(
		t,
		[]any{"x", "Ünï", []string{"a", "b"}, false},
		[]any{d.Spelling, d.Name, d.Services, d.Removed},
	)
	require.WithinDuration(t, time.Now(), d.LastSeen, time.Hour)
	require.NoError(t, s.Remove(ctx, tenant, "X"))
	d = must(reader.Devices(ctx, tenant))[0]
	require.Equal(t, []any{true, "motor"}, []any{d.Removed, must(reader.Profile(ctx, tenant, "X"))})
	require.NoError(t, s.Forget(ctx, tenant, "X"))
	require.Empty(t, must(reader.Devices(ctx, tenant)))
}

func claims(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	claim := func(id, bridge string) bool {
		return must(s.Claim(ctx, tenant, store.Claim{DeviceID: id, Bridge: bridge, Via: bridge}))
	}
	require.True(t, claim("X", "first"))
	require.Equal(t, "none", must(reader.Grant(ctx, tenant, "X")).Level)
	require.False(t, claim("X", "second"))
	for _, id := range []string{"X", "GRANTED"} {
		require.NoError(t, s.SetGrant(ctx, tenant, store.Grant{DeviceID: id, Level: "read"}))
	}
	require.NoError(t, s.Remember(ctx, tenant, "LOCAL", "", ""))
	require.Equal(
		t,
		[]bool{true, false, false},
		[]bool{claim("X", "first"), claim("GRANTED", "first"), claim("LOCAL", "first")},
	)
	for i := range 205 {
		require.True(t, claim(fmt.Sprint(i), "first"))
	}
	require.Len(t, must(reader.Devices(ctx, tenant)), 203)
	require.Equal(
		t,
		[]string{"first", "read"},
		[]string{must(reader.Via(ctx, tenant, "X")), must(reader.Grant(ctx, tenant, "X")).Level},
	)
}

func audit(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	const reason = "'); DROP TABLE audit; --"
	var last int64
	for age := 5; age > 0; age-- {
		last = must(
			s.Begin(
				ctx,
				tenant,
				store.Entry{At: time.Now().AddDate(0, 0, -age), DeviceID: fmt.Sprint(age % 2), Reason: reason},
			),
		)
	}
	require.NoError(t, s.Conclude(ctx, tenant, last, "ok", ""))
	newest := must(reader.Entries(ctx, tenant, store.Search{Before: 1 << 40, Limit: 1}))[0]
	require.Equal(t, []string{reason, "ok"}, []string{newest.Reason, newest.Outcome})
	require.Len(
		t,
		must(reader.Entries(ctx, tenant, store.Search{DeviceIDs: []string{"1"}, Before: last, Limit: 10})),
		2,
	)
	require.NoError(t, s.SweepAudit(ctx, time.Now().Add(-60*time.Hour)))
	require.Len(t, must(reader.Entries(ctx, tenant, store.Search{Limit: 10})), 2)

	for n := range 300 {
		s.AppendSoon(tenant, store.Entry{At: time.Now(), Detail: fmt.Sprint(n)})
	}
	require.NoError(t, s.Append(ctx, tenant, store.Entry{At: time.Now(), Detail: "last"}))
	all := must(reader.Entries(ctx, tenant, store.Search{Limit: 1000}))
	require.Equal(t, []any{303, "last"}, []any{len(all), all[0].Detail})
	s.AppendSoon(tenant, store.Entry{At: time.Now(), Detail: "alone"})
	require.Eventually(
		t,
		func() bool { return must(reader.Entries(ctx, tenant, store.Search{Limit: 1}))[0].Detail == "alone" },
		30*time.Second,
		5*time.Millisecond,
	)
}

func signals(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	stopped := store.Entry{At: time.Now(), Actor: store.OwnActor, Operation: "stopped", DeviceID: "X", Outcome: "ok"}
	before := must(s.LastOwnAct(ctx, tenant))
	require.NoError(t, s.Append(ctx, tenant, stopped))
	require.Equal(t, "X", must(reader.StopsAfter(ctx, tenant, before))[0].DeviceID)
	require.Empty(t, must(reader.StopsAfter(ctx, tenant, must(s.LastOwnAct(ctx, tenant)))))
	require.Empty(t, must(reader.StopsAfter(ctx, "other", 0)))

	require.NoError(t, s.AddSignal(ctx, tenant, "less", time.Time{}))
	require.NoError(t, s.MarkSignals(ctx, tenant, "ab", must(reader.Signals(ctx, tenant, "ab", time.Time{}))[0].ID))
	require.NoError(t, s.AddSignal(ctx, tenant, "more", time.Time{}))
	presses := must(reader.Signals(ctx, tenant, "ab", time.Time{}))
	require.Equal(
		t,
		[]any{"more", false, "less", true},
		[]any{presses[0].Name, presses[0].Seen, presses[1].Name, presses[1].Seen},
	)
	require.False(t, must(reader.Signals(ctx, tenant, "a", time.Time{}))[1].Seen)
}

func credentials(t *testing.T, s, reader *store.Store, tenant string) {
	ctx := t.Context()
	for _, c := range []store.Credential{
		{ID: "root"}, {ID: "child", Parent: "root"}, {ID: "grandchild", Parent: "child"},
		{ID: "apart"}, {ID: "old", ExpiresAt: time.UnixMilli(5)},
	} {
		c.Tenant = tenant
		require.NoError(t, s.AddCredential(ctx, c))
	}
	require.NoError(t, s.Revoke(ctx, "other", "apart"))
	require.NoError(t, s.Revoke(ctx, tenant, "root"))
	require.NoError(t, s.NoteUse(ctx, store.Credential{Tenant: tenant, ID: "apart"}))
	live := must(reader.Credentials(ctx, tenant))
	require.Len(t, live, 1)
	require.Equal(t, []bool{false, true}, []bool{live[0].UsedAt.IsZero(), live[0].ExpiresAt.IsZero()})
	require.Len(t, must(reader.RevokedSince(ctx, time.Now().Add(-time.Hour))), 3)
	require.Equal(t, "old", must(reader.Expired(ctx))[0].ID)
	require.NoError(t, s.SweepCredentials(ctx, time.Now().Add(time.Second)))
	require.Empty(t, must(reader.RevokedSince(ctx, time.Now().Add(-time.Hour))))
}

func secrets(t *testing.T, s, reader *store.Store, tenant string) {
	ctx, c := t.Context(), store.Credential{Tenant: tenant, ID: "holder"}
	require.NoError(t, s.AddCredential(ctx, c))
	for _, secret := range []store.Secret{
		{Hash: "once"}, {Hash: "a", Purpose: "p"}, {Hash: "b", Purpose: "p"},
		{Hash: "expired", ExpiresAt: time.UnixMilli(5)},
	} {
		require.NoError(t, s.AddSecret(ctx, c, secret))
	}
	var winners atomic.Int32
	var racing sync.WaitGroup
	for _, each := range []*store.Store{s, reader, s, reader, s, reader} {
		racing.Go(func() {
			if must(each.Spend(ctx, tenant, "once")) {
				winners.Add(1)
			}
		})
	}
	racing.Wait()
	require.EqualValues(t, 1, winners.Load())

	require.NoError(t, s.SpendWithSiblings(ctx, c, store.Secret{Hash: "a", Purpose: "p"}, time.Now().Add(time.Hour)))
	for hash, holder := range map[string]string{"b": "holder", "expired": ""} {
		found, secret, err := reader.FindSecret(ctx, hash)
		require.NoError(t, err)
		require.Equal(t, []any{holder, holder == ""}, []any{found.ID, secret.SpentAt.IsZero()})
	}
}

func clients(t *testing.T, s, reader *store.Store, _ string) {
	for _, id := range []string{"approved", "old", "new", "newest"} {
		time.Sleep(2 * time.Millisecond) // they are ordered by the millisecond
		require.NoError(t, s.AddClient(t.Context(), store.Client{ID: id}, 2))
		require.NoError(t, s.ApproveClient(t.Context(), "approved"))
	}
	for id, kept := range map[string]string{"approved": "approved", "old": "", "new": "new", "newest": "newest"} {
		require.Equal(t, kept, must(reader.Client(t.Context(), id)).ID)
	}
}
