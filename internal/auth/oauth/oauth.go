// Package oauth is a small OAuth 2.1 authorization server for MCP clients. It supports the code grant with PKCE, and
// refresh tokens. What it grants is always an agent's credential for one origin. The package has only the rules: its
// caller handles HTTP.
package oauth

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Scope is the only scope. What an agent may do is decided for each device, by its owner.
const Scope = "devices"

const (
	codeLifetime    = 2 * time.Minute
	accessLifetime  = time.Hour
	refreshLifetime = 90 * 24 * time.Hour
	// reuseWindow is how long a spent refresh token still works. Clients refresh from several calls at once with the
	// same token, and Claude retries a refresh whose answer has not come in 30 s.
	reuseWindow = time.Minute
	// spentLifetime is how long a spent refresh token is kept. Reusing it in that time revokes its grant. Later it
	// is only refused.
	spentLifetime = 7 * 24 * time.Hour
)

// Server is the authorization server. It is safe for concurrent use.
type Server struct {
	authority *auth.Authority
	store     *store.Store
	documents *documents
	// exchanges limits how often a grant is refreshed, and so how many tokens are stored for it.
	exchanges *auth.Limiter
}

// New returns a server. fetcher fetches client ID metadata documents, and is PublicClient except in tests.
func New(authority *auth.Authority, db *store.Store, fetcher *http.Client) *Server {
	return &Server{
		authority: authority,
		store:     db,
		documents: &documents{client: fetcher, cache: map[string]cachedDocument{}},
		exchanges: auth.NewLimiter(0.1, 30),
	}
}

// SlowDown is the code of a refusal that is only temporary.
const SlowDown = "temporarily_unavailable"

// Error is a refusal in the protocol's terms (RFC 6749, 4.1.2.1 and 5.2).
type Error struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (e *Error) Error() string { return e.Description }

// refuse must never be given a client's text: a description may have only certain characters, and is shown to people.
func refuse(code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func checkNoRepeats(parameters url.Values) error {
	for name, values := range parameters {
		if len(values) > 1 && name != "resource" {
			return refuse("invalid_request", "a parameter is given more than once")
		}
	}
	return nil
}

// ResourcePaths are the paths, below an origin, by which a client may name this server. All count as one audience.
var ResourcePaths = []string{"", "/mcp", "/sse"}

// checkResources refuses any resource that is not this server. An empty list is accepted, because some clients send
// none. The token is bound to origin either way.
func checkResources(resources []string, origin string) error {
	for _, resource := range resources {
		if resource != "" && !isThisServer(resource, origin) {
			return refuse("invalid_target", "the resource is not this server, which is %s/mcp", origin)
		}
	}
	return nil
}

func isThisServer(resource, origin string) bool {
	u, err := url.Parse(resource)
	if err != nil || Origin(u) != origin || u.User != nil || u.Fragment != "" {
		return false
	}
	return slices.Contains(ResourcePaths, strings.TrimSuffix(u.Path, "/"))
}

// Origin returns a URL's origin as browsers write it.
func Origin(u *url.URL) string {
	scheme := strings.ToLower(u.Scheme)
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[scheme]
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// ResourceMetadata is the document of RFC 9728.
func ResourceMetadata(origin, path string) map[string]any {
	return map[string]any{
		"resource": origin + path, "resource_name": "Gattkeeper", "authorization_servers": []string{origin},
		"scopes_supported": []string{Scope}, "bearer_methods_supported": []string{"header"},
	}
}

// ServerMetadata is the document of RFC 8414.
func ServerMetadata(origin string) map[string]any {
	return map[string]any{
		"issuer":                 origin,
		"authorization_endpoint": origin + "/authorize",
		"token_endpoint":         origin + "/token",
		"registration_endpoint":  origin + "/register",
		"revocation_endpoint":    origin + "/revoke",

		"scopes_supported":                           []string{Scope},
		"response_types_supported":                   []string{"code"},
		"response_modes_supported":                   []string{"query"},
		"grant_types_supported":                      grantTypes,
		"code_challenge_methods_supported":           []string{"S256"},
		"token_endpoint_auth_methods_supported":      authMethods,
		"revocation_endpoint_auth_methods_supported": authMethods,

		"authorization_response_iss_parameter_supported": true,
		"client_id_metadata_document_supported":          true,
	}
}

var (
	grantTypes  = []string{"authorization_code", "refresh_token"}
	authMethods = []string{"none", "client_secret_post", "client_secret_basic"}
)
