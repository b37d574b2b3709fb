//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// releasedGatewayTag ends the ids of the gateway's devices in the PostgreSQL dump. It follows from the bridge token.
const releasedGatewayTag = "@29914f81a1"

// released is an installation that holds what release 0.1.0 stored. testdata/released/README.md describes the files.
type released struct {
	*installation
	// database is the folder that describes the database in use: sqlite or postgres.
	database string
	// tokens holds each token by its name.
	tokens map[string]string
	// driver and source are for database/sql.
	driver, source string
}

func copyReleased(t *testing.T, database string) released {
	t.Parallel()
	r := released{installation: &installation{t: t, home: t.TempDir()}, database: database}
	require.NoError(t, os.CopyFS(r.home, os.DirFS("testdata/released")))
	require.NoError(t, json.Unmarshal(r.read(database+"/secrets.json"), &r.tokens))
	return r
}

func (r released) read(name string) []byte {
	content, err := os.ReadFile(r.path(name))
	require.NoError(r.t, err)
	return content
}

// execute is for preparing the database before the program has opened it.
func (r released) execute(statements string) {
	db, err := sql.Open(r.driver, r.source)
	require.NoError(r.t, err)
	_, err = db.ExecContext(r.t.Context(), statements)
	require.NoError(r.t, err)
	require.NoError(r.t, db.Close())
}

func minutesAgo(n time.Duration) []byte {
	return time.Now().UTC().Add(-n*time.Minute).AppendFormat(nil, "2006-01-02T15:04")
}

// releasedOnSQLite makes the journal recent. A motor that has been owed its stop for long has used up its running time.
func releasedOnSQLite(t *testing.T) released {
	r := copyReleased(t, "sqlite")
	r.driver, r.source = "sqlite", r.path("data/gattkeeper.db")
	for _, pattern := range []string{
		"data/outputs/default/*.json", "data/outputs/default/*.usage", "data/outputs/default/raw/*.json",
	} {
		records, err := filepath.Glob(r.path(pattern))
		require.NoError(t, err)
		require.Len(t, records, 1)
		record, err := os.ReadFile(records[0])
		require.NoError(t, err)
		record = bytes.ReplaceAll(record, []byte("2027-01-01T06:20"), minutesAgo(3))
		record = bytes.ReplaceAll(record, []byte("2027-01-01T06:21"), minutesAgo(2))
		require.NoError(
			t,
			os.WriteFile(records[0], bytes.Replace(record, []byte("RADIO"), []byte(r.radio()), 1), 0o600),
		)
	}
	return r
}

// releasedOnPostgres has an empty data directory, so the latch and the owed stops can come only from the database.
func releasedOnPostgres(t *testing.T) released {
	r := copyReleased(t, "postgres")
	require.NoError(t, os.RemoveAll(r.path("data")))
	r.driver, r.source = "pgx", testenv.Postgres(t).URL
	r.execute(string(r.read("postgres/dump.sql")))
	r.variables = []string{"GATTKEEPER_DATABASE=" + r.source, "GATTKEEPER_RADIO=none"}
	return r
}

func (r released) connectGateway() {
	gateway := &installation{
		t:         r.t,
		home:      r.t.TempDir(),
		variables: []string{"GATTKEEPER_TOKEN=" + r.tokens["my bridge"]},
	}
	gateway.start(gateway.command("gateway", "--server", r.origin, "--radio", r.radio()))
}

// requireListed checks that a command lists every row that the release listed, with each of its fields unchanged.
// New fields are welcome, and so are new rows, such as the audit log's for a stop that has just been delivered.
func (r released) requireListed(file, list, key string, args ...string) {
	r.t.Helper()
	rowsOf := func(result []byte) map[any]map[string]any {
		var fields map[string]json.RawMessage
		require.NoError(r.t, json.Unmarshal(result, &fields), "%s", result)
		var rows []map[string]any
		require.NoError(r.t, json.Unmarshal(fields[list], &rows))
		byKey := map[any]map[string]any{}
		for _, row := range rows {
			byKey[row[key]] = row
		}
		return byKey
	}
	then, now := rowsOf(r.read(r.database+"/"+file)), rowsOf([]byte(r.run(0, append(args, "--json")...)))
	require.NotEmpty(r.t, then)
	for id, row := range then {
		delete(row, "last_seen") // delivering an owed stop may change it
		require.Subset(r.t, now[id], row, "%s %v", list, id)
	}
}

func TestAReleasedDatabaseKeepsItsGrantsTokensAndLog(t *testing.T) {
	for name, open := range map[string]func(*testing.T) released{
		"SQLite":     releasedOnSQLite,
		"PostgreSQL": releasedOnPostgres,
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t)
			r.requireListed("devices.json", "devices", "identifier", "devices")
			r.requireListed("tokens.json", "tokens", "id", "token", "list")
			r.requireListed("audit.json", "entries", "id", "audit", "--limit", "200")

			r.serve()
			require.Contains(t, r.requireStatus(http.StatusOK, r.tokens["my owner"], "GET /api/tokens"), "my agent")
			r.requireStatus(http.StatusOK, r.tokens["my bridge"], "GET /api/status")
			r.requireStatus(http.StatusForbidden, r.tokens["my bridge"], "GET /api/tokens")
			require.Contains(t, r.callTool(r.tokens["my agent"], "check_signals", map[string]any{}), `"ok":true`)
			r.requireStatus(http.StatusForbidden, r.tokens["my agent"], "GET /api/status")
			r.requireStatus(http.StatusUnauthorized, r.tokens["revoked"], "GET /api/status")

			log := r.requireStatus(http.StatusOK, r.tokens["signed in"], "GET /api/audit")
			require.Contains(t, log, "ada@example.com")
			require.NotContains(t, log, "my agent", "the token made in a sign-in keeps to its own tenant")
		})
	}
}

func TestAReleasedLatchRefusesUntilArm(t *testing.T) {
	r := releasedOnSQLite(t)
	set := []string{"set", "--device", firstMotor, "--percent", "20", "--duration", "2"}
	require.Contains(t, r.run(0, "status", "--json"), `"owner_stopped":true`)
	require.Contains(t, r.run(2, set...), "pressed Stop")
	require.NotContains(t, r.received(firstMotor), motorAt20)

	r.run(0, "arm")
	r.run(0, set...)
	require.Contains(t, r.received(firstMotor), motorAt20)
	require.True(t, r.stopped(firstMotor))
}

func TestStopDeliversAReleasedOwedStopAndRawWriteRecord(t *testing.T) {
	r := releasedOnSQLite(t)
	// With no latch, only the records can be why a frame is sent.
	require.NoError(t, os.Remove(r.path("data/outputs/default/stopped")))
	said := r.run(0, "stop", "--radio", "none")
	for _, motor := range []string{firstMotor, secondMotor} {
		require.Contains(t, said, "Stopped "+motor)
		require.True(t, r.stopped(motor), "%s received %v", motor, r.received(motor))
		require.Subset(t, motorStop, r.received(motor))
	}
	require.Contains(t, r.run(0, "status"), "Nothing is running")
}

func TestAServerDeliversAReleasedOwedStopUnasked(t *testing.T) {
	r := releasedOnSQLite(t)
	r.serve()
	r.awaitStop(firstMotor)
	require.Subset(t, motorStop, r.received(firstMotor))
}

func TestAReleasedGrantStillBindsAnAgent(t *testing.T) {
	r := releasedOnSQLite(t)
	r.run(0, "stop")
	r.run(0, "arm")
	r.serve()
	agent := r.tokens["my agent"]
	require.Contains(t, r.setStrength(agent, deskFan, 10), "guard_denied", "its level is read")
	require.Empty(t, r.received(deskFan))
	require.Contains(t, r.setStrength(agent, firstMotor, 60), "guard_denied", "its cap is 40%")
	require.True(t, r.stopped(firstMotor))
	require.Contains(t, r.setStrength(agent, firstMotor, 40), `"ok":true`)
	require.Contains(t, r.received(firstMotor), "55030000010200")

	write := map[string]any{"device": secondMotor, "characteristic": "ffe1", "value_hex": motorAt20}
	require.Contains(t, r.callTool(agent, "write_bluetooth_device", write), `"ok":true`, "raw is unlocked")
	require.Contains(t, r.received(secondMotor), motorAt20)
}

func TestAReleasedPostgresLatchAndOwedStopsReachAGateway(t *testing.T) {
	r := releasedOnPostgres(t)
	owner, agent := r.tokens["my owner"], r.tokens["my agent"]
	r.serve()
	require.Contains(t, r.requireStatus(http.StatusOK, owner, "GET /api/status"), `"owner_stopped":true`)

	r.connectGateway()
	r.awaitStop(firstMotor)
	require.Contains(t, r.setStrength(agent, firstMotor+releasedGatewayTag, 20), "pressed Stop")
	// The stop of a raw write waits for the owner's Stop.
	r.requireStatus(http.StatusOK, owner, "POST /api/stop")
	r.awaitStop(secondMotor)
	require.Subset(t, motorStop, append(r.received(firstMotor), r.received(secondMotor)...))
	bletest.Eventually(t, "nothing is owed", func() bool {
		return strings.Contains(r.requireStatus(http.StatusOK, owner, "GET /api/status"), `"running":[]`)
	})

	r.requireStatus(http.StatusOK, owner, "POST /api/arm")
	require.Contains(t, r.setStrength(agent, firstMotor+releasedGatewayTag, 20), `"ok":true`)
	require.Contains(t, r.received(firstMotor), motorAt20)
}

func TestAReleasedProfileAndConfigFileStillApply(t *testing.T) {
	r := releasedOnSQLite(t)
	r.run(0, "arm")
	require.Contains(t, r.run(0, "profiles", "check"), "desk-fan")
	r.run(0, "set", "--device", deskFan, "--percent", "50", "--duration", "2")
	frames := r.received(deskFan)
	require.Equal(t, hex.EncodeToString([]byte("fan 5\n")), frames[0])
	require.Equal(t, hex.EncodeToString([]byte("fan 0\n")), frames[len(frames)-1])

	configured := r.command("status", "--device", "C0:DE:00:00:00:04", "--config", "config.yaml", "--json")
	configured.Env = slices.DeleteFunc(configured.Env, func(variable string) bool {
		return strings.HasPrefix(variable, "GATTKEEPER_RADIO=") // it would beat the file's
	})
	status, err := configured.CombinedOutput()
	require.NoError(t, err, "%s", status)
	require.Contains(t, string(status), `"max_percent":30`)
	require.Contains(t, string(status), `"max_duration_seconds":60`)
}

func TestAReleasedCaptureAndWorkflowStillRun(t *testing.T) {
	r := copyReleased(t, "sqlite")
	require.NoError(t, os.RemoveAll(r.path("data")))
	r.run(0, "validate", "band.blea.jsonl")
	read := r.run(0, "replay", "band.blea.jsonl", "read", "--characteristic", "firmware_revision", "--json")
	require.Contains(t, read, "1.4.2")
	r.run(0, "run", "workflow.yaml", "--radio", "replay:band.blea.jsonl")
	r.run(0, "run", "workflow.yaml", "--radio", "demo")
}

func TestAReleasedSignInsTokenGetsATimeToLapseAndIsFoundByEmail(t *testing.T) {
	for name, open := range map[string]func(*testing.T) released{
		"SQLite":     releasedOnSQLite,
		"PostgreSQL": releasedOnPostgres,
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t)
			// The release clears a session away after a day, which leaves the address in the audit log alone.
			r.execute(`DELETE FROM credentials WHERE kind = 'session'`)
			require.Regexp(t, `ada@example.com +u-1001 +u-1001`, r.run(0, "token", "find", "ADA@example.com"))
			r.serve()
			bletest.Eventually(t, "the token has a time to lapse", func() bool {
				return strings.Contains(
					r.requireStatus(http.StatusOK, r.tokens["signed in"], "GET /api/tokens"),
					`"lapses":"`,
				)
			})
			require.NotContains(
				t,
				r.run(0, "token", "list", "--json"),
				`"lapses":"`,
				"the operator's own tokens never lapse",
			)

			require.Contains(t, r.run(7, "token", "revoke", "--all"), "--tenant")
			require.Contains(t, r.run(7, "token", "revoke", "--tenant", "u-1001"), "exactly one way")
			require.Contains(
				t,
				r.run(7, "token", "revoke", "--tenant", "u-1001", "--user", "bo"),
				"nothing was revoked",
			)
			require.Contains(t, r.run(0, "token", "revoke", "--tenant", "u-1001", "--all"), "(signed in)")
			r.requireStatus(http.StatusUnauthorized, r.tokens["signed in"], "GET /api/status")
			r.requireStatus(http.StatusOK, r.tokens["my owner"], "GET /api/status")
		})
	}
}
