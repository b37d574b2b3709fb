// Package httpapi is the server of `gattkeeper serve`: MCP over HTTP, the sockets of bridges, and the console with its
// REST API.
//
// A request goes through these steps, most of which are in a sub-package:
//
//  1. Package network checks its address, its Host and its Origin.
//  2. The table in routes.go picks its route, which says who may use it.
//  3. Package signin checks its credential.
//  4. The route's handler gets it as an [endpoint.Request].
//  5. Before a handler makes a call, package ratelimit admits the call, unless it is a stop.
//  6. Package dispatch takes the call to its tenant's hub.
package httpapi

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oidc"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/dispatch"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/network"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/ratelimit"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
)

const (
	// maxBodyBytes bounds the body of every request but MCP's, which has a limit of its own.
	maxBodyBytes = 64 << 10
	// recheckAfter is how long a body may take to arrive before the request's credential is checked a second time.
	recheckAfter = 20 * time.Millisecond
)

// Settings are the operator's choices.
type Settings struct {
	Network network.Settings
	// ConsoleOnly leaves out MCP and OAuth. It is for the console of a process whose agent connects over stdio.
	ConsoleOnly bool
	// LinkCommand is the command line that signs the owner in to this server's data directory.
	LinkCommand string
	// Tools names the toolsets that MCP offers.
	Tools []string
	// EvidenceDir holds a folder for each tenant. If it is empty, the tools can neither read nor write files.
	EvidenceDir string
	// CallsPerSecond is the steady rate that each credential is allowed.
	CallsPerSecond float64
	// OIDC has no Issuer if people sign in only with links and tokens.
	OIDC oidc.Settings
	// Redis is the URL of the Redis through which several instances talk. It is empty for a single instance.
	Redis string
	// OperatorAddress is where metrics and readiness are served. If it is empty, they are not served.
	OperatorAddress string
	// AuditDays is how long the audit log is kept, or 0 for ever.
	AuditDays int
	// MaxConnections is set only by tests. 0 allows as many as the limit on open files does.
	MaxConnections int
	// DocumentClient is set only by tests. It fetches the metadata documents of OAuth clients.
	DocumentClient *http.Client
}

// Server is one instance of the HTTP server. It is an http.Handler.
type Server struct {
	settings Settings
	// isDemo says that the default tenant's radio has the made-up devices of --radio demo.
	isDemo    bool
	store     *store.Store
	tenants   *hub.Tenants
	authority *auth.Authority
	// dispatcher takes each call to its tenant's hub, which may be on another instance.
	dispatcher *dispatch.Dispatcher

	network     *network.Network
	connections *network.Connections
	limits      *ratelimit.Limits
	signIn      *signin.Service
	mux         *http.ServeMux

	tools      *mcpserver.Server
	streamable *mcpserver.Streamable
	sse        *mcpserver.SSE

	// operatorSocket is nil unless metrics are served.
	operatorSocket net.Listener
	metrics        *metrics.Set
}

// New checks the settings and returns a server that is not yet listening. defaultHub is the default tenant's hub, and
// db is its database. The caller closes both after the server has ended.
func New(defaultHub *hub.Hub, db *store.Store, settings Settings) (_ *Server, err error) {
	connections := network.NewConnections(settings.MaxConnections)
	s := &Server{
		settings:    settings,
		isDemo:      strings.EqualFold(strings.TrimSpace(defaultHub.Settings().Radio), "demo"),
		store:       db,
		tenants:     hub.NewTenants(defaultHub),
		authority:   auth.New(db),
		connections: connections,
		limits:      ratelimit.New(settings.CallsPerSecond, connections.RoomForCall),
		mux:         http.NewServeMux(),
		metrics:     metrics.NewSet(),
	}
	if s.network, err = network.New(settings.Network); err != nil {
		return nil, err
	}
	s.signIn, err = signin.New(s.authority, db, s.limits, signin.Settings{
		DefaultTenant:  hub.DefaultTenant,
		LinkCommand:    settings.LinkCommand,
		OIDC:           settings.OIDC,
		DocumentClient: settings.DocumentClient,
	})
	if err != nil {
		return nil, err
	}
	if s.tools, err = mcpserver.New(agentGate{s}, settings.Tools); err != nil {
		return nil, err
	}
	s.streamable = mcpserver.NewStreamable(s.tools)
	s.sse = mcpserver.NewSSE(s.tools)
	s.dispatcher = dispatch.New(dispatch.Config{
		Tenants:        s.tenants,
		EvidenceDir:    settings.EvidenceDir,
		Offered:        s.offered,
		ForTenant:      forTenant,
		DeliverMessage: s.deliverMessage,
		AdoptSocket:    s.adoptSocket,
	})
	s.authority.OnRevoked = func(c auth.Credential) {
		h, release := s.tenants.Hold(c.Tenant)
		defer release()
		h.EndCredential(c.ID)
	}
	for _, each := range s.routes() {
		s.mux.HandleFunc(each.pattern, func(w http.ResponseWriter, r *http.Request) { s.serveRoute(each, w, r) })
	}
	return s, nil
}

// ServeHTTP applies the network's rules to every request, even one for a path that does not exist, and then routes it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	network.SetBodyDeadline(w, r)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	answered, err := s.network.Admit(w, r)
	if err != nil {
		writeError(&endpoint.Request{Request: r, Writer: w}, err, false)
		return
	}
	if !answered {
		s.mux.ServeHTTP(network.WithWriteDeadlines(w), r)
	}
}

// serveRoute serves one request on its route, and sends the error if there is one.
func (s *Server) serveRoute(route route, w http.ResponseWriter, plain *http.Request) {
	r := &endpoint.Request{
		Request: plain,
		Writer:  w,
		Tick:    hub.Tick(),
		Origin:  s.network.OriginOf(plain),
		From:    s.network.ClientOf(plain),
	}
	if err := s.checkAndServe(route, r); errors.Is(err, http.ErrAbortHandler) {
		// The answer has begun and cannot be finished. This has net/http break the connection off, so that the caller
		// does not take a part for the whole.
		panic(err)
	} else if err != nil {
		// The log has the route's pattern instead of the URL, whose query may hold a secret code.
		slog.Debug("a request was refused", "route", route.pattern, "from", r.From, "error", err)
		s.countRefusal(route.pattern, httperror.StatusOf(err))
		writeError(r, err, route.page)
	}
}

// checkAndServe checks the request's credential, reads its body, and then runs the route's handler.
func (s *Server) checkAndServe(route route, r *endpoint.Request) (err error) {
	defer ble.Recover(&err)
	if err := s.signIn.Authenticate(r, route.audience, route.page); err != nil {
		return err
	}
	checkedAt := time.Now()
	hasCredential := r.Who.ID != ""
	if hasCredential {
		network.TrustConnection(r.Request)
	}
	if r.Content, err = network.ReadBody(r.Writer, r.Request, s.bodyLimit(route)); err != nil {
		return err
	}
	if hasCredential {
		release := network.HoldConnection(r.Request)
		defer release()
	}
	// The credential may have been revoked while a slow body was arriving.
	if time.Since(checkedAt) > recheckAfter {
		if err := s.signIn.Authenticate(r, route.audience, route.page); err != nil {
			return err
		}
	}
	if err := cmp.Or(signin.CheckAccount(r), signin.CheckCSRF(r, route.page)); err != nil {
		return err
	}
	return route.serve(r)
}
