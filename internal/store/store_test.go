package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/store"
)

func open(t *testing.T, dir string) *store.Store {
	s := store.New(dir)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func grantOf(t *testing.T, s *store.Store, tenant string) store.Grant {
	g, err := s.Grant(t.Context(), tenant, "X")
	require.NoError(t, err)
	return g
}

func TestAGrantIsSeenAtOnceByAnotherStoreAndNeverByAnotherTenant(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a dir? #1 100%")
	writer, reader := open(t, dir), open(t, dir)
	require.Empty(t, grantOf(t, reader, "a").Level)

	want := store.Grant{DeviceID: "X", Level: "write", MaxPercent: new(15.0), Unlocks: []string{"firmware"}}
	require.NoError(t, writer.SetGrant(t.Context(), "a", want))
	require.Equal(t, want, grantOf(t, reader, "a"))
	require.Empty(t, grantOf(t, reader, "b").Level)
	devices, err := reader.Devices(t.Context(), "b")
	require.NoError(t, err)
	require.Empty(t, devices)

	require.NoError(t, writer.SetGrant(t.Context(), "a", store.Grant{DeviceID: "X", Level: "read"}))
	require.Equal(t, store.Grant{DeviceID: "X", Level: "read", MaxPercent: new(15.0), Unlocks: []string{}}, grantOf(t, reader, "a"))

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 4, "the database, its lock and its two WAL files")
	for _, file := range files {
		info, err := file.Info()
		require.NoError(t, err)
		require.True(t, runtime.GOOS == "windows" || info.Mode().Perm() == 0o600, "%s is %v", file.Name(), info.Mode())
	}
}

func TestRenameCarriesAGrantButNeverOverridesOne(t *testing.T) {
	s := open(t, t.TempDir())
	for id, level := range map[string]string{"PRIVATE1": "read", "PRIVATE2": "write"} {
		require.NoError(t, s.SetGrant(t.Context(), "a", store.Grant{DeviceID: id, Level: level}))
		require.NoError(t, s.Remember(t.Context(), "a", id, "Band", "", ""))
	}
	require.NoError(t, s.Rename(t.Context(), "a", "PRIVATE1", "IDENTITY"))
	require.NoError(t, s.Rename(t.Context(), "a", "PRIVATE2", "IDENTITY"))

	devices, err := s.Devices(t.Context(), "a")
	require.NoError(t, err)
	require.Len(t, devices, 1)
	require.Equal(t, []string{"IDENTITY", "read", "Band"}, []string{devices[0].DeviceID, devices[0].Level, devices[0].Name})
}

func TestStoresThatStartTogetherShareOneLog(t *testing.T) {
	dir := t.TempDir()
	var starting sync.WaitGroup
	for range 8 {
		s := open(t, dir)
		starting.Go(func() {
			_, err := s.Append(t.Context(), "a", store.Entry{At: time.Now(), DeviceID: "X", Reason: "'); DROP TABLE audit; --"})
			assert.NoError(t, err)
		})
	}
	starting.Wait()

	entries, err := open(t, dir).Entries(t.Context(), "a", "X", 7, 100)
	require.NoError(t, err)
	require.Len(t, entries, 6)
	require.Equal(t, "'); DROP TABLE audit; --", entries[0].Reason)
}

func TestAForeignOrNewerDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "gattkeeper.db")
	const notes = "these are someone's notes, and not a database at all"
	require.NoError(t, os.WriteFile(path, []byte(notes), 0o600))
	require.ErrorContains(t, open(t, dir).Open(t.Context()), "not a database")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, notes, string(content))

	require.NoError(t, os.Remove(path))
	require.NoError(t, open(t, dir).Open(t.Context()))
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	require.ErrorContains(t, open(t, dir).Open(t.Context()), "newer version")
}

func TestOnlyTheNewestUnapprovedClientsAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, t.TempDir())
		for _, id := range []string{"approved", "old", "new", "newest"} {
			time.Sleep(time.Second)
			require.NoError(t, s.AddClient(t.Context(), store.Client{ID: id}, 2))
			require.NoError(t, s.ApproveClient(t.Context(), "approved"))
		}
		for id, kept := range map[string]string{"approved": "approved", "old": "", "new": "new", "newest": "newest"} {
			client, err := s.Client(t.Context(), id)
			require.NoError(t, err)
			require.Equal(t, kept, client.ID)
		}
	})
}
