package cli

import (
	"cmp"
	"os"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/httpapi"
)

type tokenCommand struct {
	Tenant string `default:"default" placeholder:"NAME" help:"Whose credentials."`

	Create tokenCreateCommand `cmd:"" help:"Print a new bearer token. It cannot be shown again."`
	List   tokenListCommand   `cmd:"" help:"List the tokens, signed-in browsers and connected apps."`
	Revoke tokenRevokeCommand `cmd:"" help:"Revoke one, which also ends its streams and outputs."`
	Link   tokenLinkCommand   `cmd:"" help:"Print a link that signs one browser in as the owner."`
}

func (*tokenCommand) Help() string {
	return "They count at once in a running server. Only a hash of each is stored.\n\n" +
		examples("token create --role agent --name laptop", "token list", "token link")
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
		rows := [][]span{heading("ID", "NAME", "ROLE", "KIND", "LAST USED", "EXPIRES")}
		for _, t := range list.Tokens {
			rows = append(rows, []span{
				plain("%s", t.ID), strong("%s", t.Name), plain("%s", t.Role), plain("%s", t.Kind), plain("%s", orDash(t.LastUsed, "")), plain("%s", orDash(t.Expires, "")),
			})
		}
		a.printTable(rows)
	})
}

type tokenRevokeCommand struct {
	ID string `arg:"" help:"Its id in the list, or the token itself."`
	jsonFlag
}

func (c *tokenRevokeCommand) Run(a *app, token *tokenCommand) error {
	revoked, err := auth.New(a.store()).RevokeToken(a.ctx, shellHolder(token.Tenant), c.ID)
	return a.report(revoked, err, func() { a.println(plain("Revoked %s (%s).", revoked.ID, revoked.Name)) })
}

type tokenLinkCommand struct{}

func (*tokenLinkCommand) Run(a *app, token *tokenCommand) error {
	code, err := auth.New(a.store()).CreateLink(a.ctx, shellHolder(token.Tenant))
	if err == nil {
		origin, _ := os.ReadFile(a.originFile()) // there is none before the first `serve`
		a.println(plain("%s", httpapi.SignInLink(cmp.Or(string(origin), "http://127.0.0.1:8000"), code)))
	}
	return err
}
