package servecmd

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/daemon"
)

// Token is `gattkeeper token`.
type Token struct {
	Tenant string `default:"default" placeholder:"NAME" help:"Whose credentials."`

	Create tokenCreateCommand `cmd:"" help:"Print a new bearer token. It cannot be shown again."`
	List   tokenListCommand   `cmd:"" help:"List the tokens, sign-in links, signed-in browsers and connected apps."`
	Find   tokenFindCommand   `cmd:"" help:"Find the tenant of someone who signs in through a provider."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke one, or all of someone's. That also ends their streams and outputs, and the credentials that they made."`
	Link   tokenLinkCommand   `cmd:"" help:"Print a link that signs one browser in as the owner."`
}

// Help returns the end of the command's help.
func (*Token) Help() string {
	return "They count at once in a running server. Only a hash of each is stored.\n\n" +
		app.Examples(
			"token create --role agent --name laptop",
			"token list",
			"token find ada@example.com",
			"token link",
		)
}

// AfterApply checks the tenant's name. kong calls it once the flags have their values.
func (c *Token) AfterApply() error { return auth.CheckTenant(c.Tenant) }

func (c *Token) holder() auth.Holder { return daemon.ShellUser(c.Tenant) }

type tokenCreateCommand struct {
	Role string `required:"" help:"agent (the MCP endpoints only), owner, or bridge (offers devices and can stop them)."`
	Name string `help:"What it is for, as the audit log will show it."`
	Days int    `placeholder:"N" help:"How many days it lasts; by default until it is revoked."`
	app.JSONFlag
}

func (c *tokenCreateCommand) Run(a *app.App, token *Token) error {
	req := auth.TokenRequest{Role: c.Role, Name: c.Name, Days: c.Days}
	made, err := auth.New(a.Store()).CreateToken(a.Ctx, token.holder(), req)
	if err != nil {
		return err
	}
	app.PrintResult(a, made, a.Out.NewToken)
	return nil
}

type tokenListCommand struct {
	app.JSONFlag
}

func (*tokenListCommand) Run(a *app.App, token *Token) error {
	list, err := auth.New(a.Store()).ListTokens(a.Ctx, token.holder())
	if err != nil {
		return err
	}
	app.PrintResult(a, list, a.Out.Tokens)
	return nil
}

type tokenFindCommand struct {
	Email string `arg:"" help:"Their email address or part of it, in any letter case; or a whole tenant or user."`
	app.JSONFlag
}

func (c *tokenFindCommand) Run(a *app.App, token *Token) error {
	if token.Tenant != hub.DefaultTenant {
		return ble.Errorf(ble.ConfigError, "token find looks in every tenant").WithHint("Leave --tenant out.")
	}
	list, err := auth.New(a.Store()).FindPeople(a.Ctx, c.Email)
	if err != nil {
		return err
	}
	app.PrintResult(a, list, a.Out.People)
	return nil
}

type tokenRevokeCommand struct {
	ID   string `arg:"" optional:"" help:"Its id in the list, or the token itself."`
	User string `placeholder:"ID" help:"Revoke every credential that this user has in the tenant, as token find names them."`
	All  bool   `help:"Revoke every credential of the tenant."`
	app.JSONFlag
}

func (c *tokenRevokeCommand) Run(a *app.App, token *Token) error {
	choices := []bool{c.ID != "", c.User != "", c.All}
	chosen := slices.DeleteFunc(choices, func(given bool) bool { return !given })
	switch {
	case len(chosen) != 1:
		return ble.Errorf(ble.ConfigError, "say what to revoke in exactly one way").
			WithHint("Give an id from `gattkeeper token list`, or --user, or --all.")
	case c.ID != "":
		return c.revokeOne(a, token)
	case token.Tenant == hub.DefaultTenant:
		// Otherwise an operator who forgot --tenant would revoke their own tokens, and lose their gateways' grants too.
		return ble.Errorf(ble.ConfigError, "--user and --all are not for the operator's own tenant").
			WithHint("Name another with --tenant, or revoke these one by one.")
	}
	revoked, err := auth.New(a.Store()).RevokeAll(a.Ctx, token.holder(), c.User)
	if err != nil {
		return err
	}
	app.PrintResult(a, revoked, a.Out.RevokedTokens)
	return nil
}

func (c *tokenRevokeCommand) revokeOne(a *app.App, token *Token) error {
	revoked, err := auth.New(a.Store()).RevokeToken(a.Ctx, token.holder(), c.ID)
	if err != nil {
		return err
	}
	app.PrintResult(a, revoked, a.Out.RevokedToken)
	return nil
}

type tokenLinkCommand struct{}

func (*tokenLinkCommand) Run(a *app.App, token *Token) error {
	link, err := daemon.SignInLink(a.Ctx, a.Store(), token.Tenant, daemon.LastOrigin(a.DataPath()))
	if err != nil {
		return err
	}
	a.Out.SignInLink(link)
	return nil
}
