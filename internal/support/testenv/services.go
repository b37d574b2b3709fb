package testenv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FreePort returns a loopback TCP port that belongs to the test, even while its server is down. The port is below the
// range from which the system assigns ports. The test holds the UDP port of the same number, which tells tests in
// other processes to leave it alone.
func FreePort(t testing.TB) string {
	for range 100 {
		port := strconv.Itoa(20000 + rand.IntN(12000))
		claim, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		// The port is bound before it is dialled, so that nobody else's server is dialled. It is dialled because a
		// child process that is being started may still hold the socket.
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+port)
		if err == nil && listener.Close() == nil && !listening(t, port) {
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Service is a server that belongs to one test, which may stop it and start it again.
type Service struct {
	URL, Address string
	Start, Stop  func()
}

func run(t testing.TB, words ...string) {
	output, err := exec.CommandContext(context.Background(), words[0], words[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// Postgres starts an empty PostgreSQL. Stop is as abrupt as a crash.
func Postgres(t testing.TB) Service {
	t.Helper()
	// Debian keeps these programs off the PATH.
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	if onPath, err := exec.LookPath("pg_ctl"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 || runtime.GOOS == "windows" {
		Missing(t, "PostgreSQL")
	}
	dir, err := os.MkdirTemp("", "postgres") //nolint:usetesting // t.TempDir is closed to other users
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	var asUser []string
	if os.Geteuid() == 0 { // it refuses to run as root
		run(t, "chown", "nobody", dir)
		asUser = []string{"runuser", "-u", "nobody", "--"}
	}
	control := func(args ...string) { run(t, append(append(asUser, found[len(found)-1], "-D", dir), args...)...) }
	port := FreePort(t)
	running := false
	s := Service{Address: "127.0.0.1:" + port, URL: "postgres://test@127.0.0.1:" + port + "/postgres?sslmode=disable"}
	s.Start = func() {
		control("-l", filepath.Join(dir, "log"), "-o", fmt.Sprintf("-p %s -h 127.0.0.1 -k %s", port, dir), "start")
		running = true
	}
	s.Stop = func() {
		if running {
			control("-m", "immediate", "stop")
		}
		running = false
	}
	control("-o", "-U test -A trust -E UTF8 --no-locale --no-sync", "init")
	s.Start()
	t.Cleanup(s.Stop)
	return s
}

// Redis starts a Redis that saves nothing to the disk. Stop kills it.
func Redis(t testing.TB) Service {
	t.Helper()
	Require(t, "redis-server")
	port := FreePort(t)
	dir := t.TempDir()
	var process *exec.Cmd
	s := Service{Address: "127.0.0.1:" + port, URL: "redis://127.0.0.1:" + port}
	s.Start = func() {
		process = exec.CommandContext(t.Context(), "redis-server",
			"--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", dir)
		require.NoError(t, process.Start())
		AwaitPort(t, port)
	}
	s.Stop = func() {
		_ = process.Process.Kill() // it may have been stopped already
		_ = process.Wait()
	}
	s.Start()
	t.Cleanup(s.Stop)
	return s
}

// AwaitPort returns once something listens on a loopback port.
func AwaitPort(t testing.TB, port string) {
	t.Helper()
	require.Eventually(t, func() bool { return listening(t, port) }, 30*time.Second, 10*time.Millisecond,
		"nothing listens on port %s", port)
}

func listening(t testing.TB, port string) bool {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port)
	return err == nil && conn.Close() == nil
}
