// Package oidc signs people in through an OpenID Connect provider, and says which tenant each belongs to.
package oidc

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Settings describe the provider, and this server as its client.
type Settings struct {
	Issuer, ClientID, ClientSecret string
	// TenantClaim is the ID token's claim that names the tenant.
	TenantClaim string
	Scopes      []string
	// ReservedTenant is the operator's own, which no claim can name.
	ReservedTenant string
}

// Provider is an OpenID Connect provider. Its endpoints are discovered on first use, so that the server can start
// while the provider is down.
type Provider struct {
	Settings
	found atomic.Pointer[gooidc.Provider]
}

// Attempt is one browser's sign-in in progress. The browser keeps it, so that a stranger's request stores nothing here.
type Attempt struct {
	State, Nonce, Verifier string
}

// Person is someone whom the provider has vouched for.
type Person struct {
	Tenant, Subject, Name string
}

func withClient(ctx context.Context) context.Context {
	return gooidc.ClientContext(ctx, &http.Client{Timeout: 10 * time.Second})
}

func (p *Provider) config(ctx context.Context, callback string) (*oauth2.Config, error) {
	if p.found.Load() == nil {
		found, err := gooidc.NewProvider(withClient(ctx), p.Issuer)
		if err != nil {
			return nil, ble.Errorf(ble.DeviceUnavailable, "the sign-in provider cannot be reached").CausedBy(err).
				WithHint("Try again later; the operator can check --oidc-issuer and the server's log.")
		}
		p.found.Store(found)
	}
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: p.found.Load().Endpoint(), RedirectURL: callback,
		Scopes: append([]string{gooidc.ScopeOpenID}, p.Scopes...),
	}, nil
}

// Begin starts a sign-in, and returns the URL to send the browser to.
func (p *Provider) Begin(ctx context.Context, callback string) (string, Attempt, error) {
	config, err := p.config(ctx, callback)
	if err != nil {
		return "", Attempt{}, err
	}
	attempt := Attempt{rand.Text(), rand.Text(), oauth2.GenerateVerifier()}
	challenge := oauth2.S256ChallengeOption(attempt.Verifier)
	return config.AuthCodeURL(attempt.State, gooidc.Nonce(attempt.Nonce), challenge), attempt, nil
}

func refused(why string, cause error) *ble.Error {
	return ble.Errorf(ble.GuardDenied, "sign-in failed: %s", why).CausedBy(cause).WithHint("Start signing in again.")
}

// Finish checks what the browser came back with.
func (p *Provider) Finish(ctx context.Context, callback string, attempt Attempt, state, code string) (Person, error) {
	if attempt.State == "" || subtle.ConstantTimeCompare([]byte(state), []byte(attempt.State)) != 1 {
		return Person{}, refused("it was not begun in this browser, or took too long", nil)
	}
	if code == "" {
		return Person{}, refused("the provider declined", nil)
	}
	config, err := p.config(ctx, callback)
	if err != nil {
		return Person{}, err
	}
	ctx = withClient(ctx)
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The error's own text is left out, because it could repeat the code.
		err = fmt.Errorf("status %d, error %q", answer.Response.StatusCode, answer.ErrorCode)
	}
	if err != nil {
		return Person{}, refused("the provider did not accept the code", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := p.found.Load().Verifier(&gooidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil || token.Nonce != attempt.Nonce || token.Subject == "" {
		return Person{}, refused("the provider's ID token is not valid for this sign-in", err)
	}
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return Person{}, refused("the provider's ID token cannot be read", err)
	}
	tenant, err := p.tenantOf(claims)
	name := cmp.Or(soleValue(claims["email"]), soleValue(claims["preferred_username"]), token.Subject)
	return Person{tenant, token.Subject, name}, err
}

func (p *Provider) tenantOf(claims map[string]json.RawMessage) (string, error) {
	var problem string
	switch tenant := soleValue(claims[p.TenantClaim]); {
	case auth.CheckTenant(tenant) != nil:
		problem = "is missing, or does not name exactly one tenant"
	case tenant == p.ReservedTenant:
		problem = "names the operator's own tenant"
	case p.TenantClaim == "email" && strings.Trim(string(claims["email_verified"]), `"`) != "true":
		problem = "has not been verified"
	default:
		return tenant, nil
	}
	return "", ble.Errorf(ble.GuardDenied, "sign-in refused: your account's claim %q %s", p.TenantClaim, problem).
		WithHint("Ask the operator to correct your account at the provider.")
}

// soleValue reads a claim that is a string, a number, a list of one, or an object with one key. Those are the forms in
// which providers give a user's one organisation. For anything else it returns "".
func soleValue(claim json.RawMessage) string {
	var value any
	_ = json.Unmarshal(claim, &value) // a missing claim stays nil
	var values []string
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return string(claim)
	case []any:
		if json.Unmarshal(claim, &values) != nil {
			return ""
		}
	case map[string]any:
		values = slices.Collect(maps.Keys(value))
	}
	if len(values) != 1 {
		return ""
	}
	return values[0]
}
