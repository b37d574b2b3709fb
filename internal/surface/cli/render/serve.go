package render

import (
	"os"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/surface/setup"
)

// Serving prints where a server is, and how to sign in and connect to it. The sign-in link may be "".
// linkCommand prints another.
func (p Printer) Serving(origin, link, linkCommand string) {
	p.Println(plain("Gattkeeper is serving at "), strong("%s", origin))
	p.Println()
	if link != "" {
		minutes := auth.LinkLifetime.Minutes()
		p.Println(plain("Open the console with this link, which works once, for %.0f minutes:", minutes))
		p.Println(name("  %s", link))
	} else {
		p.Println(plain("`%s` prints a link that signs you in as the owner.", linkCommand))
	}
	p.Println()
	p.Println(plain("To connect an assistant, give it this address, and approve it when it asks:"))
	p.Println(name("  %s/mcp", origin))
	p.Println(plain("A client without OAuth takes a bearer token from `gattkeeper token create --role agent`."))
}

// WaitingForMCPClient explains the silence to a person who has started the stdio server by hand.
func (p Printer) WaitingForMCPClient() {
	if p.InputIsTerminal() {
		p.Remark(faint("Waiting for an MCP client on standard input. Press Ctrl-C to stop."))
	}
}

// ConsoleOpening says that a browser is opening the console.
func (p Printer) ConsoleOpening(origin string) {
	p.Println(plain("The console at %s is opening in your browser.", origin))
}

// ConsoleLink prints the console's sign-in link, for when no browser could be opened.
func (p Printer) ConsoleLink(link string) {
	p.Println(plain("Open this link, which works once: "), name("%s", link))
}

// ConsoleServing says how to end a console that this command serves.
func (p Printer) ConsoleServing() { p.Println(plain("Press Ctrl-C to close it.")) }

// Setup prints a client's configuration. Nothing else goes to standard output, so that it can be piped.
func (p Printer) Setup(r *setup.Result) {
	if r.SkillPath != "" {
		p.Write(os.Stderr, "Installed the Skill as "+ble.CleanText(r.SkillPath)+"\n")
	}
	p.Write(os.Stderr, r.Instruction+":\n\n")
	p.Write(os.Stdout, r.Configuration+"\n")
}
