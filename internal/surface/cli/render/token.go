package render

import (
	"cmp"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// NewToken prints only the token, so that a script can capture it.
func (p Printer) NewToken(made *auth.NewToken) { p.Println(plain("%s", made.Token)) }

// SignInLink prints only the link, so that a script can capture it.
func (p Printer) SignInLink(link string) { p.Println(plain("%s", link)) }

// Tokens prints a tenant's credentials.
func (p Printer) Tokens(list *auth.TokenList) {
	if len(list.Tokens) == 0 {
		p.Println(plain("There are none. `gattkeeper token create --role agent` makes one."))
		return
	}
	table := screen.NewTable("ID", "NAME", "ROLE", "KIND", "MADE BY", "LAST USED", "EXPIRES", "LAPSES")
	for _, t := range list.Tokens {
		name := t.Name
		if t.Browser != "" && t.Browser != name {
			name += ", " + t.Browser
		}
		table.Add(
			plain("%s", t.ID),
			strong("%s", name),
			plain("%s", t.Role),
			plain("%s", t.Kind),
			plain("%s", cmp.Or(t.MadeBy, "-")),
			plain("%s", screen.OrDash(t.LastUsed, "")),
			plain("%s", screen.OrDash(t.Expires, "")),
			plain("%s", screen.OrDash(t.Lapses, "")),
		)
	}
	p.PrintTable(table)
}

// People prints the people who matched a search.
func (p Printer) People(list *auth.PersonList) {
	if len(list.People) == 0 {
		p.Println(plain("Nobody who has signed in matches. Try part of the address, or their id at the provider."))
		return
	}
	table := screen.NewTable("NAME", "TENANT", "USER", "CREDENTIALS", "LAST SIGN-IN", "LAPSES")
	for _, person := range list.People {
		table.Add(
			strong("%s", person.Name),
			plain("%s", person.Tenant),
			plain("%s", ble.CleanText(person.User)),
			plain("%d", person.Credentials),
			plain("%s", screen.OrDash(person.LastSignIn, "")),
			plain("%s", screen.OrDash(person.Lapses, "")),
		)
	}
	p.PrintTable(table)
	p.Println(plain("`gattkeeper token revoke --tenant TENANT --user USER` ends someone's credentials."))
}

// RevokedToken prints one credential that was revoked.
func (p Printer) RevokedToken(t *auth.Listed) { p.Println(plain("Revoked %s (%s).", t.ID, t.Name)) }

// RevokedTokens prints all the credentials of a user or a tenant that were revoked.
func (p Printer) RevokedTokens(list *auth.TokenList) {
	for _, t := range list.Tokens {
		p.RevokedToken(&t)
	}
	p.Println(plain("Whoever the provider still accepts can sign in again."))
}
