package httpapi

import (
	"cmp"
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
		r.setChallenge(audience, "insufficient_scope")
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
	problem, message := "", "this needs a credential"
	if hadToken {
		problem, message = "invalid_token", "the token is unknown, has expired, was revoked or is for another address"
	}
	r.setChallenge(audience, problem)
	return refusal(http.StatusUnauthorized, ble.GuardDenied, message, "Sign in, or send `Authorization: Bearer` with a token from `gattkeeper token create`.")
}

func (r *request) setChallenge(audience audience, problem string) {
	challenge := `Bearer realm="gattkeeper"`
	if problem != "" {
		challenge += fmt.Sprintf(", error=%q", problem)
	}
	if audience.mcp {
		resource := strings.NewReplacer("/message", "/sse", "/radio", "").Replace(strings.TrimSuffix(r.URL.Path, "/"))
		challenge += fmt.Sprintf(", resource_metadata=%q, scope=%q", r.origin+resourceMetadataPath+resource, oauth.Scope)
	}
	r.w.Header().Set("WWW-Authenticate", challenge)
}

// csrfToken is empty on plain HTTP, where the cookie alone must not lead to it.
func (r *request) csrfToken() string {
	if r.cookie == "" || !r.secure() {
		return ""
	}
	return auth.CSRFToken(r.cookie)
}

// checkCookie wants more than a cookie for any change, since another site can have it sent.
// On plain HTTP it does so for all but a page, since any program that listens on this host can get it.
func (r *request) checkCookie(route route) error {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if r.cookie == "" || reads && (r.secure() || route.page) {
		return nil
	}
	given := auth.Hash(cmp.Or(r.Header.Get(csrfHeader), r.form().Get("csrf_token")))
	switch {
	case !r.secure() && given != r.who.Terms:
		return refusal(http.StatusUnauthorized, ble.GuardDenied, "the request lacks this session's key", "Sign in again; a script should use a bearer token.")
	case r.secure() && given != auth.Hash(r.csrfToken()):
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

func (r *request) holder() auth.Holder { return auth.HolderOf(r.who.Credential) }
