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

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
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
	era := unusual
	if json.Unmarshal(body, &call) == nil {
		era = call.eraOf(r.Header)
	}
	if call.Method == "tools/call" {
		t, known = s.server.tools[call.Params.Name]
	}
	// Before the stateless revision, hanging up does not cancel a call.
	if t.stops || known && era == withSessions {
		r = r.WithContext(context.WithoutCancel(r.Context()))
	}
	if !known || era == unusual {
		r.Header, r.Body = withArrival(r.Header, tick), io.NopCloser(bytes.NewReader(body))
		s.sdk.ServeHTTP(w, r)
		return
	}
	result := t.call(r.Context(), s.server.gate, hub.Caller{Tick: tick, Client: call.Params.Meta.Client.Name}, call.Params.Arguments)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), call.ID, []byte(`,"result":`), result.wire(era), []byte("}"))) // a caller that has gone needs no answer
}

// plainCall is the usual request, which is answered without the SDK. That would set up and
// tear down a whole session for it, at several times the cost of the call.
type plainCall struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      struct {
			Progress     json.RawMessage            `json:"progressToken"`
			Revision     string                     `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities map[string]json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
			Client       struct{ Name string }      `json:"io.modelcontextprotocol/clientInfo"`
		} `json:"_meta"`
	} `json:"params"`
}

// era is the family of revisions that a plain call is in order for.
type era int

const (
	// unusual is for the SDK, which also reports progress, and knows how to word each refusal.
	unusual era = iota
	withSessions
	stateless
)

func (c *plainCall) eraOf(header http.Header) era {
	meta, revision := c.Params.Meta, header.Get("Mcp-Protocol-Version")
	hasID := len(c.ID) > 0 && strings.ContainsRune(`"0123456789`, rune(c.ID[0]))
	switch {
	case c.Version != "2.0" || !hasID || meta.Progress != nil || !strings.HasPrefix(header.Get("Content-Type"), "application/json"):
	case meta.Revision == "" && slices.Contains(earlierRevisions, revision):
		return withSessions
	case meta.Revision == statelessRevision && revision == statelessRevision && meta.Capabilities != nil &&
		header.Get("Mcp-Method") == c.Method && header.Get("Mcp-Name") == c.Params.Name:
		return stateless
	}
	return unusual
}

var statelessFields = `,"resultType":"complete","_meta":` + string(cleanjson.Verbatim(mcp.Meta{mcp.MetaKeyServerInfo: identity}))

// wire is the JSON that the SDK would make of the result.
func (a answer) wire(e era) []byte {
	encoded := slices.Concat([]byte(`{"content":[{"type":"text","text":`), cleanjson.Verbatim(string(a.body)), []byte("}]"))
	if a.structured {
		encoded = append(append(encoded, `,"structuredContent":`...), a.body...)
	}
	if a.failed {
		encoded = append(encoded, `,"isError":true`...)
	}
	if e == stateless {
		encoded = append(encoded, statelessFields...)
	}
	return append(encoded, '}')
}
