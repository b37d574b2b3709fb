package auth

import (
	"context"
	"slices"
	"strings"
	"time"
)

// How long a sign-in link, and a browser's session, last.
const (
	LinkLifetime    = 15 * time.Minute
	SessionLifetime = 30 * 24 * time.Hour
	// providerSessionLifetime is shorter, so that someone whom the provider has removed is soon out.
	providerSessionLifetime = 24 * time.Hour
)

func newSession(tenant, user, name string) Credential {
	return Credential{Tenant: tenant, User: user, Role: Owner, Kind: Session, Name: name}
}

// CreateLink returns a code that signs one browser in as the holder. If another credential
// asks for it, the session lasts no longer than that one, and is revoked with it.
func (a *Authority) CreateLink(ctx context.Context, by Holder, asker *Credential) (code string, err error) {
	session, terms := newSession(by.Tenant, by.User, "browser"), ""
	if asker != nil {
		session.Parent, terms = rootOf(*asker), asker.ExpiresAt.Format(time.RFC3339)
	}
	lifetime := LinkLifetime
	if asker != nil {
		lifetime = within(lifetime, asker.ExpiresAt)
	}
	if session, err = a.Create(ctx, session, lifetime); err != nil {
		return "", err
	}
	return a.Mint(ctx, session, Link, lifetime, terms)
}

// rootOf keeps families flat, so that revoking one reaches every descendant.
func rootOf(c Credential) string {
	if c.Parent != "" {
		return c.Parent
	}
	return c.ID
}

// within shortens a lifetime to end by a time, unless that is zero.
func within(lifetime time.Duration, end time.Time) time.Duration {
	if end.IsZero() {
		return lifetime
	}
	return max(min(lifetime, time.Until(end)), time.Millisecond)
}

// SignIn exchanges the code of a link, or an owner's token, for a session's cookie.
func (a *Authority) SignIn(ctx context.Context, secret string) (cookie string, err error) {
	if strings.HasPrefix(secret, string(Bearer)+"_") {
		token, err := a.Check(ctx, Bearer, secret)
		if err != nil {
			return "", err
		} else if token.Role != Owner {
			return "", ErrInvalid
		}
		if secret, err = a.CreateLink(ctx, Holder{Tenant: token.Tenant, User: token.User}, &token); err != nil {
			return "", err
		}
	}
	_, link, err := a.Find(ctx, Link, secret)
	if err != nil {
		return "", err
	}
	session, err := a.Redeem(ctx, Link, secret)
	if err != nil {
		return "", err
	}
	end, _ := time.Parse(time.RFC3339, link.Terms) // zero for a link that no credential asked for
	return a.open(ctx, session, within(SessionLifetime, end))
}

// SignInAs is for someone whom a provider has vouched for.
func (a *Authority) SignInAs(ctx context.Context, tenant, user, name string) (cookie string, err error) {
	session, err := a.Create(ctx, newSession(tenant, user, name), providerSessionLifetime)
	if err != nil {
		return "", err
	}
	return a.open(ctx, session, providerSessionLifetime)
}

func (a *Authority) open(ctx context.Context, session Credential, lifetime time.Duration) (cookie string, err error) {
	if err := a.Prolong(ctx, session, lifetime); err != nil {
		return "", err
	}
	a.Audit(ctx, session, Label(session), "sign_in")
	return a.Mint(ctx, session, Cookie, lifetime, "")
}

// HasOwner reports whether anyone can act as the tenant's owner.
func (a *Authority) HasOwner(ctx context.Context, tenant string) (bool, error) {
	list, err := a.ListTokens(ctx, Holder{Tenant: tenant})
	return slices.ContainsFunc(list.Tokens, func(c Listed) bool { return c.Role == Owner }), err
}

// CSRFToken is what a page must send back with its cookie. Another site can read neither.
func CSRFToken(cookie string) string { return Hash("csrf " + cookie) }
