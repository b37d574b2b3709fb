//go:build rigguest

package guest

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestACallGoesThroughAServerAndAGateway(t *testing.T) {
	v, host := serveVibrator(t), newUser(t)
	start := func(process *exec.Cmd) *exec.Cmd {
		process.Stderr = os.Stderr
		require.NoError(t, process.Start())
		t.Cleanup(func() { _ = process.Wait() })
		return process
	}
	token := func(role string) string {
		output, err := host.command("token", "create", "--role", role, "--name", "pi").Output()
		require.NoError(t, err)
		return strings.TrimSpace(string(output))
	}
	const port, origin = "8000", "http://127.0.0.1:8000"
	server := start(host.command("serve", "--radio", "none", "--port", port))
	testenv.AwaitPort(t, port)
	gateway := v.owner.command("gateway", "--server", origin)
	gateway.Env = append(gateway.Env, "GATTKEEPER_TOKEN="+token("bridge"))
	start(gateway)

	transport := &mcp.StreamableClientTransport{
		Endpoint:   origin + "/mcp",
		HTTPClient: &http.Client{Transport: bearer(token("agent"))},
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "rig"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	defer session.Close()
	call := func(tool string, arguments map[string]any) document {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		return parse(t, result.Content[0].(*mcp.TextContent).Text)
	}
	var found []any
	bletest.Eventually(t, "the gateway hears the device", func() bool {
		found, _ = call("scan_devices", map[string]any{"timeout": 2}).at("devices").([]any)
		return len(found) > 0
	})
	id := document{found[0]}.at("identifier").(string)
	require.True(t, strings.HasPrefix(id, peripheralAddress+"@"), id)

	vibrate := map[string]any{"device": id, "primary_percent": 20, "timeout": 30}
	require.Equal(t, "guard_denied", call("set_strength", vibrate).at("reason"))
	host.run(0, "grant", id, "control")
	require.Equal(t, "pi", call("set_strength", vibrate).at("device", "via"))
	v.awaitFrames(2)

	require.NoError(t, server.Process.Signal(syscall.SIGKILL))
	v.requireStoppedBeforeTheLinkCloses()
	v.requireRanAndStopped()
}
