package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// statelessRevision is the first that has no sessions.
const statelessRevision = "2026-07-28"

// earlierRevisions are the values of the version header before it.
var earlierRevisions = []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}

// Streamable is the Streamable HTTP transport. It keeps no session for any revision, so any
// instance can answer any request, and two calls with the same id never meet.
type Streamable struct {
	server *Server
	sdk    http.Handler
}

// NewStreamable leaves the checks of Host and Origin to its caller.
func NewStreamable(server *Server) *Streamable {
	return &Streamable{server, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server.Server }, &mcp.StreamableHTTPOptions{
		Stateless: true, DisableLocalhostProtection: true, PropagateRequestCancellation: true,
	})}
}

// Serve answers a POST that arrived at tick, and whose body has been read. Its calls see the values of its context.
func (s *Streamable) Serve(w http.ResponseWriter, r *http.Request, body []byte, tick uint64) {
	var call plainCall
	t, known := tool{}, false
	if json.Unmarshal(body, &call) == nil && call.Method == "tools/call" {
		t, known = s.server.tools[call.Params.Name]
	}
	if known && call.isPlain(r.Header) {
		// Before the stateless revision, hanging up does not cancel a call.
		result := t.call(context.WithoutCancel(r.Context()), s.server.gate, hub.Caller{Tick: tick}, call.Params.Arguments)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), call.ID, []byte(`,"result":`), result.wire(), []byte("}"))) // a caller that has gone needs no answer
		return
	}
	if t.stops {
		r = r.WithContext(context.WithoutCancel(r.Context()))
	}
	r.Header, r.Body = withArrival(r.Header, tick), io.NopCloser(bytes.NewReader(body))
	s.sdk.ServeHTTP(w, r)
}

// plainCall is the usual request, which is answered without the SDK. That would set up and
// tear down a whole session for it, at several times the cost of the call.
type plainCall struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  struct {
		Name      string                     `json:"name"`
		Arguments json.RawMessage            `json:"arguments"`
		Meta      map[string]json.RawMessage `json:"_meta"`
	} `json:"params"`
}

func (c *plainCall) isPlain(header http.Header) bool {
	hasID := len(c.ID) > 0 && strings.ContainsRune(`"0123456789`, rune(c.ID[0]))
	return c.Version == "2.0" && hasID && len(c.Params.Meta) == 0 && slices.Contains(earlierRevisions, header.Get("Mcp-Protocol-Version")) &&
		strings.HasPrefix(header.Get("Content-Type"), "application/json")
}

// wire is the JSON that the SDK would make of the result.
func (a answer) wire() []byte {
	encoded := slices.Concat([]byte(`{"content":[{"type":"text","text":`), cleanjson.Verbatim(string(a.body)), []byte("}]"))
	if a.structured {
		encoded = append(append(encoded, `,"structuredContent":`...), a.body...)
	}
	if a.failed {
		encoded = append(encoded, `,"isError":true`...)
	}
	return append(encoded, '}')
}
