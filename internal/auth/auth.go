// Package auth establishes who a request is from. It handles tokens, browser sessions, and the one-time secrets that
// lead to them. Every secret is random and opaque, and only its hash is stored.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Credential is an identity that a secret can prove.
type Credential = store.Credential

// The roles.
const (
	// Agent reaches only the MCP endpoints.
	Agent = "agent"
	// Owner decides what agents may do.
	Owner = "owner"
	// Bridge offers devices and can stop them, but grants nothing.
	Bridge = "bridge"
)

// The kinds of credential.
const (
	Token   = "token"
	Session = "session"
	OAuth   = "oauth"
)

// Purpose says where a secret is accepted, which is always just one place. It is also the secret's prefix, so that a
// scanner can recognise a secret that has leaked.
type Purpose string

// The purposes.
const (
	Bearer  Purpose = "gk"
	Cookie  Purpose = "gks"
	Link    Purpose = "gkl"
	Code    Purpose = "gkc"
	Refresh Purpose = "gkr"
	Ticket  Purpose = "gkt"
)

const (
	// maxCredentials bounds a tenant's live credentials of each kind.
	maxCredentials = 500
	maxNameRunes   = 80
)

// ErrInvalid is for a secret that is unknown, expired, revoked, spent or meant for another purpose.
var ErrInvalid = errors.New("the credential is unknown, has expired or was revoked")

// Authority issues and checks credentials. It is safe for concurrent use.
type Authority struct {
	store *store.Store
	// creations bounds how fast a tenant can make credentials.
	creations *Limiter
	// OnRevoked may be set before first use. It is called at least once for each revocation, whichever process made it.
	OnRevoked func(Credential)

	mu    sync.Mutex
	inUse map[string]*use
	// used has the credentials whose latest use has not been written to the store yet.
	used map[string]Credential
	// remembered keeps proofs, by their secret's hash, for when the database is down. New ones go in the first map.
	// When that is full it replaces the second.
	remembered [2]map[string]Proof
}

// New returns an Authority, without touching the database.
func New(db *store.Store) *Authority {
	return &Authority{
		store:     db,
		creations: NewLimiter(2, maxCredentials),
		inUse:     map[string]*use{},
		used:      map[string]Credential{},
	}
}

// Hash returns the form in which a secret is stored. Secrets are random, so a fast hash is enough.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// CleanName makes a name from an untrusted source safe to store and to show.
func CleanName(name string) string {
	runes := []rune(strings.TrimSpace(ble.CleanText(name)))
	return string(runes[:min(len(runes), maxNameRunes)])
}

// Label names a credential in the audit log and to the owner.
func Label(c Credential) string { return strings.TrimSpace(c.Name + " [" + c.ID + "]") }

func expiry(lifetime time.Duration) time.Time {
	if lifetime == 0 {
		return time.Time{}
	}
	return time.Now().Add(lifetime)
}

// Create stores a credential that lasts for lifetime, or for ever if that is 0.
func (a *Authority) Create(ctx context.Context, c Credential, lifetime time.Duration) (Credential, error) {
	if !a.creations.Allow(c.Tenant) {
		return c, ble.Errorf(ble.DeviceUnavailable, "credentials are being made too fast").Retry().
			WithHint("Wait a second and try again.")
	}
	live, err := a.store.Credentials(ctx, c.Tenant)
	if err != nil {
		return c, err
	}
	live = slices.DeleteFunc(live, func(other Credential) bool { return other.Kind != c.Kind })
	// A new session replaces the oldest, so that a full list never locks the owner out.
	if len(live) >= maxCredentials && c.Kind == Session {
		err = a.store.End(ctx, c.Tenant, live[0].ID)
	} else if len(live) >= maxCredentials {
		err = ble.Errorf(ble.ConfigError, "there are already %d credentials of this kind", len(live)).
			WithHint("Revoke some that are no longer used.")
	}
	if err != nil {
		return c, err
	}
	c.ID = strings.ToLower(rand.Text()[:12])
	c.Name = CleanName(c.Name)
	c.CreatedAt = time.Now()
	c.ExpiresAt = expiry(lifetime)
	c.UsedAt = time.Time{}
	return c, a.store.AddCredential(ctx, c)
}

// Mint returns a new secret for c. It lasts for lifetime, or as long as c if that is 0.
func (a *Authority) Mint(
	ctx context.Context,
	c Credential,
	purpose Purpose,
	lifetime time.Duration,
	terms string,
) (string, error) {
	secret := string(purpose) + "_" + strings.ToLower(rand.Text()+rand.Text())
	stored := store.Secret{Hash: Hash(secret), Purpose: string(purpose), Terms: terms, ExpiresAt: expiry(lifetime)}
	return secret, a.store.AddSecret(ctx, c, stored)
}

// Find looks a secret up, whether or not it has been spent.
func (a *Authority) Find(ctx context.Context, purpose Purpose, secret string) (Credential, store.Secret, error) {
	if !strings.HasPrefix(secret, string(purpose)+"_") {
		return Credential{}, store.Secret{}, ErrInvalid
	}
	c, found, err := a.store.FindSecret(ctx, Hash(secret))
	if err == nil && Purpose(found.Purpose) != purpose {
		err = ErrInvalid
	}
	return c, found, err
}

// Redeem looks up a secret that works only once, and spends it.
func (a *Authority) Redeem(ctx context.Context, purpose Purpose, secret string) (Credential, store.Secret, error) {
	c, found, err := a.Find(ctx, purpose, secret)
	if err != nil {
		return c, found, err
	}
	first, err := a.store.Spend(ctx, c.Tenant, found.Hash)
	if err == nil && !first {
		err = ErrInvalid
	}
	return c, found, err
}

// Prolong marks c as used, and makes it last at least lifetime from now.
func (a *Authority) Prolong(ctx context.Context, c Credential, lifetime time.Duration) error {
	c.ExpiresAt = expiry(lifetime)
	return a.store.NoteUse(ctx, c)
}

// Revoke ends c, whatever it has open or running, and every credential that it made. actor is for the audit log.
func (a *Authority) Revoke(ctx context.Context, c Credential, actor string) error {
	return a.ended(ctx, c, actor, a.store.Revoke(ctx, c.Tenant, c.ID))
}

// SignOut ends the caller's own credential. A browser's tokens and connected apps go on, as they do when it expires.
func (a *Authority) SignOut(ctx context.Context, c Credential) (*Listed, error) {
	return new(listed(c)), a.ended(ctx, c, Label(c), a.store.End(ctx, c.Tenant, c.ID))
}

// ended cuts c off even if the store has failed with err, which it returns.
func (a *Authority) ended(ctx context.Context, c Credential, actor string, err error) error {
	a.cutOff(c)
	if err == nil {
		a.Audit(ctx, c, actor, "revoke_credential")
	}
	return err
}

// Audit logs something that has been done with c. If the audit log cannot be written, the operation still stands.
func (a *Authority) Audit(ctx context.Context, c Credential, actor, operation string) {
	entry := store.Entry{
		At:        time.Now(),
		Actor:     actor,
		Operation: operation,
		Detail:    c.Role + " " + c.Kind + " " + Label(c),
		Outcome:   "ok",
	}
	if err := a.store.Append(context.WithoutCancel(ctx), c.Tenant, entry); err != nil {
		slog.Error("an operation is missing from the audit log", "operation", operation, "error", err)
	}
}
