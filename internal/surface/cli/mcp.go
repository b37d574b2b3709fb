package cli

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
)

type mcpCommand struct {
	Access      string   `env:"GATTKEEPER_ACCESS" default:"read" predictor:"level" help:"The level of devices with no grant: none, read, control or write."`
	Tools       []string `env:"GATTKEEPER_TOOLS" default:"diagnostics,control" help:"The toolsets to offer: diagnostics, control, devices."`
	EvidenceDir string   `env:"GATTKEEPER_EVIDENCE_DIR" default:"." type:"path" placeholder:"DIR" help:"The only folder whose captures and workflows the tools reach."`
	Console     bool     `env:"GATTKEEPER_CONSOLE" default:"true" negatable:"" help:"Open the console in your browser when an agent asks for access, or first runs something that moves."`
	idleFlag
}

type idleFlag struct {
	SessionIdleSeconds seconds `env:"GATTKEEPER_SESSION_IDLE_SECONDS,BLEA_SESSION_IDLE_SECONDS" default:"120" help:"How long an unused connection is kept; 0 keeps it for ever."`
}

func (*mcpCommand) Help() string {
	return "An MCP client starts this. It stops its outputs, releases its devices and exits when its input ends.\n\n" + examples("mcp", "mcp --radio demo --access none")
}

// openForAgents opens the hub of a long-running mode, and fails now on what would fail later.
func (a *app) openForAgents(access string, flag idleFlag, settings hub.Settings) (err error) {
	const longestIdle = 365 * 24 * 3600
	if settings.DefaultAccess, err = hub.ParseLevel(access); err != nil {
		return err
	}
	if idle := flag.SessionIdleSeconds; !(idle >= 0 && idle <= longestIdle) { // true for NaN
		return ble.Errorf(ble.ConfigError, "the session idle time is %v, and must be from 0 seconds to a year", idle).
			WithHint("Correct --session-idle-seconds, or its variable; 0 keeps connections for ever.")
	}
	settings.IdleTimeout = time.Duration(float64(flag.SessionIdleSeconds) * float64(time.Second))
	if err := a.openHub(a.Radio, nil, settings); err != nil {
		return err
	}
	a.hub.KeepRecovering()
	return a.hub.Ready(a.ctx)
}

func (c *mcpCommand) Run(a *app) error {
	var settings hub.Settings
	var page *console
	if c.Console {
		page, _ = a.listenForConsole() // without a port, the owner still has the command line
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	if page != nil {
		defer page.close()
		settings.CallOwner = func(why hub.Summons) bool { return page.summon(a, why) }
	}
	if err := a.openForAgents(c.Access, c.idleFlag, settings); err != nil {
		return err
	}
	if page != nil {
		serving.Go(func() { page.serve(a) })
	}
	evidenceDir, err := c.openEvidenceDir(a)
	if err != nil {
		return files.Error(c.EvidenceDir, err)
	}
	defer evidenceDir.Close()
	server, err := mcpserver.New(mcpserver.SoleAgent{Hub: a.hub, Files: mcpserver.EvidenceFolder(evidenceDir)}, c.Tools)
	if err != nil {
		return err
	}
	if isTerminal(os.Stdin) {
		a.remark(faint("Waiting for an MCP client on standard input. Press Ctrl-C to stop."))
	}
	return mcpserver.ServeStdio(a.ctx, server, os.Stdin, os.Stdout)
}

// openEvidenceDir never gives an agent the whole disk, which is where desktop apps start their servers.
func (c *mcpCommand) openEvidenceDir(a *app) (*os.Root, error) {
	if filepath.Dir(c.EvidenceDir) == c.EvidenceDir || sameFile(filepath.Dir(c.EvidenceDir), os.Getenv("SystemRoot")) {
		c.EvidenceDir = filepath.Join(a.dataDir(), "evidence")
		if err := files.MakePrivateDir(c.EvidenceDir); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(c.EvidenceDir)
}
