package signin

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

// ResourceMetadataPath is the prefix under which each of [oauth.ResourcePaths] is described (RFC 9728).
const ResourceMetadataPath = "/.well-known/oauth-protected-resource"

// ShowServerMetadata tells an OAuth client where the other endpoints are.
func ShowServerMetadata(r *endpoint.Request) error {
	return r.Reply(http.StatusOK, oauth.ServerMetadata(r.Origin))
}

// ShowResourceMetadata returns the handler that describes the resource at path.
func ShowResourceMetadata(path string) func(*endpoint.Request) error {
	return func(r *endpoint.Request) error { return r.Reply(http.StatusOK, oauth.ResourceMetadata(r.Origin, path)) }
}

// RegisterClient registers an app as an OAuth client. Anyone may do that, so it is limited by the caller's address.
func (s *Service) RegisterClient(r *endpoint.Request) error {
	// With IPv6, one subscriber has a whole /64, so all of its addresses count as one.
	subscriber, _ := r.From.Prefix(min(r.From.BitLen(), 64))
	if !s.registrations.Allow(subscriber.String()) {
		return &oauth.Error{
			Code:        oauth.SlowDown,
			Description: "too many apps have registered from this address; try again in a minute",
		}
	}
	var metadata oauth.Metadata
	if err := json.Unmarshal(r.Content, &metadata); err != nil {
		return &oauth.Error{
			Code:        "invalid_client_metadata",
			Description: "the body must be a JSON object with a list of redirect_uris",
		}
	}
	registration, err := s.oauth.Register(r.Context(), metadata)
	if err != nil {
		return err
	}
	return r.Reply(http.StatusCreated, registration)
}

// AskConsent shows the page on which the owner allows or denies an app. Its route is public, so that a faulty request
// is reported before the visitor is asked to sign in.
func (s *Service) AskConsent(r *endpoint.Request) error {
	signInErr := s.authenticateBrowser(r)
	if errors.Is(signInErr, auth.ErrInvalid) {
		signInErr = errSignInFirst
	}
	// If the client's id is the URL of a document, Parse fetches it. Only someone who is signed in may cause a fetch.
	if signInErr != nil && oauth.IsDocument(r.URL.Query().Get("client_id")) {
		return signInErr
	}
	if signInErr == nil {
		done, err := s.limits.Admit(r.Who)
		if err != nil {
			return err
		}
		defer done()
	}
	asked, err := s.oauth.Parse(r.Context(), r.Origin, r.URL.Query())
	if err != nil {
		return err
	}
	if asked.Problem != nil {
		// The way back is a link, not a redirect. Anyone can register a redirect URI, so redirecting without asking
		// would make this an open redirector.
		return web.ShowMessage(r.Writer, http.StatusBadRequest, web.Message{
			Title:    "This app cannot connect",
			Text:     asked.Problem.Error(),
			Link:     asked.Deny(),
			LinkText: "Go back to " + asked.Redirect.Hostname(),
		})
	}
	if signInErr != nil {
		return signInErr
	}
	deleteCookie(r, pendingCookie)
	page := web.Consent{
		App:          asked.Client.Name,
		RedirectHost: asked.Redirect.Host,
		Local:        oauth.IsLoopback(asked.Redirect.Hostname()),
		Account:      s.AccountName(r.Context(), r.Who.Credential),
		Request:      r.URL.RawQuery,
		CSRFToken:    CSRFToken(r),
	}
	if document, err := url.Parse(asked.Client.ID); err == nil {
		page.Publisher = document.Host
	}
	return web.ShowConsent(r.Writer, page)
}

// TakeConsent handles the form of the consent page, and sends the browser back to the app with the owner's answer.
func (s *Service) TakeConsent(r *endpoint.Request) error {
	done, err := s.limits.Admit(r.Who)
	if err != nil {
		return err
	}
	defer done()
	form := formOf(r)
	parameters, _ := url.ParseQuery(form.Get("request")) // a parameter that cannot be parsed counts as missing
	asked, err := s.oauth.Parse(r.Context(), r.Origin, parameters)
	if err != nil {
		return err
	}
	if form.Get("decision") != "allow" {
		return r.Redirect(asked.Deny())
	}
	target, err := s.oauth.Approve(r.Context(), asked, r.Who.Credential)
	if err != nil {
		return err
	}
	return r.Redirect(target)
}

// IssueTokens gives an app new tokens in exchange for an authorization code or a refresh token.
func (s *Service) IssueTokens(r *endpoint.Request) error {
	tokens, err := s.oauth.Exchange(r.Context(), r.Origin, oauthCaller(r), formOf(r))
	if err != nil {
		return err
	}
	return r.Reply(http.StatusOK, tokens)
}

// RevokeToken lets an app revoke a token of its own.
func (s *Service) RevokeToken(r *endpoint.Request) error {
	return s.oauth.Revoke(r.Context(), oauthCaller(r), formOf(r).Get("token"))
}

// oauthCaller reads the client's id and secret from the Authorization header, or else the form (RFC 6749, 2.3.1).
func oauthCaller(r *endpoint.Request) oauth.Caller {
	if id, secret, ok := r.BasicAuth(); ok {
		id, _ = url.QueryUnescape(id) // an id that cannot be decoded becomes "", which is no client's
		return oauth.Caller{ID: id, Secret: secret}
	}
	form := formOf(r)
	return oauth.Caller{ID: form.Get("client_id"), Secret: form.Get("client_secret")}
}
