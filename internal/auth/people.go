package auth

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Person is someone who has signed in through a provider, as the operator sees them.
type Person struct {
	// Name is their email address, if the provider gives one.
	Name   string `json:"name"`
	Tenant string `json:"tenant"`
	User   string `json:"user"`
	// LastSignIn is null if they last signed in under an earlier version, which did not record the time.
	LastSignIn *string `json:"last_sign_in"`
	Lapses     *string `json:"lapses"`
	// Credentials counts their live credentials.
	Credentials int `json:"credentials"`
}

// PersonList is what FindPeople found.
type PersonList struct {
	People []Person `json:"people"`
}

// FindPeople searches every tenant, so only the operator may use it. text is part of a name, or a whole tenant or user.
func (a *Authority) FindPeople(ctx context.Context, text string) (*PersonList, error) {
	text = strings.TrimSpace(ble.CleanText(text))
	if text == "" {
		return nil, ble.Errorf(ble.ConfigError, "there is nothing to look for").
			WithHint("Give an email address, or part of one.")
	}
	signIns, err := a.store.FindSignIns(ctx, text)
	if err != nil {
		return nil, err
	}
	list := &PersonList{People: []Person{}}
	for _, in := range signIns {
		theirs, err := a.credentialsOf(ctx, in.Tenant, in.User)
		if err != nil {
			return nil, err
		}
		list.People = append(list.People, Person{
			Name: in.Name, Tenant: in.Tenant, User: in.User,
			LastSignIn: timestampOrNull(in.At), Lapses: timestampOrNull(in.LapsesAt), Credentials: len(theirs),
		})
	}
	return list, nil
}

// credentialsOf lists a user's live credentials, or every user's if user is "".
func (a *Authority) credentialsOf(ctx context.Context, tenant, user string) ([]Credential, error) {
	live, err := a.store.Credentials(ctx, tenant)
	return slices.DeleteFunc(live, func(c Credential) bool { return user != "" && c.User != user }), err
}

// RevokeAll ends every credential that a user has in the holder's tenant, or every user's if user is "". Finding none
// is an error, so that a misspelt name is not mistaken for a successful removal.
func (a *Authority) RevokeAll(ctx context.Context, by Holder, user string) (*TokenList, error) {
	theirs, err := a.credentialsOf(ctx, by.Tenant, user)
	if err != nil {
		return nil, err
	}
	if len(theirs) == 0 {
		whose := ""
		if user != "" {
			whose = " of the user " + ble.Quote(user)
		}
		return nil, ble.Errorf(ble.ConfigError,
			"the tenant %s has no credential%s, so nothing was revoked", ble.Quote(by.Tenant), whose).
			WithHint("`gattkeeper token find EMAIL` shows someone's tenant and user.")
	}
	if err := a.store.RevokeAll(ctx, by.Tenant, user); err != nil {
		return nil, err
	}
	revoked := &TokenList{}
	for _, c := range theirs {
		a.cutOff(c)
		a.Audit(ctx, c, by.Actor, "revoke_credential")
		revoked.Tokens = append(revoked.Tokens, listed(c))
	}
	return revoked, nil
}
