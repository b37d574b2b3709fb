package mcpserver

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// echoGate answers with the client's name, and refuses a stop.
type echoGate struct{ SoleAgent }

func (echoGate) Call(_ context.Context, call Call) (hub.Result, error) {
	if call.Stops {
		return nil, ble.Errorf(ble.Timeout, "<late>")
	}
	return &hub.Outcome{OK: true, Notice: call.Caller.Client}, nil
}

func TestAPlainCallGetsTheAnswerThatTheSDKWouldGive(t *testing.T) {
	server, err := New(echoGate{}, []string{"control"})
	require.NoError(t, err)
	transport := NewStreamable(server)
	const (
		revision     = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
		capabilities = `,"io.modelcontextprotocol/clientCapabilities":{}`
		client       = `,"io.modelcontextprotocol/clientInfo":{"name":"probe","version":"1"}`
	)
	for _, c := range []struct {
		revision, meta, tool, toolInHeader string
		plain                              bool
	}{
		{"2025-11-25", "", "check_signals", "", true},
		{"2025-06-18", `"vendor/trace":1`, "stop_device", "", true},
		{"2025-11-25", `"progressToken":1`, "check_signals", "", false},
		{statelessRevision, revision + capabilities + client, "check_signals", "check_signals", true},
		{statelessRevision, revision + capabilities, "stop_device", "stop_device", true},
		{statelessRevision, revision + capabilities, "check_signals", "stop_device", false},
		{statelessRevision, revision, "check_signals", "check_signals", false},
		{statelessRevision, "", "check_signals", "check_signals", false},
		{"2025-11-25", revision + capabilities, "check_signals", "check_signals", false},
	} {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":%q,"_meta":{%s}}}`, c.tool, c.meta)
		ask := func(serve http.HandlerFunc) (code int, streamed bool, message string) {
			r, w := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/mcp", strings.NewReader(body)), httptest.NewRecorder()
			r.Header = http.Header{
				"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
				"Mcp-Protocol-Version": {c.revision}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {c.toolInHeader},
			}
			serve(w, r)
			message, streamed = strings.CutPrefix(w.Body.String(), "event: message\ndata: ")
			return w.Code, streamed, message
		}
		wantCode, _, want := ask(transport.sdk.ServeHTTP)
		code, streamed, got := ask(func(w http.ResponseWriter, r *http.Request) { transport.Serve(w, r, []byte(body), 1) })
		require.Equal(t, wantCode, code, body)
		require.JSONEq(t, want, got, body)
		require.Equal(t, c.plain, code == http.StatusOK && !streamed, body)
	}
}
