package cli

import (
	"cmp"
	"os"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

type tokenCommand struct {
	Tenant string `default:"default" placeholder:"NAME" help:"Whose credentials."`

	Create tokenCreateCommand `cmd:"" help:"Print a new bearer token. It cannot be shown again."`
	List   tokenListCommand   `cmd:"" help:"List the tokens, signed-in browsers and connected apps."`
	Find   tokenFindCommand   `cmd:"" help:"Find the tenant of someone who signs in through a provider."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke one, or all of someone's, which also ends their streams and outputs."`
	Link   tokenLinkCommand   `cmd:"" help:"Print a link that signs one browser in as the owner."`
}

func (*tokenCommand) Help() string {
	return "They count at once in a running server. Only a hash of each is stored.\n\n" +
		examples("token create --role agent --name laptop", "token list", "token find ada@example.com", "token link")
}

// AfterApply is a kong hook.
func (c *tokenCommand) AfterApply() error { return auth.CheckTenant(c.Tenant) }

func shellHolder(tenant string) auth.Holder {
	return auth.Holder{Tenant: tenant, User: auth.SoleUser, Actor: "cli"}
}

// report prints a result as JSON, or else with render.
func (a *app) report(result any, err error, render func()) error {
	switch {
	case err != nil:
		return err
	case a.format == asText:
		render()
	default:
		a.printJSON("", result)
	}
	return nil
}

type tokenCreateCommand struct {
	Role string `required:"" help:"agent (the MCP endpoints only), owner, or bridge (offers devices and can stop them)."`
	Name string `help:"What it is for, as the audit log will show it."`
	Days int    `placeholder:"N" help:"How many days it lasts; by default until it is revoked."`
	jsonFlag
}

func (c *tokenCreateCommand) Run(a *app, token *tokenCommand) error {
	made, err := auth.New(a.store()).CreateToken(a.ctx, shellHolder(token.Tenant), auth.TokenRequest{Role: c.Role, Name: c.Name, Days: c.Days})
	return a.report(made, err, func() { a.println(plain("%s", made.Token)) })
}

type tokenListCommand struct {
	jsonFlag
}

func (*tokenListCommand) Run(a *app, token *tokenCommand) error {
	list, err := auth.New(a.store()).ListTokens(a.ctx, shellHolder(token.Tenant))
	return a.report(list, err, func() {
		if len(list.Tokens) == 0 {
			a.println(plain("There are none. `gattkeeper token create --role agent` makes one."))
			return
		}
		rows := [][]span{heading("ID", "NAME", "ROLE", "KIND", "LAST USED", "EXPIRES", "LAPSES")}
		for _, t := range list.Tokens {
			rows = append(rows, []span{
				plain("%s", t.ID), strong("%s", t.Name), plain("%s", t.Role), plain("%s", t.Kind),
				plain("%s", orDash(t.LastUsed, "")), plain("%s", orDash(t.Expires, "")), plain("%s", orDash(t.Lapses, "")),
			})
		}
		a.printTable(rows)
	})
}

type tokenFindCommand struct {
	Email string `arg:"" help:"Their email address or part of it, in any letter case; or a whole tenant or user."`
	jsonFlag
}

func (c *tokenFindCommand) Run(a *app, token *tokenCommand) error {
	if token.Tenant != hub.DefaultTenant {
		return ble.Errorf(ble.ConfigError, "token find looks in every tenant").WithHint("Leave --tenant out.")
	}
	list, err := auth.New(a.store()).FindPeople(a.ctx, c.Email)
	return a.report(list, err, func() {
		if len(list.People) == 0 {
			a.println(plain("Nobody who has signed in matches. Try part of the address, or their id at the provider."))
			return
		}
		rows := [][]span{heading("NAME", "TENANT", "USER", "CREDENTIALS", "LAST SIGN-IN", "LAPSES")}
		for _, p := range list.People {
			rows = append(rows, []span{
				strong("%s", p.Name), plain("%s", p.Tenant), plain("%s", ble.CleanText(p.User)), plain("%d", p.Credentials),
				plain("%s", orDash(p.LastSignIn, "")), plain("%s", orDash(p.Lapses, "")),
			})
		}
		a.printTable(rows)
		a.println(plain("`gattkeeper token revoke --tenant TENANT --user USER` ends someone's credentials."))
	})
}

type tokenRevokeCommand struct {
	ID   string `arg:"" optional:"" help:"Its id in the list, or the token itself."`
	User string `placeholder:"ID" help:"Revoke every credential that this user has in the tenant, as token find names them."`
	All  bool   `help:"Revoke every credential of the tenant."`
	jsonFlag
}

func (c *tokenRevokeCommand) Run(a *app, token *tokenCommand) error {
	choices := []bool{c.ID != "", c.User != "", c.All}
	chosen := slices.DeleteFunc(choices, func(given bool) bool { return !given })
	switch {
	case len(chosen) != 1:
		return ble.Errorf(ble.ConfigError, "say what to revoke in exactly one way").
			WithHint("Give an id from `gattkeeper token list`, or --user, or --all.")
	case c.ID != "":
		return c.revokeOne(a, token)
	case token.Tenant == hub.DefaultTenant:
		// A forgotten --tenant would otherwise end the operator's own tokens, and with them their gateways' grants.
		return ble.Errorf(ble.ConfigError, "--user and --all are not for the operator's own tenant").
			WithHint("Name another with --tenant, or revoke these one by one.")
	}
	revoked, err := auth.New(a.store()).RevokeAll(a.ctx, shellHolder(token.Tenant), c.User)
	return a.report(revoked, err, func() {
		for _, t := range revoked.Tokens {
			a.println(plain("Revoked %s (%s).", t.ID, t.Name))
		}
		a.println(plain("Whoever the provider still accepts can sign in again."))
	})
}

func (c *tokenRevokeCommand) revokeOne(a *app, token *tokenCommand) error {
	revoked, err := auth.New(a.store()).RevokeToken(a.ctx, shellHolder(token.Tenant), c.ID)
	return a.report(revoked, err, func() { a.println(plain("Revoked %s (%s).", revoked.ID, revoked.Name)) })
}

type tokenLinkCommand struct{}

func (*tokenLinkCommand) Run(a *app, token *tokenCommand) error {
	code, err := auth.New(a.store()).CreateLink(a.ctx, shellHolder(token.Tenant))
	if err == nil {
		origin, _ := os.ReadFile(a.originFile()) // there is none before the first `serve`
		a.println(plain("%s", signin.Link(cmp.Or(string(origin), "http://127.0.0.1:8000"), code)))
	}
	return err
}
