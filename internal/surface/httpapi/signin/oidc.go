package signin

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth/oidc"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/network"
)

// CallbackPath is where an OpenID Connect provider sends the browser back to.
const CallbackPath = "/signin/oidc/callback"

// attemptLifetime is how long someone has to sign in at the provider.
const attemptLifetime = 10 * time.Minute

func checkProvider(settings oidc.Settings) error {
	if (settings.Issuer == "") != (settings.ClientID == "") {
		return ble.Errorf(ble.ConfigError,
			"signing in through a provider needs both --oidc-issuer and --oidc-client-id").
			WithHint("Give both, or neither.")
	}
	if settings.Issuer != "" && !isHTTPSOrLoopback(settings.Issuer) {
		return network.BadSetting("oidc-issuer", settings.Issuer, "is not an https URL",
			"Copy the issuer from the provider's discovery document.")
	}
	return nil
}

func isHTTPSOrLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return u.Scheme == "https" || u.Scheme == "http" && network.IsLoopback(u.Hostname())
}

func noProviderError() error {
	return httperror.New(http.StatusNotFound, ble.ConfigError,
		"this server has no sign-in provider", "Sign in with a link from `gattkeeper token link`.")
}

// BeginOIDC sends the browser to the provider. What FinishOIDC needs to check the answer is kept in a cookie.
func (s *Service) BeginOIDC(r *endpoint.Request) error {
	if s.provider == nil {
		return noProviderError()
	}
	target, attempt, err := s.provider.Begin(r.Context(), r.Origin+CallbackPath)
	if err != nil {
		s.logCause(err)
		return err
	}
	kept := url.Values{
		"state":    {attempt.State},
		"nonce":    {attempt.Nonce},
		"verifier": {attempt.Verifier},
		"next":     {nextPage(r, r.URL.Query().Get("next"))},
	}
	setCookie(r, attemptCookie, kept.Encode(), attemptLifetime)
	return r.Redirect(target)
}

// FinishOIDC signs in a browser that has come back from the provider.
func (s *Service) FinishOIDC(r *endpoint.Request) error {
	if s.provider == nil {
		return noProviderError()
	}
	// If the cookie is missing or damaged, the state does not match, and Finish refuses.
	kept, _ := url.ParseQuery(cookieValue(r, attemptCookie))
	deleteCookie(r, attemptCookie)
	attempt := oidc.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	query := r.URL.Query()
	person, err := s.provider.Finish(r.Context(), r.Origin+CallbackPath, attempt, query.Get("state"), query.Get("code"))
	if err != nil {
		s.logCause(err)
		return err
	}
	browser, err := s.authority.SignInAs(r.Context(), person.Tenant, person.Subject, person.Name, describeBrowser(r))
	if err != nil {
		return err
	}
	return startSession(r, browser, safeNextPage(kept.Get("next")))
}

// logCause tells the operator why a sign-in failed. The visitor's page leaves the cause out.
func (s *Service) logCause(err error) {
	cause := errors.Unwrap(err)
	if cause != nil && s.warnings.Allow(err.Error()) {
		slog.Warn(err.Error(), "cause", cause)
	}
}
