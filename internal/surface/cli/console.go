package cli

import (
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/support/desktop"
	"github.com/gattkeeper/gattkeeper/internal/surface/daemon"
)

type consoleCommand struct{}

func (*consoleCommand) Help() string {
	return "It opens the console of a running `mcp` or `serve`. " +
		"If there is none, it serves one on this machine until Ctrl-C.\n\n" + examples("console")
}

func (*consoleCommand) Run(a *app) error {
	const idleSeconds = 120
	if origin := desktop.RunningConsole(a.DataPath()); origin != "" {
		return a.openConsole(origin)
	}
	if err := a.openForAgents(string(access.Read), idleSeconds, hub.Settings{}); err != nil {
		return err
	}
	console, err := daemon.ListenForConsole(a.ctx, a.store())
	if err != nil {
		return err
	}
	defer console.Close()
	if err := a.openConsole(console.Origin); err != nil {
		return err
	}
	a.out.ConsoleServing()
	console.Serve(a.ctx, a.hub)
	a.treatSignalAsSuccess()
	return nil
}

// openConsole opens a sign-in link in the browser. If that cannot be done, it prints the link.
func (a *app) openConsole(origin string) error {
	link, err := daemon.SignInLink(a.ctx, a.store(), hub.DefaultTenant, origin)
	if err != nil {
		return err
	}
	if desktop.HasBrowser() {
		if err := desktop.Open(link); err == nil {
			a.out.ConsoleOpening(origin)
			return nil
		}
	}
	a.out.ConsoleLink(link)
	return nil
}
