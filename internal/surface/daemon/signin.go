package daemon

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

// ShellUser is the person at this machine's command line, acting as the owner of a tenant.
func ShellUser(tenant string) auth.Holder {
	return auth.Holder{Tenant: tenant, User: auth.SoleUser, Actor: "cli"}
}

// SignInLink makes a link that signs one browser in, at origin, as the tenant's owner.
func SignInLink(ctx context.Context, db *store.Store, tenant, origin string) (string, error) {
	link, err := auth.New(db).CreateLink(ctx, ShellUser(tenant))
	if err != nil {
		return "", err
	}
	return signin.Link(origin, link.Code), nil
}
