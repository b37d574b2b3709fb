package httpapi

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/dispatch"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// credentialKey is the context key under which an MCP request carries its caller's auth.Proof.
type credentialKey struct{}

// agentGate is how the MCP server reaches the hubs. Whoever calls a tool gets an agent's rights, in the tenant of their
// credential.
type agentGate struct{ *Server }

func (g agentGate) AllowListing(ctx context.Context) error {
	who, _ := ctx.Value(credentialKey{}).(auth.Proof)
	return g.limits.AllowListing(who)
}

func (g agentGate) Call(ctx context.Context, call catalog.Call) (results.Result, error) {
	who, ok := ctx.Value(credentialKey{}).(auth.Proof)
	if !ok {
		return nil, auth.ErrInvalid
	}
	return g.call(ctx, who, call)
}

// agentContext returns the request's context with its credential added, for agentGate to read.
func agentContext(r *endpoint.Request) context.Context {
	return context.WithValue(r.Context(), credentialKey{}, r.Who)
}

// postMCP serves the Streamable HTTP transport.
func (s *Server) postMCP(r *endpoint.Request) error {
	s.streamable.Serve(r.Writer, r.WithContext(agentContext(r)), r.Content, r.Tick)
	return nil
}

// getMCP answers a GET of the MCP endpoint. A person in a browser is told what the address is for. An MCP client is
// told that it needs a credential or, if it has one, that there is no stream to open.
func (s *Server) getMCP(r *endpoint.Request) error {
	if strings.Contains(r.Header.Get("Accept"), "text/html") {
		return web.ShowMessage(r.Writer, http.StatusOK, web.Message{
			Title:    "This address is for your assistant",
			Text:     "It is Gattkeeper's MCP endpoint. Add it to your assistant as a connector:",
			Code:     r.Origin + "/mcp",
			Hint:     "The assistant will send you back here to approve it.",
			Link:     "/",
			LinkText: "Open the console",
		})
	}
	if err := s.signIn.Authenticate(r, agents, false); err != nil {
		return err
	}
	r.Writer.Header().Set("Allow", http.MethodPost)
	return httperror.New(http.StatusMethodNotAllowed, ble.ConfigError,
		"this endpoint has no stream to GET", "POST to it, or use /sse for the older transport.")
}

// openSSE serves the stream of the older SSE transport. The client sends its own messages to postMessage.
func (s *Server) openSSE(r *endpoint.Request) error {
	if r.Method == http.MethodHead {
		return nil
	}
	if err := s.connections.RoomForStream(); err != nil {
		return err
	}
	done, err := s.limits.AdmitStream(r.Who.Tenant)
	if err != nil {
		return err
	}
	defer done()
	// The session keeps the proof that it was opened with. If the database was down then, the proof records the
	// outage, and the session can only stop things for as long as it lasts.
	ctx, release := s.whileValid(agentContext(r), r.Who.Credential)
	defer release()
	s.sse.Serve(ctx, r.Writer, r.Who.ID, "/message", s.dispatcher.SessionPrefix())
	return nil
}

// postMessage takes a client's message for an SSE session, which may be on another instance.
func (s *Server) postMessage(r *endpoint.Request) error {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return httperror.New(http.StatusUnsupportedMediaType, ble.ConfigError,
			"the body must be application/json", "Set the Content-Type.")
	}
	err := s.dispatcher.Deliver(r.Context(), dispatch.Message{
		Credential: r.Who.ID,
		Session:    r.URL.Query().Get("sessionId"),
		Body:       r.Content,
		Tick:       r.Tick,
	})
	if err == nil {
		r.Writer.WriteHeader(http.StatusAccepted)
	}
	return err
}

// deliverMessage hands a message to an SSE session on this instance.
func (s *Server) deliverMessage(m dispatch.Message) error {
	err := s.sse.Deliver(m.Credential, m.Session, m.Body, m.Tick)
	if err == nil {
		return nil
	}
	code := http.StatusBadRequest
	switch {
	case errors.Is(err, mcpserver.ErrNoSession):
		code = http.StatusNotFound
	case errors.Is(err, mcpserver.ErrIDInUse):
		code = http.StatusConflict
	}
	return httperror.New(code, ble.ConfigError, err.Error(),
		"POST one message at a time to the endpoint that /sse gave, with the same credential.")
}
