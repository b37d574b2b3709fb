package signin

import (
	"cmp"
	"context"
	"net/http"

	"github.com/mileusna/useragent"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// AccountHeader carries the id of the account for which a console tab was opened.
const AccountHeader = "X-Gattkeeper-Account"

// CheckAccount refuses a request from a tab that belongs to another account than its credential does. A browser has one
// cookie for all its tabs, so signing in from a second window would otherwise turn the first to the new account.
func CheckAccount(r *endpoint.Request) error {
	wanted := r.Header.Get(AccountHeader)
	if wanted == "" || r.Who.ID == "" || wanted == auth.AccountID(r.Who.Credential) {
		return nil
	}
	return httperror.New(http.StatusConflict, ble.GuardDenied,
		"this tab belongs to another account than the one that is signed in, so nothing was done",
		"Sign in to this tab's account again, or reload it.").With("problem", "other_account")
}

// AccountName returns the name by which pages show a credential's account. That is the address with which its user
// signs in through a provider, with the tenant if others share that, or else the tenant. The default tenant has none.
func (s *Service) AccountName(ctx context.Context, c auth.Credential) string {
	if c.Tenant == s.defaultTenant {
		return ""
	}
	name, _ := s.db.SignInName(ctx, c.Tenant, c.User) // the tenant will do if it cannot be read
	if name == "" || c.Tenant == c.User || c.Tenant == name {
		return cmp.Or(name, c.Tenant)
	}
	return name + " in " + c.Tenant
}

// describeBrowser returns what a browser says it is, such as "Chrome on Android".
func describeBrowser(r *endpoint.Request) string {
	agent := useragent.Parse(r.UserAgent())
	if agent.OS == "" {
		return cmp.Or(agent.Name, "A browser")
	}
	return agent.Name + " on " + agent.OS
}
