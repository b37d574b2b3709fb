package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// These are the audiences that a route can have.
var (
	anyone = signin.Audience{Public: true}
	// agents accepts an owner's token too, but on these routes it has only an agent's rights.
	agents  = signin.Audience{Roles: []string{auth.Agent, auth.Owner}, MCP: true}
	people  = signin.Audience{Browsers: true}
	owners  = signin.Audience{Roles: []string{auth.Owner}, Browsers: true}
	bridges = signin.Audience{Roles: []string{auth.Owner, auth.Bridge}, Browsers: true}
)

// route is one method on one path.
type route struct {
	pattern  string
	audience signin.Audience
	serve    func(*endpoint.Request) error
	// page says that people open the route in a browser, so its errors are sent as HTML.
	page bool
	// api describes a route of the REST API.
	api *description
}

func (s *Server) bodyLimit(r route) int64 {
	switch {
	case !r.audience.MCP:
		return maxBodyBytes
	case s.tools.Offers("ble_firmware_upload"):
		return mcpserver.MaxFirmwareMessageBytes
	}
	return mcpserver.MaxMessageBytes
}

// routes lists every route of the server. A handler whose audience is anyone may still check a credential itself.
func (s *Server) routes() []route {
	routes := slices.Concat(s.signInRoutes(), s.restRoutes(), s.consoleRoutes())
	if s.settings.ConsoleOnly {
		return routes
	}
	return slices.Concat(routes, s.oauthRoutes(), s.mcpRoutes())
}

func (s *Server) signInRoutes() []route {
	return []route{
		{pattern: "GET /signin", audience: anyone, serve: s.signIn.ShowSignIn, page: true},
		{pattern: "POST /signin", audience: anyone, serve: s.signIn.SignIn, page: true},
		{pattern: "GET /signin/oidc", audience: anyone, serve: s.signIn.BeginOIDC, page: true},
		{pattern: "GET " + signin.CallbackPath, audience: anyone, serve: s.signIn.FinishOIDC, page: true},
	}
}

func (s *Server) consoleRoutes() []route {
	return []route{
		{pattern: "GET /health", audience: anyone, serve: s.health},
		{pattern: "GET /assets/{file}", audience: anyone, serve: serveAsset},
		{pattern: "GET /{$}", audience: anyone, serve: s.index},
		{pattern: "GET /bridge", audience: people, serve: showConsole, page: true},
		{pattern: "GET /console/{file...}", audience: people, serve: serveConsoleFile, page: true},
	}
}

func (s *Server) oauthRoutes() []route {
	routes := []route{
		{pattern: "GET /.well-known/oauth-authorization-server", audience: anyone, serve: signin.ShowServerMetadata},
		{pattern: "POST /register", audience: anyone, serve: s.signIn.RegisterClient},
		{pattern: "GET /authorize", audience: anyone, serve: s.signIn.AskConsent, page: true},
		{pattern: "POST /authorize", audience: people, serve: s.signIn.TakeConsent, page: true},
		{pattern: "POST /token", audience: anyone, serve: s.signIn.IssueTokens},
		{pattern: "POST /revoke", audience: anyone, serve: s.signIn.RevokeToken},
	}
	for _, path := range oauth.ResourcePaths {
		pattern := "GET " + signin.ResourceMetadataPath + path
		routes = append(routes, route{pattern: pattern, audience: anyone, serve: signin.ShowResourceMetadata(path)})
	}
	return routes
}

func (s *Server) mcpRoutes() []route {
	return []route{
		{pattern: "POST /mcp", audience: agents, serve: s.postMCP},
		{pattern: "POST /mcp/{$}", audience: agents, serve: s.postMCP},
		{pattern: "POST /{$}", audience: agents, serve: s.postMCP},
		{pattern: "GET /mcp", audience: anyone, serve: s.getMCP},
		{pattern: "GET /mcp/{$}", audience: anyone, serve: s.getMCP},
		{pattern: "GET /mcp/radio", audience: agents, serve: s.openRemoteRadio},
		{pattern: "GET /sse", audience: agents, serve: s.openSSE},
		{pattern: "POST /message", audience: agents, serve: s.postMessage},
	}
}

func (s *Server) health(r *endpoint.Request) error {
	return r.Reply(http.StatusOK, map[string]any{
		"status":  "ok",
		"version": version.Number,
		"tools":   s.tools.ToolNames(),
	})
}

// index serves GET /. A browser gets the console. An MCP client that was given only the server's origin gets the same
// answer as from GET /mcp.
func (s *Server) index(r *endpoint.Request) error {
	if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		return s.getMCP(r)
	}
	if err := s.signIn.Authenticate(r, people, true); err != nil {
		return err
	}
	return showConsole(r)
}

func showConsole(r *endpoint.Request) error {
	return web.ShowConsole(r.Writer, r.Origin, auth.AccountID(r.Who.Credential))
}

func serveAsset(r *endpoint.Request) error {
	return web.ServeAsset(r.Writer, r.Request, r.PathValue("file"))
}

func serveConsoleFile(r *endpoint.Request) error {
	return web.ServeConsoleFile(r.Writer, r.Request, r.PathValue("file"))
}
