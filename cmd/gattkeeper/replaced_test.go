//go:build unix

package main

import (
	"net/http"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func (in *installation) shell(script string) {
	in.t.Helper()
	command := exec.CommandContext(in.t.Context(), "sh", "-ec", script)
	command.Dir = in.home
	output, err := command.CombinedOutput()
	require.NoError(in.t, err, "%s", output)
}

func TestReplacingTheDatabaseUnderAServerEndsAccessButNotStop(t *testing.T) {
	for name, script := range map[string]string{
		"deleted":                "rm data/gattkeeper.db*",
		"its log deleted":        "rm data/gattkeeper.db-wal data/gattkeeper.db-shm",
		"copied over":            "cp backup/gattkeeper.db data/",
		"moved over":             "mv backup/gattkeeper.db data/",
		"its directory restored": "rm -r data; cp -r backup data",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := newInstallation(t)
			owner, agent := in.newToken("owner"), in.newToken("agent")
			in.run(0, "grant", firstMotor, "control")
			in.shell("cp -r data backup")
			in.serve()
			in.requireStatus(http.StatusOK, owner, "GET /api/status")
			require.Contains(t, in.setStrength(agent, firstMotor, 20), `"ok":true`)

			in.shell(script)
			// Whether these succeed depends on what is left of the database. The server must not depend on them.
			_ = in.command("revoke", firstMotor).Run()
			_ = in.command("token", "revoke", agent).Run()

			in.awaitStop(firstMotor)
			refusal := in.setStrength(agent, firstMotor, 20)
			require.Contains(t, refusal, "replaced")
			require.Contains(t, refusal, "restart")
			require.NotContains(t, in.callTool(agent, "check_signals", map[string]any{}), `"ok":true`)
			in.requireStatus(http.StatusServiceUnavailable, owner, "GET /api/tokens")
			require.True(t, in.stopped(firstMotor))

			in.requireStatus(http.StatusOK, owner, "POST /api/stop")
			require.Contains(t, in.run(0, "status", "--json"), `"owner_stopped":true`)
		})
	}
}

// No revocation can reach that server any more, so it does now what revoking each token would do.
func TestReplacingTheDatabaseStopsWhatATokensRawWriteStarted(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	agent := in.newToken("agent")
	in.run(0, "grant", firstMotor, "write", "--unlock", "raw")
	in.serve()
	write := map[string]any{"device": firstMotor, "characteristic": "ffe1", "value_hex": motorAt20}
	require.Contains(t, in.callTool(agent, "write_bluetooth_device", write), `"ok":true`)
	in.shell("rm data/gattkeeper.db*")
	in.awaitStop(firstMotor)
}

func TestReplacingTheDatabaseEndsAStdioAgentsOutput(t *testing.T) {
	d := newDesk(t)
	server, session := d.agent()
	in := &installation{t: t, home: d.home}
	in.shell(`find . -name 'gattkeeper.db*' -delete`)
	d.run(0, "revoke", vibratorID)
	d.awaitStop()
	require.Contains(t, d.vibrate(session), "Restart")
	require.Contains(t, d.run(0, "stop"), "Stop is on")
	require.NoError(t, session.Close())
	require.NoError(t, server.Wait())
	d.requireRanAndStopped()
}
