package servecmd

import (
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/daemon"
)

// MCP is `gattkeeper mcp`.
type MCP struct {
	Access      string   `env:"GATTKEEPER_ACCESS" default:"read" predictor:"level" help:"The level of devices with no grant: none, read, control or write."`
	Tools       []string `env:"GATTKEEPER_TOOLS" default:"diagnostics,control" help:"The toolsets to offer: diagnostics, control, devices, analysis, firmware."`
	EvidenceDir string   `env:"GATTKEEPER_EVIDENCE_DIR" default:"." type:"path" placeholder:"DIR" help:"The only folder whose captures, workflows and logs the tools reach."`
	Console     bool     `env:"GATTKEEPER_CONSOLE" default:"true" negatable:"" help:"Open the console in your browser when an agent asks for access, or first runs something that moves."`
	idleFlag
}

type idleFlag struct {
	SessionIdleSeconds config.Seconds `env:"GATTKEEPER_SESSION_IDLE_SECONDS,BLEA_SESSION_IDLE_SECONDS" default:"120" help:"How long an unused connection is kept; 0 keeps it for ever."`
}

// Help returns the end of the command's help.
func (*MCP) Help() string {
	return "An MCP client starts this. It stops its outputs, releases its devices and exits when its input ends.\n\n" +
		app.Examples("mcp", "mcp --radio demo --access none")
}

// Run serves until the process is told to end.
func (c *MCP) Run(a *app.App) error {
	var settings hub.Settings
	var console *daemon.Console
	if c.Console {
		// If no port can be opened there is no console, and the owner still has the command line.
		console, _ = daemon.ListenForConsole(a.Ctx, a.Store())
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	if console != nil {
		defer console.Close()
		settings.PromptOwner = func(why access.ConsolePrompt) bool { return console.Prompt(a.Ctx, a.Hub, why) }
	}
	if err := a.OpenForAgents(c.Access, c.SessionIdleSeconds, settings); err != nil {
		return err
	}
	if console != nil {
		serving.Go(func() { console.Serve(a.Ctx, a.Hub, commandOnSameData(a, "console")) })
	}
	evidenceDir, err := a.EvidencePath(c.EvidenceDir)
	if err != nil {
		return err
	}
	return daemon.ServeMCP(a.Ctx, a.Hub, c.Tools, evidenceDir, a.Out.WaitingForMCPClient)
}
