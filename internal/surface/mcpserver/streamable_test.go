package mcpserver

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
)

const lastRevisionWithSessions = "2025-11-25"

// slowGate takes a second over each call, and records how the last one went.
type slowGate struct {
	SoleAgent
	caller   hub.Caller
	finished bool
}

func (g *slowGate) Call(ctx context.Context, call catalog.Call) (results.Result, error) {
	g.caller = call.Caller
	select {
	case <-time.After(time.Second):
		g.finished = true
		return &results.Outcome{OK: true}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// post is one tool call over Streamable HTTP.
type post struct {
	revision, tool, accept string
	wantsProgress, inBatch bool
}

const postTick = 40

func (p post) send(ctx context.Context, t *testing.T) (*slowGate, *httptest.ResponseRecorder) {
	gate := &slowGate{}
	server, err := New(gate, []string{"control"})
	require.NoError(t, err)

	var meta []string
	if p.revision == statelessRevision {
		meta = []string{
			`"io.modelcontextprotocol/protocolVersion":"2026-07-28"`,
			`"io.modelcontextprotocol/clientCapabilities":{}`,
			`"io.modelcontextprotocol/clientInfo":{"name":"probe","version":"1"}`,
		}
	}
	if p.wantsProgress {
		meta = append(meta, `"progressToken":0`)
	}
	const format = `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":%q,"_meta":{%s}}}`
	body := fmt.Appendf(nil, format, p.tool, strings.Join(meta, ","))

	if p.inBatch {
		body = fmt.Appendf(nil, "[%s]", body)
	}

	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", nil)
	r.Header = http.Header{
		"Content-Type":         {"application/json"},
		"Mcp-Protocol-Version": {p.revision},
		"Mcp-Method":           {"tools/call"},
		"Mcp-Name":             {p.tool},
	}
	if p.accept != "" {
		r.Header.Set("Accept", p.accept)
	}
	w := httptest.NewRecorder()
	NewStreamable(server).Serve(w, r, body, postTick)
	return gate, w
}

func TestACallIsAnsweredWithJSONWhateverItsClientAccepts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, revision := range []string{"", lastRevisionWithSessions, statelessRevision} {
			for _, accept := range []string{"", "application/json", "application/json, text/event-stream"} {
				gate, w := post{revision: revision, tool: "check_signals", accept: accept}.send(t.Context(), t)
				require.Equal(t, "application/json", w.Header().Get("Content-Type"))
				require.Contains(t, w.Body.String(), `"structuredContent":{"ok":true`)
				require.EqualValues(t, postTick, gate.caller.Tick)
				require.Equal(t, revision == statelessRevision, gate.caller.Client == "probe")
			}
		}
	})
}

func TestProgressStreamsToAClientThatAsksForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, revision := range []string{lastRevisionWithSessions, statelessRevision} {
			call := post{revision: revision, tool: "check_signals", accept: "*/*", wantsProgress: true}
			gate, w := call.send(t.Context(), t)
			require.Equal(t, "text/event-stream", w.Header().Get("Content-Type"))
			require.Regexp(t, `(?s)notifications/progress.*"structuredContent"`, w.Body.String())
			require.EqualValues(t, postTick, gate.caller.Tick)
		}
	})
}

func TestHangingUpCancelsOnlyAStatelessCallThatIsNotAStop(t *testing.T) {
	for _, c := range []struct {
		post
		finishes bool
	}{
		{post{revision: statelessRevision, tool: "check_signals"}, false},
		{post{revision: statelessRevision, tool: "stop_device"}, true},
		{post{revision: statelessRevision, tool: "stop_device", accept: "*/*", wantsProgress: true}, true},
		{post{revision: lastRevisionWithSessions, tool: "check_signals"}, true},
		{post{revision: lastRevisionWithSessions, tool: "stop_device"}, true},
		{post{revision: "2025-03-26", tool: "stop_device", accept: "*/*", inBatch: true}, true},
	} {
		// The client hangs up before the call has begun, or in the middle of it.
		for _, after := range []time.Duration{0, time.Second / 4} {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), after)
				defer cancel()
				gate, _ := c.send(ctx, t)
				require.Equal(t, c.finishes, gate.finished, "%+v after %v", c.post, after)
			})
		}
	}
}
