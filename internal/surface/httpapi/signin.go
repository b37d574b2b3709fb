package httpapi

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oidc"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

const (
	callbackPath    = "/signin/oidc/callback"
	attemptLifetime = 10 * time.Minute
)

func (s *Server) signInRoutes() []route {
	return []route{
		{pattern: "GET /signin", audience: anyone, serve: s.showSignIn, page: true},
		{pattern: "POST /signin", audience: anyone, serve: s.signIn, page: true},
		{pattern: "GET /signin/oidc", audience: anyone, serve: s.beginOIDC, page: true},
		{pattern: "GET " + callbackPath, audience: anyone, serve: s.finishOIDC, page: true},
	}
}

// SignInLink is the address at which a code from CreateLink works.
func SignInLink(origin, code string) string { return origin + "/signin?code=" + code }

func signInThen(next string) string {
	if next = ownPage(next); next == "/" {
		return "/signin"
	}
	return "/signin?next=" + url.QueryEscape(next)
}

// ownPage keeps sign-in from being used to send someone to another site.
func ownPage(next string) string {
	if next == "/bridge" || strings.HasPrefix(next, "/authorize?") && !strings.Contains(next, "#") {
		return next
	}
	return "/"
}

const spentLink = "That code or token is not valid. A link works once, for 15 minutes."

// showSignIn spends nothing, since programs that preview a link fetch it too.
func (s *Server) showSignIn(r *request) error {
	page := web.SignIn{Next: ownPage(r.URL.Query().Get("next")), Provider: s.provider != nil}
	code := r.URL.Query().Get("code")
	if code == "" {
		return web.ShowSignIn(r.w, http.StatusOK, page)
	}
	session, link, err := s.authority.Find(r.Context(), auth.Link, code)
	if errors.Is(err, auth.ErrInvalid) || !link.SpentAt.IsZero() {
		page.Problem = spentLink
		return web.ShowSignIn(r.w, http.StatusUnauthorized, page)
	} else if err != nil {
		return err
	}
	// Another user's link would have the visitor add their devices to that user's account, so it must be confirmed.
	if page.Code = code; session.Tenant != hub.DefaultTenant {
		page.Account = session.Tenant
	}
	return web.ShowSignIn(r.w, http.StatusOK, page)
}

func (s *Server) signIn(r *request) error {
	form := r.form()
	code, next := strings.TrimSpace(form.Get("code")), ownPage(form.Get("next"))
	if _, pasted, isLink := strings.Cut(code, "code="); isLink {
		code = pasted
	}
	browser, err := s.authority.SignIn(r.Context(), code)
	if errors.Is(err, auth.ErrInvalid) {
		return web.ShowSignIn(r.w, http.StatusUnauthorized, web.SignIn{Next: next, Provider: s.provider != nil, Problem: spentLink})
	} else if err != nil {
		return err
	}
	return r.welcome(browser, next)
}

func (r *request) welcome(browser auth.Browser, next string) error {
	r.setCookie("session", browser.Cookie, auth.SessionLifetime)
	if !r.secure() {
		next += "#key=" + browser.Key
	}
	return r.redirect(next)
}

func checkProvider(settings oidc.Settings) error {
	issuer, err := url.Parse(settings.Issuer)
	switch {
	case (settings.Issuer == "") != (settings.ClientID == ""):
		return ble.Errorf(ble.ConfigError, "signing in through a provider needs both --oidc-issuer and --oidc-client-id").WithHint("Give both, or neither.")
	case settings.Issuer != "" && (err != nil || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname()))):
		return badSetting("oidc-issuer", settings.Issuer, "is not an https URL", "Copy the issuer from the provider's discovery document.")
	}
	return nil
}

func noProvider() error {
	return refusal(http.StatusNotFound, ble.ConfigError, "this server has no sign-in provider", "Sign in with a link from `gattkeeper token link`.")
}

func (s *Server) beginOIDC(r *request) error {
	if s.provider == nil {
		return noProvider()
	}
	target, attempt, err := s.provider.Begin(r.Context(), r.origin+callbackPath)
	if err != nil {
		return s.logSignIn(err)
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {ownPage(r.URL.Query().Get("next"))}}
	r.setCookie("signin", kept.Encode(), attemptLifetime)
	return r.redirect(target)
}

func (s *Server) finishOIDC(r *request) error {
	if s.provider == nil {
		return noProvider()
	}
	kept, _ := url.ParseQuery(r.cookieValue("signin")) // without it the state does not match
	r.setCookie("signin", "", 0)
	attempt := oidc.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	person, err := s.provider.Finish(r.Context(), r.origin+callbackPath, attempt, r.URL.Query().Get("state"), r.URL.Query().Get("code"))
	if err != nil {
		return s.logSignIn(err)
	}
	browser, err := s.authority.SignInAs(r.Context(), person.Tenant, person.Subject, person.Name)
	if err != nil {
		return err
	}
	return r.welcome(browser, ownPage(kept.Get("next")))
}

// logSignIn gives the operator the cause, which the page leaves out.
func (s *Server) logSignIn(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		s.network.warn(err.Error(), "cause", cause)
	}
	return err
}
