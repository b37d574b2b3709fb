package mcpserver

import (
	"bytes"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// statelessRevision is the first that has no sessions.
const statelessRevision = "2026-07-28"

// Streamable is the Streamable HTTP transport. It keeps no session for any revision, so any
// instance can answer any request, and two calls with the same id never meet.
type Streamable struct {
	sdk http.Handler
}

// NewStreamable leaves the checks of Host and Origin to its caller.
func NewStreamable(server *Server) *Streamable {
	return &Streamable{mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server.Server }, &mcp.StreamableHTTPOptions{
		Stateless: true, DisableLocalhostProtection: true, PropagateRequestCancellation: true,
	})}
}

// Serve answers a POST whose body has been read. Its calls see the values of its context.
func (s *Streamable) Serve(w http.ResponseWriter, r *http.Request, body []byte) {
	r.Header, r.Body = withArrival(r.Header), io.NopCloser(bytes.NewReader(body))
	s.sdk.ServeHTTP(w, r)
}
