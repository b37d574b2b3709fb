package browser

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// server is the built binary. The browser reaches it through a wire that can go silent.
type server struct {
	t       testing.TB
	binary  string
	home    string
	args    []string
	process *exec.Cmd
	address string
	wire    *testenv.Wire
	// origin is the browser's end of the wire.
	origin string
}

func startServer(t testing.TB, binary string, args ...string) *server {
	s := &server{t: t, binary: binary, home: t.TempDir(), args: args, address: "127.0.0.1:" + testenv.FreePort(t)}
	s.start()
	t.Cleanup(s.kill)
	s.wire = testenv.NewWire(t, s.address)
	s.origin = "http://" + s.wire.Address
	return s
}

func (s *server) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), s.binary, args...)
	command.Env = []string{"HOME=" + s.home, "GATTKEEPER_DATA_DIR=" + s.home, "GATTKEEPER_RADIO=none"}
	return command
}

func (s *server) run(args ...string) string {
	output, err := s.command(args...).CombinedOutput()
	require.NoError(s.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func (s *server) start() {
	announced := filepath.Join(s.home, "server.url")
	_ = os.Remove(announced)
	_, port, _ := net.SplitHostPort(s.address)
	s.process = s.command(
		append(
			[]string{
				"serve",
				"--port",
				port,
				"--log-level",
				"debug",
				"--tools",
				"devices,control,diagnostics",
				"--evidence-dir",
				s.home,
			},
			s.args...)...)
	log := must(os.OpenFile(filepath.Join(s.home, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close()
	s.process.Stderr = log
	require.NoError(s.t, s.process.Start())
	bletest.Eventually(s.t, "the server is up", func() bool {
		origin, _ := os.ReadFile(announced)
		return len(origin) > 0
	})
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// link makes a sign-in link that goes through the wire.
func (s *server) link(flags ...string) string {
	return strings.Replace(s.run(append([]string{"token", "link"}, flags...)...), "http://"+s.address, s.origin, 1)
}

func (s *server) signIn(b *tab) {
	b.open(s.link())
	b.awaitConsole()
}

// stored is everything that the server has kept or logged, but for captures.
func (s *server) stored() (all []byte) {
	for _, path := range append(must(filepath.Glob(filepath.Join(s.home, "gattkeeper.db*"))), filepath.Join(s.home, "log")) {
		all = append(all, must(os.ReadFile(path))...)
	}
	return all
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(token))
	r.Close = true // the server may have been restarted
	return http.DefaultTransport.RoundTrip(r)
}

type agent struct {
	t testing.TB
	*mcp.ClientSession
}

func (s *server) newAgent(name string) agent {
	token := s.run("token", "create", "--role", "agent", "--name", name)
	transport := &mcp.StreamableClientTransport{
		Endpoint:   "http://" + s.address + "/mcp",
		HTTPClient: &http.Client{Transport: withToken(token)},
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), transport, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() })
	return agent{s.t, session}
}

type object = map[string]any

// call returns the result's JSON as text.
func (a agent) call(tool string, arguments object) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	require.NoError(a.t, err)
	return result.Content[0].(*mcp.TextContent).Text
}

func (a agent) ok(tool string, arguments object) string {
	a.t.Helper()
	result := a.call(tool, arguments)
	require.Contains(a.t, result, `{"ok":true`)
	return result
}
