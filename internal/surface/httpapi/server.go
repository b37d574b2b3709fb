// Package httpapi is the server of `gattkeeper serve`: MCP over HTTP, sign-in, OAuth, and
// the REST API of the console. Every route says who may use it, in one table.
package httpapi

import (
	"cmp"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oidc"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/dispatch/cluster"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// Settings are the operator's choices.
type Settings struct {
	Network
	// ConsoleOnly leaves out MCP and OAuth, for an agent that has stdio.
	ConsoleOnly bool
	Tools       []string
	// EvidenceDir holds a folder for each tenant. Without it the file tools reach nothing.
	EvidenceDir    string
	CallsPerSecond float64
	// OIDC has no Issuer where there is only one owner.
	OIDC oidc.Settings
	// Redis is empty for a single instance. OperatorAddress is where metrics and readiness are served, if anywhere.
	Redis, OperatorAddress string
	// AuditDays is how long the audit log is kept, or 0 for ever.
	AuditDays int
	// MaxConnections is 0 except in tests, for as many as the limit on open files allows.
	MaxConnections int
	// DocumentClient is nil except in tests.
	DocumentClient *http.Client
}

// Server is an http.Handler.
type Server struct {
	settings Settings
	network  *network
	store    *store.Store
	tenants  *hub.Tenants
	// node is nil for a single instance.
	node      *cluster.Node
	authority *auth.Authority
	oauth     *oauth.Server
	// provider is nil without OpenID Connect.
	provider *oidc.Provider

	tools      *mcpserver.Server
	streamable *mcpserver.Streamable
	sse        *mcpserver.SSE

	// operations holds each tool and each route to a hub, by name, for another instance to call.
	operations map[string]mcpserver.Operation

	// operatorSocket is nil unless metrics are served.
	operatorSocket net.Listener
	metrics        *metrics.Set
	limits         *limits
	mux            *http.ServeMux
}

// New takes the default tenant's hub and its database, which the caller closes after the server has ended.
func New(home *hub.Hub, db *store.Store, settings Settings) (_ *Server, err error) {
	s := &Server{
		settings: settings, store: db, metrics: metrics.NewSet(), tenants: hub.NewTenants(home), authority: auth.New(db),
		limits: newLimits(settings.CallsPerSecond, cmp.Or(settings.MaxConnections, connectionsWithin(descriptorLimit()))),
		mux:    http.NewServeMux(),
	}
	if s.network, err = settings.check(); err != nil {
		return nil, err
	}
	if err := checkProvider(settings.OIDC); err != nil {
		return nil, err
	}
	if s.tools, err = mcpserver.New(agentGate{s}, settings.Tools); err != nil {
		return nil, err
	}
	s.streamable, s.sse = mcpserver.NewStreamable(s.tools), mcpserver.NewSSE(s.tools)
	s.operations = s.tools.Operations()
	s.oauth = oauth.New(s.authority, db, cmp.Or(settings.DocumentClient, oauth.PublicClient()))
	if settings.OIDC.Issuer != "" {
		s.provider = &oidc.Provider{Settings: settings.OIDC}
		s.provider.ReservedTenant = hub.DefaultTenant
	}
	s.authority.OnRevoked = func(c auth.Credential) {
		h, release := s.tenants.Hold(c.Tenant)
		defer release()
		h.EndCredential(c.ID)
	}
	for _, each := range s.routes() {
		if each.operation != nil {
			s.operations[each.pattern] = each.operation
		}
		s.mux.HandleFunc(each.pattern, func(w http.ResponseWriter, r *http.Request) { s.serveRoute(each, w, r) })
	}
	return s, nil
}

// route is one method on one path.
type route struct {
	pattern  string
	audience audience
	serve    func(*request) error
	// page says that a person reads its errors.
	page bool
	// api describes a route of the REST API.
	api *description
	// operation is what the route has a hub do, if anything.
	operation mcpserver.Operation
}

func (s *Server) routes() []route {
	console := slices.Concat(s.signInRoutes(), s.restRoutes(), []route{
		{pattern: "GET /health", audience: anyone, serve: s.health},
		{pattern: "GET /assets/{file}", audience: anyone, serve: func(r *request) error { return web.ServeAsset(r.w, r.Request, r.PathValue("file")) }},
		{pattern: "GET /{$}", audience: anyone, serve: s.home},
		{pattern: "GET /bridge", audience: people, serve: s.console, page: true},
		{pattern: "GET /console/{file...}", audience: people, page: true, serve: func(r *request) error { return web.ServeConsoleFile(r.w, r.Request, r.PathValue("file")) }},
	})
	if s.settings.ConsoleOnly {
		return console
	}
	return slices.Concat(console, s.oauthRoutes(), []route{
		{pattern: "POST /mcp", audience: agents, serve: s.postMCP},
		{pattern: "POST /mcp/{$}", audience: agents, serve: s.postMCP},
		{pattern: "POST /{$}", audience: agents, serve: s.postMCP},
		{pattern: "GET /mcp", audience: anyone, serve: s.getMCP},
		{pattern: "GET /mcp/{$}", audience: anyone, serve: s.getMCP},
		{pattern: "GET /mcp/radio", audience: agents, serve: s.lendRadio},
		{pattern: "GET /sse", audience: agents, serve: s.openSSE},
		{pattern: "POST /message", audience: agents, serve: s.postMessage},
	})
}

// request is one that has passed its route's checks.
type request struct {
	*http.Request
	w http.ResponseWriter
	// origin is the server's, as this caller knows it.
	origin string
	from   netip.Addr
	// tick is its place among stops, taken before anything could hold it up.
	tick uint64
	// who is empty on a route that anyone may use. cookie is its proof, if that is not a bearer token.
	who    auth.Proof
	cookie string
	body   []byte
}

// ServeHTTP applies the network's rules to everything, even a path that does not exist.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		// It is set before any refusal, since the server reads what is left of a body before it answers.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if preflight, err := s.network.admit(w, r); err != nil {
		(&request{Request: r, w: w}).fail(err, false)
	} else if !preflight {
		s.mux.ServeHTTP(patientWriter{w}, r)
	}
}

func (s *Server) serveRoute(route route, w http.ResponseWriter, plain *http.Request) {
	r := &request{Request: plain, w: w, tick: hub.Tick(), origin: s.network.originOf(plain), from: s.network.clientOf(plain)}
	err := func() (err error) {
		defer ble.Recover(&err)
		if err := s.authenticate(r, route); err != nil {
			return err
		}
		checked, proven := time.Now(), r.who.ID != ""
		if proven {
			r.trustConnection()
		}
		if err := r.readBody(route.audience); err != nil {
			return err
		}
		if proven {
			release := r.holdConnection()
			defer release()
		}
		// A body that was held back must not carry a credential past its revocation.
		if time.Since(checked) > recheckAfter {
			if err := s.authenticate(r, route); err != nil {
				return err
			}
		}
		if err := r.checkCookie(route); err != nil {
			return err
		}
		return route.serve(r)
	}()
	if err != nil {
		// The pattern stands for the URL, whose query may hold a code.
		slog.Debug("a request was refused", "route", route.pattern, "from", r.from, "error", err)
		s.countRefusal(route.pattern, statusOf(err))
		r.fail(err, route.page)
	}
}

func (s *Server) health(r *request) error {
	return r.reply(http.StatusOK, map[string]any{"status": "ok", "version": version.Number, "tools": s.tools.ToolNames()})
}

// home is the console, or the MCP endpoint for a client that was given only the origin.
func (s *Server) home(r *request) error {
	if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		return s.getMCP(r)
	}
	if err := s.authenticate(r, route{audience: people, page: true}); err != nil {
		return err
	}
	return s.console(r)
}

func (s *Server) console(r *request) error { return web.ShowConsole(r.w, r.origin) }
