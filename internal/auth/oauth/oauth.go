// Package oauth is a narrow OAuth 2.1 authorization server for MCP clients: the code grant
// with PKCE, and refresh. What it grants is always an agent's credential for one origin.
// It holds the rules; the caller speaks HTTP.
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

// Scope is the only one. What an agent may do is decided for each device, by its owner.
const Scope = "devices"

const (
	codeLifetime    = 2 * time.Minute
	accessLifetime  = time.Hour
	refreshLifetime = 90 * 24 * time.Hour
	// reuseWindow is there because clients refresh from several calls at once, with the same token,
	// and because Claude retries a refresh whose answer has not come in 30 s.
	reuseWindow = time.Minute
	// spentLifetime is how long after that reuse is noticed, rather than only refused.
	spentLifetime = 7 * 24 * time.Hour
)

// Server is safe for concurrent use.
type Server struct {
	authority *auth.Authority
	store     *store.Store
	documents *documents
	// exchanges bounds the tokens that one grant can have stored.
	exchanges *auth.Limiter
}

// New takes the client that fetches client ID metadata documents, which is PublicClient outside tests.
func New(authority *auth.Authority, db *store.Store, fetcher *http.Client) *Server {
	return &Server{authority, db, &documents{client: fetcher, cache: map[string]cachedDocument{}}, auth.NewLimiter(0.1, 30)}
}

// SlowDown is the code of a refusal that a later try may not meet.
const SlowDown = "temporarily_unavailable"

// Error is a refusal in the protocol's terms (RFC 6749, 4.1.2.1 and 5.2).
type Error struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (e *Error) Error() string { return e.Description }

// refuse takes only text of ours: a description allows few characters, and is shown to people.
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

// ResourcePaths are the paths of an origin by which a client may know this server. They are one audience.
var ResourcePaths = []string{"", "/mcp", "/sse"}

// checkResources accepts none, since some clients send none. The token is bound to origin all the same.
func checkResources(resources []string, origin string) error {
	for _, resource := range resources {
		u, err := url.Parse(resource)
		if resource != "" && (err != nil || Origin(u) != origin || u.User != nil || u.Fragment != "" || !slices.Contains(ResourcePaths, strings.TrimSuffix(u.Path, "/"))) {
			return refuse("invalid_target", "the resource is not this server, which is %s/mcp", origin)
		}
	}
	return nil
}

// Origin spells a URL's origin as browsers do.
func Origin(u *url.URL) string {
	scheme := strings.ToLower(u.Scheme)
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[scheme])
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
