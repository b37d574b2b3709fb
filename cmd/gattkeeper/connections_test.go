//go:build unix

package main

import (
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStopIsAnsweredWhenStrangersHoldMoreConnectionsThanThereAreDescriptors(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	owner, agent := in.newToken("owner"), in.newToken("agent")
	in.run(0, "grant", firstMotor, "control")
	in.run(0, "grant", secondMotor, "control")
	server := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -n 128; exec gattkeeper serve")
	server.Env = in.command().Env
	in.startServer(server)
	require.Contains(t, in.setStrength(agent, firstMotor, 20), `"ok":true`)

	address := strings.TrimPrefix(in.origin, "http://")
	for range 140 {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		// After one request, a connection may stay idle for longer than this test waits for an answer.
		_, err = io.WriteString(conn, "GET /health HTTP/1.1\r\nHost: "+address+"\r\n\r\n")
		require.NoError(t, err)
	}

	require.Contains(t, in.setStrength(agent, secondMotor, 20), `"ok":true`, "the journal can still open its files")
	require.False(t, in.stopped(firstMotor))
	in.requireStatus(http.StatusOK, owner, "POST /api/stop")
	require.True(t, in.stopped(firstMotor))
	require.True(t, in.stopped(secondMotor))
	require.Contains(t, in.run(0, "status", "--json"), `"owner_stopped":true`)
}
