package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"time"

	"golang.org/x/oauth2"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Tokens is the answer of the token endpoint.
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

// Exchange serves the token endpoint.
func (s *Server) Exchange(ctx context.Context, origin string, caller Caller, form url.Values) (*Tokens, error) {
	if err := checkNoRepeats(form); err != nil {
		return nil, err
	}
	var purpose auth.Purpose
	var secret string
	var spend func(context.Context, auth.Credential, store.Secret, url.Values) error
	switch form.Get("grant_type") {
	case "authorization_code":
		purpose, secret = auth.Code, form.Get("code")
		spend = s.spendCode
	case "refresh_token":
		purpose, secret = auth.Refresh, form.Get("refresh_token")
		spend = s.spendRefreshToken
	default:
		return nil, refuse("unsupported_grant_type",
			"grant_type must be authorization_code or refresh_token, in a form-encoded body")
	}
	if err := cmp.Or(s.authenticate(ctx, caller), checkResources(form["resource"], origin)); err != nil {
		return nil, err
	}
	grant, found, err := s.authority.Find(ctx, purpose, secret)
	if errors.Is(err, auth.ErrInvalid) || err == nil && (grant.ClientID != caller.ID || grant.Audience != origin) {
		return nil, refuse("invalid_grant",
			"the grant is unknown, has expired, was revoked or belongs to another client; authorize again")
	}
	if err != nil {
		return nil, err
	}
	if purpose == auth.Refresh && !isReplayed(found) && !s.exchanges.Allow(grant.ID) {
		return nil, refuse(SlowDown, "this grant is being refreshed too often; an access token lasts an hour")
	}
	// From here on a client that hangs up must not leave the grant half spent.
	ctx = context.WithoutCancel(ctx)
	if err := spend(ctx, grant, found, form); err != nil {
		return nil, err
	}
	return s.issue(ctx, grant)
}

var verifierShape = regexp.MustCompile(`^[\w.~-]{43,128}$`)

// spendCode checks the verifier first, so that someone who has only the code can neither spend it nor get its grant
// revoked.
func (s *Server) spendCode(ctx context.Context, grant auth.Credential, code store.Secret, form url.Values) error {
	var terms codeTerms
	if err := json.Unmarshal([]byte(code.Terms), &terms); err != nil {
		return err
	}
	verifier := form.Get("code_verifier")
	if !verifierShape.MatchString(verifier) || oauth2.S256ChallengeFromVerifier(verifier) != terms.Challenge {
		return refuse("invalid_grant", "the code_verifier does not match the code_challenge")
	}
	if given := form.Get("redirect_uri"); given != "" {
		if redirect := parseRedirect(given); redirect == nil || redirect.String() != terms.Redirect {
			return refuse("invalid_grant", "the redirect_uri is not that of the authorization request")
		}
	}
	if first, err := s.store.Spend(ctx, grant.Tenant, code.Hash); err != nil || first {
		return err
	}
	return s.revokeAsStolen(ctx, grant, "code")
}

func isReplayed(token store.Secret) bool {
	return !token.SpentAt.IsZero() && time.Since(token.SpentAt) > reuseWindow
}

// spendRefreshToken also spends the grant's other refresh tokens. Reuse within reuseWindow leaves a grant with several.
// If the others stayed valid, a thief who had taken one would never be noticed.
func (s *Server) spendRefreshToken(ctx context.Context, grant auth.Credential, token store.Secret, _ url.Values) error {
	if isReplayed(token) {
		return s.revokeAsStolen(ctx, grant, "refresh token")
	}
	return s.store.SpendWithSiblings(ctx, grant, token, time.Now().Add(spentLifetime))
}

func (s *Server) revokeAsStolen(ctx context.Context, grant auth.Credential, what string) error {
	return cmp.Or(s.authority.Revoke(ctx, grant, "gattkeeper: a "+what+" was used twice"),
		refuse("invalid_grant", "the %s has been used before, so its grant is revoked; authorize again", what))
}

func (s *Server) issue(ctx context.Context, grant auth.Credential) (*Tokens, error) {
	if err := s.authority.Prolong(ctx, grant, refreshLifetime); err != nil {
		return nil, err
	}
	access, accessErr := s.authority.Mint(ctx, grant, auth.Bearer, accessLifetime, "")
	refresh, err := s.authority.Mint(ctx, grant, auth.Refresh, refreshLifetime, "")
	return &Tokens{access, "Bearer", int(accessLifetime.Seconds()), refresh, Scope}, cmp.Or(accessErr, err)
}

// Revoke ends the whole grant that an access token or a refresh token belongs to. A token that is not the caller's is
// ignored, without an error (RFC 7009, 2.2).
func (s *Server) Revoke(ctx context.Context, caller Caller, token string) error {
	if err := s.authenticate(ctx, caller); err != nil {
		return err
	}
	if token == "" {
		return refuse("invalid_request", "token is required")
	}
	for _, purpose := range []auth.Purpose{auth.Bearer, auth.Refresh} {
		grant, _, err := s.authority.Find(ctx, purpose, token)
		if err == nil && grant.ClientID == caller.ID {
			return s.authority.Revoke(ctx, grant, auth.Label(grant))
		} else if err != nil && !errors.Is(err, auth.ErrInvalid) {
			return err
		}
	}
	return nil
}
