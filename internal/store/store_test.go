package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func open(t *testing.T, dir string) *store.Store {
	s := store.New(dir)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func TestTheFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a dir #1 100%")
	if runtime.GOOS != "windows" {
		dir += "?"
	}
	require.NoError(t, open(t, dir).SetGrant(t.Context(), "a", store.Grant{DeviceID: "X"}))
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 4, "the database, its lock and its two WAL files")
	for _, file := range files {
		info, err := file.Info()
		require.NoError(t, err)
		require.True(t, runtime.GOOS == "windows" || info.Mode().Perm() == 0o600, "%s is %v", file.Name(), info.Mode())
	}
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

func TestAPasswordIsNeverRepeated(t *testing.T) {
	_, err := store.NewShared(t.TempDir(), "postgres://user:hunter2@127.0.0.1:port")
	require.NotContains(t, err.Error(), "hunter2")
	s, err := store.NewShared(t.TempDir(), "postgres://user:hunter2@127.0.0.1:"+testenv.FreePort(t))
	require.NoError(t, err)
	require.ErrorIs(t, s.Open(t.Context()), store.ErrUnavailable)
	require.NotContains(t, s.Open(t.Context()).Error(), "hunter2")
}
