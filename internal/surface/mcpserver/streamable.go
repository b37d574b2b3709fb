package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// statelessRevision is the first revision of MCP that has no sessions. Revisions are dates, so they compare as text.
const statelessRevision = "2026-07-28"

// Streamable is the Streamable HTTP transport, served by the MCP SDK. It keeps no session for any revision, so any
// instance can answer any request, and two calls with the same id cannot be confused.
type Streamable struct {
	server *Server
	// One handler of the SDK always answers in the same form, so there is one for each form.
	answerWithJSON, answerWithEvents http.Handler
}

// NewStreamable returns the transport for a server. Its caller must check the Host and Origin headers.
func NewStreamable(server *Server) *Streamable {
	handler := func(jsonResponse bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(
			func(*http.Request) *mcp.Server { return server.Server },
			&mcp.StreamableHTTPOptions{
				Stateless:                    true,
				JSONResponse:                 jsonResponse,
				DisableLocalhostProtection:   true,
				PropagateRequestCancellation: true,
			},
		)
	}
	return &Streamable{server: server, answerWithJSON: handler(true), answerWithEvents: handler(false)}
}

// Serve answers a POST whose body has already been read. tick is the hub.Tick that was taken when the request arrived.
// The calls in the request see the values of its context.
//
// A tool call that asks for no progress is answered with one JSON object. Anything else gets an event stream.
func (s *Streamable) Serve(w http.ResponseWriter, r *http.Request, body []byte, tick uint64) {
	var message preview
	_ = json.Unmarshal(body, &message) // a batch leaves it empty, and the SDK reports a malformed body
	isToolCall := message.Method == "tools/call"

	// From the stateless revision on, a client cancels a call by hanging up. A stop is never cancelled in that way.
	// Only the earlier revisions have batches, so a stop in a batch is safe too.
	hangUpCancels := r.Header.Get("Mcp-Protocol-Version") >= statelessRevision
	isStop := isToolCall && s.server.isStop(message.Params.Name)
	if isStop || !hangUpCancels {
		r = r.WithContext(context.WithoutCancel(r.Context()))
	}
	setArrival(r.Header, tick)
	r.Body = io.NopCloser(bytes.NewReader(body))

	if !isToolCall || message.Params.Meta.ProgressToken != nil {
		s.answerWithEvents.ServeHTTP(w, r)
		return
	}
	// The SDK refuses a client that does not accept event streams, even when it would not send one.
	r.Header.Set("Accept", "application/json, text/event-stream")
	s.answerWithJSON.ServeHTTP(w, r)
}

// preview is what Serve must know of a JSON-RPC message before it hands the message to the SDK.
type preview struct {
	Method string `json:"method"`
	Params struct {
		Name string `json:"name"`
		Meta struct {
			ProgressToken any `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
}
