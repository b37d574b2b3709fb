package signin

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// CSRFHeader carries the session's CSRF token over HTTPS, and the session's key on plain HTTP.
const CSRFHeader = "X-Csrf-Token"

// These are the purposes of our cookies. Each is part of its cookie's name.
const (
	// sessionCookie holds the secret of a signed-in browser.
	sessionCookie = "session"
	// attemptCookie holds a sign-in through the provider that is in progress.
	attemptCookie = "signin"
	// pendingCookie holds the address of an app's request that waits for someone to sign in, in any tab.
	pendingCookie = "pending"
)

// CSRFToken returns the token that a page must send along with its cookie. It is empty on plain HTTP, where having the
// cookie must not be enough to get the token.
func CSRFToken(r *endpoint.Request) string {
	if r.SessionCookie == "" || !isHTTPS(r) {
		return ""
	}
	return auth.CSRFToken(r.SessionCookie)
}

// CheckCSRF refuses a request that has only a cookie where a cookie is not enough. It passes any request that has a
// bearer token, or no credential. isPage says that the route is a page for people to read.
//
// Over HTTPS, a request that changes anything also needs the CSRF token, because another site can make the browser send
// the cookie. On plain HTTP, everything but reading a page also needs the session's key, because the browser sends the
// cookie to any program that listens on the same host.
func CheckCSRF(r *endpoint.Request, isPage bool) error {
	onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead
	cookieIsEnough := onlyReads && (isHTTPS(r) || isPage)
	if r.SessionCookie == "" || cookieIsEnough {
		return nil
	}
	given := auth.Hash(cmp.Or(r.Header.Get(CSRFHeader), formOf(r).Get("csrf_token")))
	keyHash := r.Who.Terms
	switch {
	case !isHTTPS(r) && given != keyHash:
		return httperror.New(http.StatusUnauthorized, ble.GuardDenied,
			"the request lacks this session's key", "Sign in again; a script should use a bearer token.")
	case isHTTPS(r) && given != auth.Hash(CSRFToken(r)):
		return ble.Errorf(ble.GuardDenied, "the request lacks this session's CSRF token").
			WithHint("Reload the page; a script should use a bearer token.")
	}
	return nil
}

// DeleteSessionCookie tells the browser to forget its session. It does not revoke the session.
func DeleteSessionCookie(r *endpoint.Request) { deleteCookie(r, sessionCookie) }

// isHTTPS reports whether the caller uses HTTPS, either to this server or to a proxy in front of it.
func isHTTPS(r *endpoint.Request) bool { return strings.HasPrefix(r.Origin, "https:") }

// cookieName returns the name of a cookie. Over HTTPS, the __Host- prefix keeps a sibling domain from setting it. On
// loopback, the name includes the port, so that a server on another port does not replace it.
func cookieName(r *endpoint.Request, purpose string) string {
	if isHTTPS(r) {
		return "__Host-gattkeeper-" + purpose
	}
	origin, _ := url.Parse(r.Origin) // the Host header has been checked
	return "gattkeeper-" + purpose + origin.Port()
}

func cookieValue(r *endpoint.Request, purpose string) string {
	if cookie, err := r.Cookie(cookieName(r, purpose)); err == nil {
		return cookie.Value
	}
	return ""
}

func setCookie(r *endpoint.Request, purpose, value string, lifetime time.Duration) {
	http.SetCookie(r.Writer, &http.Cookie{
		Name:     cookieName(r, purpose),
		Value:    value,
		Path:     "/",
		MaxAge:   int(lifetime.Seconds()),
		HttpOnly: true,
		Secure:   isHTTPS(r),
		// Strict would leave the cookie out when an app or a provider sends the browser here.
		SameSite: http.SameSiteLaxMode,
	})
}

func deleteCookie(r *endpoint.Request, purpose string) { setCookie(r, purpose, "", -time.Second) }
