package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/store"
)

// How long a sign-in link, and a browser's session, last.
const (
	LinkLifetime    = 15 * time.Minute
	SessionLifetime = 30 * 24 * time.Hour
	// providerSessionLifetime is shorter, so that someone whom the provider has removed soon loses access.
	providerSessionLifetime = 24 * time.Hour
	// LapseAfter is how long after someone's last sign-in through the provider every credential of theirs ends.
	// The provider does not say when it removes someone, so the only sign is that they stop signing in.
	LapseAfter = 30 * 24 * time.Hour
)

// Browser is what a signed-in browser holds. On plain HTTP a browser sends a cookie to every port of the host. So
// there the cookie is accepted only together with the key, which the page stores for its own port alone.
type Browser struct {
	Cookie, Key string
}

// NewLink is a sign-in link that has just been made.
type NewLink struct {
	// ID is that of its credential, which becomes the session when the link is used.
	ID, Code string
	// Expires is when the link stops working. SessionEnds is the latest that its session can end, or zero.
	Expires, SessionEnds time.Time
}

// CreateLink makes a link that signs one browser in as the holder. If the holder's rights come from a token or from a
// provider, the session lasts no longer than the holder's own credential.
func (a *Authority) CreateLink(ctx context.Context, by Holder) (link NewLink, err error) {
	lifetime := within(LinkLifetime, by.Until)
	session, err := a.Create(ctx, by.Credential(Owner, Session, "sign-in link"), lifetime)
	if err != nil {
		return link, err
	}
	link = NewLink{ID: session.ID, Expires: session.ExpiresAt}
	if by.Parent != "" || by.User != SoleUser {
		link.SessionEnds = by.Until
	}
	link.Code, err = a.Mint(ctx, session, Link, lifetime, link.SessionEnds.Format(time.RFC3339))
	return link, err
}

// within shortens a lifetime so that it is over by end, unless end is zero.
func within(lifetime time.Duration, end time.Time) time.Duration {
	if end.IsZero() {
		return lifetime
	}
	return max(min(lifetime, time.Until(end)), time.Millisecond)
}

// SignIn exchanges the code of a link, or an owner's token, for a session. browser describes who is signing in,
// such as "Chrome on Android".
func (a *Authority) SignIn(ctx context.Context, secret, browser string) (Browser, error) {
	if strings.HasPrefix(secret, string(Bearer)+"_") {
		token, _, err := a.Find(ctx, Bearer, secret)
		if err != nil {
			return Browser{}, err
		}
		if token.Role != Owner {
			return Browser{}, ErrInvalid
		}
		link, err := a.CreateLink(ctx, HolderOf(token))
		if err != nil {
			return Browser{}, err
		}
		secret = link.Code
	}
	session, link, err := a.Redeem(ctx, Link, secret)
	if err != nil {
		return Browser{}, err
	}
	end, err := time.Parse(time.RFC3339, link.Terms)
	if err != nil {
		return Browser{}, err
	}
	session.Name = CleanName(browser)
	return a.open(ctx, session, browser, within(SessionLifetime, end))
}

// SignInAs opens a session for someone whom a provider has vouched for. This is the only thing that postpones the
// lapse of their credentials.
func (a *Authority) SignInAs(ctx context.Context, tenant, user, name, browser string) (Browser, error) {
	signIn := store.SignIn{
		Tenant:   tenant,
		User:     user,
		Name:     CleanName(name),
		At:       time.Now(),
		LapsesAt: expiry(LapseAfter),
	}
	if err := a.store.NoteSignIn(ctx, signIn); err != nil {
		return Browser{}, err
	}
	holder := Holder{Tenant: tenant, User: user}
	session, err := a.Create(ctx, holder.Credential(Owner, Session, name), providerSessionLifetime)
	if err != nil {
		return Browser{}, err
	}
	return a.open(ctx, session, browser, providerSessionLifetime)
}

func (a *Authority) open(
	ctx context.Context, session Credential, browser string, lifetime time.Duration,
) (b Browser, err error) {
	session.Browser = CleanName(browser)
	if err := cmp.Or(a.store.DescribeSession(ctx, session), a.Prolong(ctx, session, lifetime)); err != nil {
		return b, err
	}
	a.Audit(ctx, session, Label(session), "sign_in")
	b.Key = rand.Text() + rand.Text()
	b.Cookie, err = a.Mint(ctx, session, Cookie, lifetime, Hash(b.Key))
	return b, err
}

// AccountID identifies the account that a credential belongs to, and does not reveal its name.
func AccountID(c Credential) string { return Hash(c.Tenant + "\x00" + c.User)[:16] }

// CSRFToken returns what a page must send along with its cookie over HTTPS. Another site can read neither.
func CSRFToken(cookie string) string { return Hash("csrf " + cookie) }
