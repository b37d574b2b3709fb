//go:build unix

package store_test

import (
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// shell works on the files from another process, since closing one here would drop SQLite's locks on it.
func shell(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// inUseWithBackups gives a store whose folder, data, has two backups beside it: cold, from before it was opened,
// and hot, from since. Each has an older level for the device X.
func inUseWithBackups(t *testing.T) (s *store.Store, home string) {
	home = t.TempDir()
	earlier := store.New(filepath.Join(home, "data"))
	require.NoError(t, earlier.SetGrant(t.Context(), "a", store.Grant{DeviceID: "X", Level: "write"}))
	require.NoError(t, earlier.Close())
	// An old time keeps a coarse clock from giving two writes of this test the same one.
	shell(t, home, "touch -t 202001010000 data/gattkeeper.db; cp -r data cold")

	s = open(t, filepath.Join(home, "data"))
	require.NoError(t, s.SetGrant(t.Context(), "a", store.Grant{DeviceID: "X", Level: "control"}))
	shell(t, home, "cp -r data hot")
	require.NoError(t, s.SetGrant(t.Context(), "a", store.Grant{DeviceID: "X", Level: "read"}))
	require.Equal(t, "read", must(s.Grant(t.Context(), "a", "X")).Level)
	return s, home
}

func TestEveryUseOfAReplacedDatabaseFails(t *testing.T) {
	for _, script := range []string{
		"rm data/gattkeeper.db",
		"rm data/gattkeeper.db-wal",
		"rm data/gattkeeper.db-shm",
		"rm -r data",
		"rm -r data; cp -r hot data",
		"mv data old; mv cold data",
		"mv cold/gattkeeper.db data/",
		"cp cold/gattkeeper.db data/",
		"cp -p cold/gattkeeper.db data/",
		"cp hot/* data/",
		"cp hot/gattkeeper.db-wal data/",
		"cp hot/gattkeeper.db-shm data/",
		": > data/gattkeeper.db",
		": > data/gattkeeper.db-shm",
	} {
		t.Run(script, func(t *testing.T) {
			s, home := inUseWithBackups(t)
			shell(t, home, script)
			ctx := t.Context()
			_, read := s.Grant(ctx, "a", "X")
			_, _, checked := s.FindSecret(ctx, "hash")
			uses := []error{
				read,
				checked,
				s.Ping(ctx),
				s.SetGrant(ctx, "a", store.Grant{DeviceID: "X"}),
				s.Append(ctx, "a", store.Entry{}),
			}
			for _, err := range uses {
				require.ErrorIs(t, err, store.ErrUnavailable)
				require.ErrorContains(t, err, "deleted or replaced")
				require.Contains(t, ble.AsError(err).Hint, "Restart")
			}
		})
	}
}

func TestClosingAReplacedDatabaseLeavesTheRestoredOneAlone(t *testing.T) {
	s, home := inUseWithBackups(t)
	shell(t, home, "rm data/gattkeeper.db-wal data/gattkeeper.db-shm; cp cold/gattkeeper.db data/")
	require.NoError(t, s.Close())
	shell(t, home, "cmp cold/gattkeeper.db data/gattkeeper.db")
}

func TestOrdinaryUseIsNotTakenForAReplacement(t *testing.T) {
	s, home := inUseWithBackups(t)
	ctx, dir := t.Context(), filepath.Join(home, "data")
	shell(t, home, "chmod -R go-rwx data; cp -r data another")

	var writers sync.WaitGroup
	writers.Go(func() {
		// These entries are long enough to fill the write-ahead log several times.
		other, entry := open(t, dir), store.Entry{At: time.Now(), Detail: strings.Repeat("x", 100_000)}
		for range 150 {
			assert.NoError(t, other.Append(ctx, "a", entry))
		}
	})
	writers.Go(func() {
		tool := must(sql.Open("sqlite", "file:"+filepath.Join(dir, "gattkeeper.db")+"?_pragma=busy_timeout(5000)"))
		defer tool.Close()
		for i := range 5 {
			for _, upkeep := range []string{
				"PRAGMA wal_checkpoint(PASSIVE)", "PRAGMA wal_checkpoint(RESTART)", "PRAGMA wal_checkpoint(TRUNCATE)",
				"VACUUM", "VACUUM INTO '" + filepath.Join(home, strconv.Itoa(i)) + "'",
			} {
				_, err := tool.ExecContext(ctx, upkeep)
				assert.NoError(t, err, upkeep)
			}
		}
	})
	done := make(chan struct{})
	go func() {
		writers.Wait()
		close(done)
	}()
	for writing := true; writing && assert.NoError(t, s.Ping(ctx)); {
		select {
		case <-done:
			writing = false
		default:
		}
	}
	<-done
	require.Equal(t, "read", must(s.Grant(ctx, "a", "X")).Level)
	require.Greater(
		t,
		must(os.Stat(filepath.Join(dir, "gattkeeper.db"))).Size(),
		int64(1<<20),
		"there were checkpoints",
	)
}

// PostgreSQL needs no watching: a connection cannot outlive its database, and the next one finds the new one by name.
func TestARestoredPostgresDatabaseIsTheSameForEveryProcess(t *testing.T) {
	ctx, url := t.Context(), testenv.Postgres(t).URL
	operator := must(pgx.Connect(ctx, url))
	t.Cleanup(func() { _ = operator.PgConn().Conn().Close() })
	another := func() *store.Store {
		s := must(store.NewShared(t.TempDir(), strings.Replace(url, "/postgres?", "/live?", 1)))
		t.Cleanup(func() { _ = s.Close() }) // its connections may have been cut
		return s
	}
	must(operator.Exec(ctx, "CREATE DATABASE live"))
	earlier := another()
	require.NoError(
		t,
		errors.Join(earlier.SetGrant(ctx, "a", store.Grant{DeviceID: "X", Level: "write"}), earlier.Close()),
	)
	must(operator.Exec(ctx, "CREATE DATABASE backup TEMPLATE live"))
	server := another()
	require.Equal(t, "write", must(server.Grant(ctx, "a", "X")).Level)

	must(operator.Exec(ctx, "DROP DATABASE live WITH (FORCE)"))
	_, err := server.Grant(ctx, "a", "X")
	require.ErrorIs(t, err, store.ErrUnavailable)

	must(operator.Exec(ctx, "CREATE DATABASE live TEMPLATE backup"))
	require.NoError(t, another().SetGrant(ctx, "a", store.Grant{DeviceID: "X", Level: "none"}))
	require.Equal(t, "none", must(server.Grant(ctx, "a", "X")).Level)
}
