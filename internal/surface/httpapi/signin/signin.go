// Package signin finds out who an HTTP request is from, and serves the endpoints at which people and apps get their
// credentials: the sign-in page, OpenID Connect and OAuth.
//
// It is only the HTTP side of that: headers, cookies, forms and pages. The credentials and the protocols are in package
// auth and its sub-packages. The paths, and who may use each, are in the route table of package httpapi.
package signin

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oidc"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/ratelimit"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// Settings configure a [Service].
type Settings struct {
	// DefaultTenant is the tenant that owns this machine's radio. Pages do not show its name, and nobody can sign in
	// to it through a provider.
	DefaultTenant string
	// LinkCommand is the command line that prints a sign-in link for this server.
	LinkCommand string
	// OIDC has no Issuer if people sign in only with links and tokens.
	OIDC oidc.Settings
	// DocumentClient fetches the metadata documents of OAuth clients. If it is nil, only public addresses are fetched.
	DocumentClient *http.Client
}

// Service checks credentials and handles the sign-in and OAuth endpoints. It is safe for concurrent use.
type Service struct {
	defaultTenant string
	linkCommand   string
	authority     *auth.Authority
	db            *store.Store
	oauth         *oauth.Server
	// provider is nil without OpenID Connect.
	provider *oidc.Provider

	limits *ratelimit.Limits
	// registrations limits how often each address may register an OAuth client.
	registrations *auth.Limiter
	// warnings limits how often each warning is logged, so that callers cannot fill the log.
	warnings *auth.Limiter
}

// New checks the settings. It does not contact the provider.
func New(authority *auth.Authority, db *store.Store, limits *ratelimit.Limits, settings Settings) (*Service, error) {
	if err := checkProvider(settings.OIDC); err != nil {
		return nil, err
	}
	s := &Service{
		defaultTenant: settings.DefaultTenant,
		linkCommand:   settings.LinkCommand,
		authority:     authority,
		db:            db,
		oauth:         oauth.New(authority, db, cmp.Or(settings.DocumentClient, oauth.PublicClient())),
		limits:        limits,
		registrations: auth.NewLimiter(0.5, 30),
		warnings:      auth.NewLimiter(0.2, 10),
	}
	if settings.OIDC.Issuer != "" {
		s.provider = &oidc.Provider{Settings: settings.OIDC}
		s.provider.ReservedTenant = settings.DefaultTenant
	}
	return s, nil
}

// Link returns the URL that signs a browser in with a code from [auth.Authority.CreateLink].
func Link(origin, code string) string { return origin + "/signin?code=" + code }

const invalidCodeText = "That code or token is not valid. A link works once, for 15 minutes."

// ShowSignIn shows the sign-in page. It does not use up a link's code, because programs that preview links fetch the
// page too.
func (s *Service) ShowSignIn(r *endpoint.Request) error {
	page := s.signInPage(r, r.URL.Query().Get("next"))
	if isConsentPage(page.Next) {
		setCookie(r, pendingCookie, url.QueryEscape(page.Next), attemptLifetime)
	}
	code := r.URL.Query().Get("code")
	if code == "" {
		return web.ShowSignIn(r.Writer, http.StatusOK, page)
	}
	session, link, err := s.authority.Find(r.Context(), auth.Link, code)
	if errors.Is(err, auth.ErrInvalid) || !link.SpentAt.IsZero() {
		page.Problem = invalidCodeText
		return web.ShowSignIn(r.Writer, http.StatusUnauthorized, page)
	}
	if err != nil {
		return err
	}
	page.Code = code
	// When the page names an account, it asks the visitor to confirm. Otherwise someone could send out a link to their
	// own account, and the visitor would add devices to that account without knowing.
	page.Account = s.AccountName(r.Context(), session)
	return web.ShowSignIn(r.Writer, http.StatusOK, page)
}

func (s *Service) signInPage(r *endpoint.Request, next string) web.SignIn {
	page := web.SignIn{Next: nextPage(r, next), Provider: s.provider != nil}
	// The command may name a folder, which is no business of a visitor from another machine.
	if !isHTTPS(r) && r.From.IsLoopback() {
		page.Command = s.linkCommand
	}
	return page
}

// SignIn handles the form of the sign-in page. It accepts a link's code, a whole pasted link, or an owner's token.
func (s *Service) SignIn(r *endpoint.Request) error {
	form := formOf(r)
	page := s.signInPage(r, form.Get("next"))
	code := strings.TrimSpace(form.Get("code"))
	if _, codeInLink, isLink := strings.Cut(code, "code="); isLink {
		code = codeInLink
	}
	browser, err := s.authority.SignIn(r.Context(), code, describeBrowser(r))
	if errors.Is(err, auth.ErrInvalid) {
		page.Problem = invalidCodeText
		return web.ShowSignIn(r.Writer, http.StatusUnauthorized, page)
	}
	if err != nil {
		return err
	}
	return startSession(r, browser, page.Next)
}

// startSession gives the browser its session cookie, and sends it on to next. On plain HTTP the browser also gets the
// session's key, which [CheckCSRF] asks for.
func startSession(r *endpoint.Request, browser auth.Browser, next string) error {
	setCookie(r, sessionCookie, browser.Cookie, auth.SessionLifetime)
	if !isHTTPS(r) {
		next += "#key=" + browser.Key
	}
	return r.Redirect(next)
}

// formOf parses the body as a form. Fields that cannot be parsed are left out.
func formOf(r *endpoint.Request) url.Values {
	values, _ := url.ParseQuery(string(r.Content))
	return values
}
