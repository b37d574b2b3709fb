package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Request is an authorization request whose client and redirect are known to belong together.
type Request struct {
	Client   store.Client
	Redirect *url.URL
	// Problem is anything else that is wrong with the request. It is safe to report it to the client.
	Problem error

	origin     string
	parameters url.Values
}

// codeTerms is what the exchange of a code must repeat or prove.
type codeTerms struct {
	Redirect, Challenge string
}

var challengeShape = regexp.MustCompile(`^[\w-]{43}$`)

// Parse checks an authorization request. If it returns an error, the browser must not be redirected. For a client
// whose id is a URL it fetches that URL, so call it for such a client only on behalf of someone who has signed in.
func (s *Server) Parse(ctx context.Context, origin string, parameters url.Values) (r Request, err error) {
	if err := checkNoRepeats(parameters); err != nil {
		return r, err
	}
	r.origin, r.parameters = origin, parameters
	if id := parameters.Get("client_id"); IsDocument(id) {
		r.Client, err = s.documents.lookUp(ctx, id)
	} else {
		r.Client, err = s.registered(ctx, id)
	}
	if err != nil {
		return r, err
	}
	redirect := parameters.Get("redirect_uri")
	if redirect == "" && len(r.Client.RedirectURIs) == 1 {
		redirect = r.Client.RedirectURIs[0]
	}
	matches := func(registered string) bool { return redirectMatches(registered, redirect) }
	if !slices.ContainsFunc(r.Client.RedirectURIs, matches) {
		return r, refuse("invalid_request", "the redirect_uri is not one that the app has registered")
	}
	r.Redirect = parseRedirect(redirect)

	hasChallenge := parameters.Get("code_challenge_method") == "S256" &&
		challengeShape.MatchString(parameters.Get("code_challenge"))
	switch {
	case parameters.Get("response_type") != "code":
		r.Problem = refuse("unsupported_response_type", "response_type must be code")
	case !hasChallenge:
		r.Problem = refuse("invalid_request",
			"PKCE is required: send a code_challenge, with code_challenge_method S256")
	default:
		r.Problem = checkResources(parameters["resource"], origin)
	}
	return r, nil
}

// Approve creates the grant that the owner has consented to, and returns the URL to send their browser to.
func (s *Server) Approve(ctx context.Context, r Request, owner auth.Credential) (string, error) {
	if r.Problem != nil {
		return r.Deny(), nil
	}
	// The host comes first in the grant's name, so that it survives if a long name is cut short.
	grant := auth.HolderOf(owner).Credential(auth.Agent, auth.OAuth, r.Redirect.Hostname()+": "+r.Client.Name)
	grant.ClientID, grant.Audience = r.Client.ID, r.origin
	grant, err := s.authority.Create(ctx, grant, codeLifetime+time.Minute)
	if err != nil {
		return "", err
	}
	terms, _ := json.Marshal(codeTerms{r.Redirect.String(), r.parameters.Get("code_challenge")}) // they are strings
	code, err := s.authority.Mint(ctx, grant, auth.Code, codeLifetime, string(terms))
	if err == nil {
		err = s.store.ApproveClient(ctx, r.Client.ID)
	}
	if err != nil {
		return "", err
	}
	s.authority.Audit(ctx, grant, auth.Label(owner), "create_credential")
	return r.answer(url.Values{"code": {code}}), nil
}

// Deny returns the URL to send the browser to. It reports the request's Problem or, without one, the owner's refusal.
func (r Request) Deny() string {
	refusal, ok := errors.AsType[*Error](r.Problem)
	if !ok {
		refusal = &Error{"access_denied", "the owner declined"}
	}
	return r.answer(url.Values{"error": {refusal.Code}, "error_description": {refusal.Description}})
}

// answer adds values to the redirect URL. It leaves the URL's own query as it was registered.
func (r Request) answer(values url.Values) string {
	values.Set("iss", r.origin)
	if state := r.parameters.Get("state"); state != "" {
		values.Set("state", state)
	}
	target := *r.Redirect
	target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+values.Encode(), "&")
	return target.String()
}
