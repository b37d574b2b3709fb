//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// The devices of testdata/released/devices.yaml. The motors' frames are those of profiles/svakom-st462a.yaml.
const (
	firstMotor, secondMotor, deskFan = "C0:00:00:00:00:01", "C0:00:00:00:00:02", "C0:00:00:00:00:03"
	motorAt20                        = "55030000010100"
)

var motorStop = []string{"55140000000000", "55090000000000", "55030000000000", "550400000000aa"}

// installation is a home folder with simulated devices. It reaches the program only as a user can: by the command
// line, by HTTP, and by the log of what the devices received.
type installation struct {
	t    *testing.T
	home string
	// variables are added to the environment of each command.
	variables []string
	// origin is the server's, once serve has been called.
	origin string
}

func newInstallation(t *testing.T) *installation {
	in := &installation{t: t, home: t.TempDir()}
	simulation, err := os.ReadFile("testdata/released/devices.yaml")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(in.path("devices.yaml"), simulation, 0o600))
	return in
}

func (in *installation) path(name string) string { return filepath.Join(in.home, name) }

func (in *installation) radio() string { return "sim:" + in.path("devices.yaml") }

func (in *installation) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(in.t.Context(), "gattkeeper", args...)
	command.Dir = in.home
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + in.home, "GORACE=atexit_sleep_ms=0",
		"GATTKEEPER_DATA_DIR=" + in.path("data"), "GATTKEEPER_RADIO=" + in.radio(),
	}, in.variables...)
	return command
}

func (in *installation) run(exitCode int, args ...string) string {
	in.t.Helper()
	command := in.command(args...)
	output, _ := command.CombinedOutput()
	require.Equal(in.t, exitCode, command.ProcessState.ExitCode(), "%s: %s", args, output)
	return string(output)
}

func (in *installation) newToken(role string) string {
	return strings.TrimSpace(in.run(0, "token", "create", "--role", role))
}

// start runs a command until the test ends. A failed test shows what it printed.
func (in *installation) start(command *exec.Cmd) {
	said := &bytes.Buffer{}
	command.Stdout, command.Stderr = said, said
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 30 * time.Second
	require.NoError(in.t, command.Start())
	in.t.Cleanup(func() {
		_ = command.Wait() // the end of the test's context has signalled it
		if in.t.Failed() {
			in.t.Logf("%s printed:\n%s", command.Args, said)
		}
	})
}

func (in *installation) serve() { in.startServer(in.command("serve")) }

func (in *installation) startServer(command *exec.Cmd) {
	port := testenv.FreePort(in.t)
	in.origin = "http://127.0.0.1:" + port
	command.Env = append(command.Env, "GATTKEEPER_PORT="+port)
	in.start(command)
	testenv.AwaitPort(in.t, port)
}

// request takes a route such as "GET /api/status". Each one has a connection of its own.
func (in *installation) request(token, route, body string) (status int, answer string) {
	in.t.Helper()
	ctx, cancel := context.WithTimeout(in.t.Context(), time.Minute)
	defer cancel()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, in.origin+path, strings.NewReader(body))
	require.NoError(in.t, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := http.DefaultClient.Do(request)
	require.NoError(in.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(in.t, err)
	return response.StatusCode, string(content)
}

func (in *installation) requireStatus(wanted int, token, route string) (answer string) {
	in.t.Helper()
	status, answer := in.request(token, route, "")
	require.Equal(in.t, wanted, status, "%s: %s", route, answer)
	return answer
}

func (in *installation) callTool(token, name string, arguments map[string]any) (answer string) {
	in.t.Helper()
	body, err := json.Marshal(map[string]any{
		"jsonrpc": "2.0",
		"id":      1,
		"method":  "tools/call",
		"params":  map[string]any{"name": name, "arguments": arguments},
	})
	require.NoError(in.t, err)
	_, answer = in.request(token, "POST /mcp", string(body))
	return answer
}

func (in *installation) setStrength(token, device string, percent int) (answer string) {
	in.t.Helper()
	return in.callTool(token, "set_strength", map[string]any{"device": device, "primary_percent": percent})
}

// received gives the frames that have reached a device, as hex.
func (in *installation) received(device string) (frames []string) {
	log, _ := os.ReadFile(in.path("writes.jsonl")) // there is none before the simulation is first opened
	for line := range bytes.Lines(log) {
		var write struct{ Device, Hex string }
		if json.Unmarshal(line, &write) == nil && write.Device == device {
			frames = append(frames, write.Hex)
		}
	}
	return frames
}

// stopped reports whether a motor has had all its stop frames since its last other frame.
func (in *installation) stopped(motor string) bool {
	seen := map[string]bool{}
	for _, frame := range in.received(motor) {
		seen[frame] = true
		if !slices.Contains(motorStop, frame) {
			clear(seen)
		}
	}
	return len(seen) == len(motorStop)
}

func (in *installation) awaitStop(motor string) {
	in.t.Helper()
	bletest.Eventually(in.t, motor+" has stopped", func() bool { return in.stopped(motor) })
}
