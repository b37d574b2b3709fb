package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// Holder is an owner who manages a tenant's credentials.
type Holder struct {
	Tenant, User string
	// Actor names them in the audit log.
	Actor string
	// ID is that of their own credential. Whatever they make ends if that is revoked. It is empty at the command line.
	ID string
	// Parent is the token, if any, from which their rights come. Whatever they make ends with it, however it ends.
	Parent string
	// Until is when their own credential expires, or zero.
	Until time.Time
	// LapsesAt is when their credential, and whatever they make, ends unless they sign in through the provider again.
	// It is zero if there is no such time.
	LapsesAt time.Time
}

// HolderOf returns the owner who has presented c.
func HolderOf(c Credential) Holder {
	by := Holder{c.Tenant, c.User, Label(c), c.ID, c.Parent, c.ExpiresAt, c.LapsesAt}
	if c.Kind == Token {
		by.Parent = c.ID
	}
	return by
}

// Credential describes a new credential of the holder's, to pass to Create.
func (by Holder) Credential(role, kind, name string) Credential {
	return Credential{
		Tenant:   by.Tenant,
		User:     by.User,
		MadeBy:   by.ID,
		Parent:   by.Parent,
		Role:     role,
		Kind:     kind,
		Name:     name,
		LapsesAt: by.LapsesAt,
	}
}

// SoleUser is the user of a tenant that nobody signs in to through a provider.
const SoleUser = "owner"

// CheckTenant refuses a name that could not be displayed, or could be confused with another.
func CheckTenant(name string) error {
	const longest = 255
	if name == "" || len(name) > longest || name != strings.TrimSpace(ble.CleanText(strings.ToValidUTF8(name, ""))) {
		return ble.Errorf(ble.ConfigError, "%s is not a tenant's name", ble.Quote(name)).
			WithHint("Use 1 to %d visible characters, with no space at either end.", longest)
	}
	return nil
}

// TokenRequest makes a bearer token.
type TokenRequest struct {
	Role string `json:"role" jsonschema:"agent, owner or bridge."`
	Name string `json:"name,omitempty" jsonschema:"What it is for, up to 80 characters. The default is its role."`
	Days int    `json:"days,omitempty" minimum:"0" jsonschema:"How many days it lasts. The default of 0 is until it is revoked."`
}

// Listed is a credential as its owner sees it.
type Listed struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Role string `json:"role"`
	// Kind is token, session, oauth, or link for a sign-in link that has not been used.
	Kind string `json:"kind"`
	// Browser describes the browser that has a session.
	Browser string `json:"browser,omitempty"`
	// MadeBy is the id of the credential with which it was made. Revoking that one ends this one too.
	MadeBy   string  `json:"made_by,omitempty"`
	Created  string  `json:"created"`
	LastUsed *string `json:"last_used"`
	Expires  *string `json:"expires"`
	// Lapses is when it ends unless the person who made it signs in through the provider again.
	Lapses *string `json:"lapses"`
}

func timestampOrNull(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(ble.Timestamp(t))
}

func listed(c Credential) Listed {
	shown := Listed{
		ID: c.ID, Name: c.Name, Role: c.Role, Kind: c.Kind, Browser: c.Browser, MadeBy: cmp.Or(c.MadeBy, c.Parent),
		Created:  ble.Timestamp(c.CreatedAt),
		LastUsed: timestampOrNull(c.UsedAt), Expires: timestampOrNull(c.ExpiresAt), Lapses: timestampOrNull(c.LapsesAt),
	}
	if c.Kind == Session && c.UsedAt.IsZero() {
		shown.Kind = "link"
	}
	return shown
}

// NewToken has a token that has just been made. It is the only time that the token is shown.
type NewToken struct {
	Listed
	Token string `json:"token"`
}

// CreateToken makes a bearer token for the holder's tenant.
func (a *Authority) CreateToken(ctx context.Context, by Holder, req TokenRequest) (*NewToken, error) {
	const longestDays = 3650
	roles := []string{Agent, Owner, Bridge}
	role := strings.ToLower(strings.TrimSpace(req.Role))
	if !slices.Contains(roles, role) {
		return nil, ble.Errorf(ble.ConfigError, "%s is not a role", ble.Quote(req.Role)).
			WithHint("%s", spelling.Hint(role, roles))
	}
	if req.Days < 0 || req.Days > longestDays {
		return nil, ble.Errorf(ble.ConfigError, "a token cannot last %d days", req.Days).
			WithHint("Give 1 to %d, or 0 for until it is revoked.", longestDays)
	}
	name := cmp.Or(CleanName(req.Name), role)
	c, err := a.Create(ctx, by.Credential(role, Token, name), time.Duration(req.Days)*24*time.Hour)
	if err != nil {
		return nil, err
	}
	token, err := a.Mint(ctx, c, Bearer, 0, "")
	if err != nil {
		return nil, err
	}
	a.Audit(ctx, c, by.Actor, "create_credential")
	return &NewToken{listed(c), token}, nil
}

// TokenList has every way in to a tenant: tokens, sign-in links, signed-in browsers and connected apps.
type TokenList struct {
	Tokens []Listed `json:"tokens"`
}

// ListTokens lists the holder's tenant's credentials, except OAuth codes that have not been used.
func (a *Authority) ListTokens(ctx context.Context, by Holder) (*TokenList, error) {
	live, err := a.store.Credentials(ctx, by.Tenant)
	list := &TokenList{Tokens: []Listed{}}
	for _, c := range live {
		if c.Kind != OAuth || !c.UsedAt.IsZero() {
			list.Tokens = append(list.Tokens, listed(c))
		}
	}
	return list, err
}

// RevokeToken revokes a credential, given its id or the token itself.
func (a *Authority) RevokeToken(ctx context.Context, by Holder, id string) (*Listed, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	if c, _, err := a.Find(ctx, Bearer, id); err == nil {
		id = c.ID
	}
	live, err := a.store.Credentials(ctx, by.Tenant)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(live, func(c Credential) bool { return c.ID == id })
	if i < 0 {
		// What was given is not repeated, since it may be a secret.
		return nil, ble.Errorf(ble.ConfigError, "the tenant %s has no such credential", ble.Quote(by.Tenant)).
			WithHint("Take an id from the list of tokens.")
	}
	return new(listed(live[i])), a.Revoke(ctx, live[i], by.Actor)
}
