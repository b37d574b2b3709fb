package httpapi

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// audience is who may use a route.
type audience struct {
	public bool
	// roles may show a bearer token, and sessions says that a signed-in browser may use it.
	roles    []string
	sessions bool
	mcp      bool
}

var (
	anyone = audience{public: true}
	// agents takes an owner's token too, which has only an agent's rights there.
	agents  = audience{roles: []string{auth.Agent, auth.Owner}, mcp: true}
	people  = audience{sessions: true}
	owners  = audience{roles: []string{auth.Owner}, sessions: true}
	bridges = audience{roles: []string{auth.Owner, auth.Bridge}, sessions: true}
)

const csrfHeader = "X-Csrf-Token"

func (s *Server) authenticate(r *request, route route) (err error) {
	audience := route.audience
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	isBearer := strings.EqualFold(scheme, "Bearer")
	switch {
	case audience.public:
		return nil
	case isBearer && audience.roles != nil:
		r.who, err = s.authority.Check(r.Context(), auth.Bearer, strings.TrimSpace(token))
		if err == nil && r.who.Audience != "" && r.who.Audience != r.origin {
			err = auth.ErrInvalid
		}
	case audience.sessions:
		err = s.authenticateBrowser(r)
	default:
		err = auth.ErrInvalid
	}
	switch {
	case errors.Is(err, auth.ErrInvalid) && route.page && r.Method == http.MethodGet:
		return errSignInFirst
	case errors.Is(err, auth.ErrInvalid):
		return r.challenge(audience, isBearer)
	case err == nil && r.cookie == "" && !slices.Contains(audience.roles, r.who.Role):
		r.w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope"`)
		return ble.Errorf(ble.GuardDenied, "a token with the role %s cannot be used here", r.who.Role).WithHint("Use a token with the role %s.", strings.Join(audience.roles, " or "))
	}
	return err
}

func (s *Server) authenticateBrowser(r *request) (err error) {
	cookie := r.cookieValue("session")
	if r.who, err = s.authority.Check(r.Context(), auth.Cookie, cookie); err == nil {
		r.cookie = cookie
	}
	return err
}

// challenge is the 401 from which an MCP client finds its way to OAuth (RFC 9728, 5.1).
func (r *request) challenge(audience audience, hadToken bool) error {
	parameters, message := `realm="gattkeeper"`, "this needs a credential"
	hint := "Sign in, or send `Authorization: Bearer` with a token from `gattkeeper token create`."
	if hadToken {
		parameters, message = parameters+`, error="invalid_token"`, "the token is unknown, has expired, was revoked or is for another address"
	}
	if audience.mcp {
		resource := map[bool]string{true: "/mcp", false: "/sse"}[r.URL.Path == "/mcp"]
		parameters += fmt.Sprintf(`, resource_metadata="%s%s%s", scope="%s"`, r.origin, resourceMetadataPath, resource, oauth.Scope)
	}
	r.w.Header().Set("WWW-Authenticate", "Bearer "+parameters)
	return refusal(http.StatusUnauthorized, ble.GuardDenied, message, hint)
}

// checkCSRF is for a request that changes something on the strength of a cookie.
func (r *request) checkCSRF() error {
	if r.cookie == "" || r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	given := cmp.Or(r.Header.Get(csrfHeader), r.form().Get("csrf_token"))
	if subtle.ConstantTimeCompare([]byte(given), []byte(auth.CSRFToken(r.cookie))) != 1 {
		return ble.Errorf(ble.GuardDenied, "the request lacks this session's CSRF token").WithHint("Reload the page; a script should use a bearer token.")
	}
	return nil
}

func (r *request) form() url.Values {
	values, _ := url.ParseQuery(string(r.body)) // what cannot be read is missing
	return values
}

func (r *request) secure() bool { return strings.HasPrefix(r.origin, "https:") }

// cookieName keeps a sibling domain from setting it, or on loopback, a server on another port from replacing it.
func (r *request) cookieName(purpose string) string {
	if r.secure() {
		return "__Host-gattkeeper-" + purpose
	}
	own, _ := url.Parse(r.origin) // the Host has been checked
	return "gattkeeper-" + purpose + own.Port()
}

func (r *request) cookieValue(purpose string) string {
	if cookie, err := r.Cookie(r.cookieName(purpose)); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie deletes it if value is empty. It is Lax, since apps and providers send the browser here.
func (r *request) setCookie(purpose, value string, lifetime time.Duration) {
	if value == "" {
		lifetime = -time.Second
	}
	http.SetCookie(r.w, &http.Cookie{
		Name: r.cookieName(purpose), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, Secure: r.secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (r *request) holder() auth.Holder {
	return auth.Holder{Tenant: r.who.Tenant, User: r.who.User, Actor: auth.Label(r.who)}
}
