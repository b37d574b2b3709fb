package httpapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/web"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

func (s *Server) oauthRoutes() []route {
	routes := []route{
		{pattern: "GET /.well-known/oauth-authorization-server", audience: anyone, serve: func(r *request) error {
			return r.reply(http.StatusOK, oauth.ServerMetadata(r.origin))
		}},
		{pattern: "POST /register", audience: anyone, serve: s.register},
		{pattern: "GET /authorize", audience: anyone, serve: s.askConsent, page: true},
		{pattern: "POST /authorize", audience: people, serve: s.takeConsent, page: true},
		{pattern: "POST /token", audience: anyone, serve: s.token},
		{pattern: "POST /revoke", audience: anyone, serve: s.revoke},
	}
	for _, path := range oauth.ResourcePaths {
		routes = append(routes, route{pattern: "GET " + resourceMetadataPath + path, audience: anyone, serve: func(r *request) error {
			return r.reply(http.StatusOK, oauth.ResourceMetadata(r.origin, path))
		}})
	}
	return routes
}

func (r *request) failOAuth(refusal *oauth.Error) {
	code := http.StatusBadRequest
	switch refusal.Code {
	case "invalid_client":
		code = http.StatusUnauthorized
		r.w.Header().Set("WWW-Authenticate", `Basic realm="gattkeeper"`)
	case oauth.SlowDown:
		code = http.StatusTooManyRequests
	}
	_ = r.reply(code, refusal)
}

func (s *Server) register(r *request) error {
	// One subscriber has a whole /64.
	subscriber, _ := r.from.Prefix(min(r.from.BitLen(), 64))
	if !s.limits.registrations.Allow(subscriber.String()) {
		return &oauth.Error{Code: oauth.SlowDown, Description: "too many apps have registered from this address; try again in a minute"}
	}
	var metadata oauth.Metadata
	if json.Unmarshal(r.body, &metadata) != nil {
		return &oauth.Error{Code: "invalid_client_metadata", Description: "the body must be a JSON object with a list of redirect_uris"}
	}
	registration, err := s.oauth.Register(r.Context(), metadata)
	if err != nil {
		return err
	}
	return r.reply(http.StatusCreated, registration)
}

func (s *Server) askConsent(r *request) error {
	nobody := s.authenticateBrowser(r)
	if errors.Is(nobody, auth.ErrInvalid) {
		nobody = errSignInFirst
	}
	// A stranger must not be able to make the server fetch anything.
	if nobody != nil && oauth.IsDocument(r.URL.Query().Get("client_id")) {
		return nobody
	}
	if nobody == nil {
		done, err := s.limits.admit(r.who)
		if err != nil {
			return err
		}
		defer done()
	}
	asked, err := s.oauth.Parse(r.Context(), r.origin, r.URL.Query())
	if err != nil {
		return err
	}
	local := oauth.IsLoopback(asked.Redirect.Hostname())
	switch {
	case asked.Problem != nil:
		// Anyone can register a redirect, so going there unasked would make this an open redirector.
		return web.ShowMessage(r.w, http.StatusBadRequest, web.Message{
			Title: "This app cannot connect", Text: asked.Problem.Error(), Link: asked.Deny(), LinkText: "Go back to " + asked.Redirect.Hostname(),
		})
	case nobody != nil:
		return nobody
	}
	page := web.Consent{App: asked.Client.Name, RedirectHost: asked.Redirect.Host, Local: local, Request: r.URL.RawQuery, CSRFToken: r.csrfToken()}
	if document, err := url.Parse(asked.Client.ID); err == nil {
		page.Publisher = document.Host
	}
	if r.who.Tenant != hub.DefaultTenant {
		page.Account = r.who.Tenant
	}
	return web.ShowConsent(r.w, page)
}

func (s *Server) takeConsent(r *request) error {
	done, err := s.limits.admit(r.who)
	if err != nil {
		return err
	}
	defer done()
	parameters, _ := url.ParseQuery(r.form().Get("request")) // what cannot be read is missing
	asked, err := s.oauth.Parse(r.Context(), r.origin, parameters)
	if err != nil {
		return err
	}
	if r.form().Get("decision") != "allow" {
		return r.redirect(asked.Deny())
	}
	target, err := s.oauth.Approve(r.Context(), asked, r.who.Credential)
	if err != nil {
		return err
	}
	return r.redirect(target)
}

// oauthCaller reads either way of naming the client (RFC 6749, 2.3.1).
func (r *request) oauthCaller() oauth.Caller {
	if id, secret, ok := r.BasicAuth(); ok {
		id, _ = url.QueryUnescape(id) // one that cannot be read is unknown
		return oauth.Caller{ID: id, Secret: secret}
	}
	return oauth.Caller{ID: r.form().Get("client_id"), Secret: r.form().Get("client_secret")}
}

func (s *Server) token(r *request) error {
	tokens, err := s.oauth.Exchange(r.Context(), r.origin, r.oauthCaller(), r.form())
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, tokens)
}

func (s *Server) revoke(r *request) error {
	return s.oauth.Revoke(r.Context(), r.oauthCaller(), r.form().Get("token"))
}
