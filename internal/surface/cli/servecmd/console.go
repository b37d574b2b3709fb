package servecmd

import (
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/support/desktop"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/daemon"
)

// Console is `gattkeeper console`.
type Console struct{}

// Help returns the end of the command's help.
func (*Console) Help() string {
	return "It opens the console of a running `mcp` or `serve`. " +
		"If there is none, it serves one on this machine until Ctrl-C.\n\n" + app.Examples("console")
}

// Run opens the console of a running process, or else serves one until Ctrl-C.
func (*Console) Run(a *app.App) error {
	const idleSeconds = 120
	if origin := desktop.RunningConsole(a.DataPath()); origin != "" {
		return openConsole(a, origin)
	}
	if err := a.OpenForAgents(string(access.Read), idleSeconds, hub.Settings{}); err != nil {
		return err
	}
	console, err := daemon.ListenForConsole(a.Ctx, a.Store())
	if err != nil {
		return err
	}
	defer console.Close()
	if err := openConsole(a, console.Origin); err != nil {
		return err
	}
	a.Out.ConsoleServing()
	console.Serve(a.Ctx, a.Hub, commandOnSameData(a, "console"))
	a.TreatSignalAsSuccess()
	return nil
}

// openConsole opens a sign-in link in the browser. If that cannot be done, it prints the link.
func openConsole(a *app.App, origin string) error {
	link, err := daemon.SignInLink(a.Ctx, a.Store(), hub.DefaultTenant, origin)
	if err != nil {
		return err
	}
	if desktop.HasBrowser() {
		if err := desktop.Open(link); err == nil {
			a.Out.ConsoleOpening(origin)
			return nil
		}
	}
	a.Out.ConsoleLink(link)
	return nil
}
