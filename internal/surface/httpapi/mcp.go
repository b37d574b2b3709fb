package httpapi

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

type credentialKey struct{}

// agentGate gives whoever calls a tool an agent's rights, in their credential's tenant.
type agentGate struct{ *Server }

func (g agentGate) AllowListing(ctx context.Context) error {
	if who, _ := ctx.Value(credentialKey{}).(auth.Proof); !g.limits.listings.Allow(who.ID) {
		return tooMany("the tools are being listed too often")
	}
	return nil
}

func (g agentGate) Call(ctx context.Context, call mcpserver.Call) (hub.Result, error) {
	who, ok := ctx.Value(credentialKey{}).(auth.Proof)
	if !ok {
		return nil, auth.ErrInvalid
	}
	return g.call(ctx, who, call)
}

// call is the one way from a request to a hub.
func (s *Server) call(ctx context.Context, who auth.Proof, call mcpserver.Call) (result hub.Result, err error) {
	defer func(began time.Time) { s.countCall(call.Tool, began, result, err) }(time.Now())
	if !call.Stops {
		done, err := s.limits.admit(who)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	ctx, release := s.whileValid(ctx, who.Credential)
	defer release()
	call.Caller.Credential, call.Caller.Name, call.Caller.Bridge = who.ID, auth.Label(who.Credential), bridgeOf(who.Credential).Key
	result, err = s.route(ctx, who.Tenant, call)
	if err != nil && errors.Is(context.Cause(ctx), auth.ErrInvalid) {
		err = ble.Errorf(ble.GuardDenied, "the credential was revoked")
	}
	return result, forTenant(err)
}

func (s *Server) callHere(ctx context.Context, tenant string, call mcpserver.Call) (hub.Result, error) {
	if s.settings.EvidenceDir != "" && !call.Stops {
		folder := filepath.Join(s.settings.EvidenceDir, hub.TenantFolder(tenant))
		if err := files.MakePrivateDir(folder); err != nil {
			return nil, files.Error(folder, err)
		}
		root, err := os.OpenRoot(folder)
		if err != nil {
			return nil, files.Error(folder, err)
		}
		defer root.Close()
		call.Caller.Files = mcpserver.EvidenceFolder(root)
	}
	h, release := s.tenants.Hold(tenant)
	defer release()
	return call.Run(ctx, h, call.Caller, call.Arguments)
}

// whileValid ends ctx when the credential is revoked.
func (s *Server) whileValid(ctx context.Context, who auth.Credential) (context.Context, func()) {
	life, release := s.authority.Hold(who)
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(life, func() { cancel(auth.ErrInvalid) })
	return ctx, func() {
		unlink()
		cancel(nil)
		release()
	}
}

// agentContext tells the Gate who is asking.
func (r *request) agentContext() context.Context {
	return context.WithValue(r.Context(), credentialKey{}, r.who)
}

func (s *Server) postMCP(r *request) error {
	s.streamable.Serve(r.w, r.WithContext(r.agentContext()), r.body, r.tick)
	return nil
}

// getMCP tells a person what the address is for. A client learns that it needs a credential, and then that there is no stream.
func (s *Server) getMCP(r *request) error {
	if r.fromBrowser() {
		return web.ShowMessage(r.w, http.StatusOK, web.Message{
			Title: "This address is for your assistant", Text: "It is Gattkeeper's MCP endpoint. Add it to your assistant as a connector:", Code: r.origin + "/mcp",
			Hint: "The assistant will send you back here to approve it.", Link: "/", LinkText: "Open the console",
		})
	}
	if err := s.authenticate(r, route{audience: agents}); err != nil {
		return err
	}
	r.w.Header().Set("Allow", http.MethodPost)
	return refusal(http.StatusMethodNotAllowed, ble.ConfigError, "this endpoint has no stream to GET", "POST to it, or use /sse for the older transport.")
}

func (s *Server) openSSE(r *request) error {
	if r.Method == http.MethodHead {
		return nil
	}
	if err := s.limits.connections.roomForStream(); err != nil {
		return err
	}
	// A session that is opened in an outage can only ever stop things.
	done, err := s.limits.occupy("streams of "+r.who.Tenant, maxTenantStreams, "this tenant already has %d SSE sessions; use /mcp")
	if err != nil {
		return err
	}
	defer done()
	ctx, release := s.whileValid(r.agentContext(), r.who.Credential)
	defer release()
	instance := ""
	if s.node != nil {
		instance = s.node.ID + "-"
	}
	s.sse.Serve(ctx, r.w, r.who.ID, "/message", instance)
	return nil
}

func (s *Server) postMessage(r *request) error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return refusal(http.StatusUnsupportedMediaType, ble.ConfigError, "the body must be application/json", "Set the Content-Type.")
	}
	session := r.URL.Query().Get("sessionId")
	passedOn, err := s.passMessage(r, session)
	if !passedOn {
		err = s.deliverMessage(r.who.ID, session, r.body, r.tick)
	}
	if err == nil {
		r.w.WriteHeader(http.StatusAccepted)
	}
	return err
}

func (s *Server) deliverMessage(credential, session string, body []byte, tick uint64) error {
	code, err := http.StatusBadRequest, s.sse.Deliver(credential, session, body, tick)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, mcpserver.ErrNoSession):
		code = http.StatusNotFound
	case errors.Is(err, mcpserver.ErrIDInUse):
		code = http.StatusConflict
	}
	return refusal(code, ble.ConfigError, err.Error(), "POST one message at a time to the endpoint that /sse gave, with the same credential.")
}
