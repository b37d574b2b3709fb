package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// serverFlags has no flag for the token itself, which other users could see.
type serverFlags struct {
	Server    string `group:"global" env:"GATTKEEPER_SERVER" placeholder:"URL" help:"Use the devices of this server, with the token in --token-file or $GATTKEEPER_TOKEN."`
	TokenFile string `group:"global" env:"GATTKEEPER_TOKEN_FILE" placeholder:"FILE" help:"A file that holds the token for --server."`
}

// actLocally are the commands that would seem to act on the server, and would not.
var actLocally = []string{"set", "command", "status", "grant", "revoke", "devices", "audit", "token", "console", "mcp", "serve"}

func (f serverFlags) checkCommand(command string) error {
	if name, _, _ := strings.Cut(command, " "); f.Server != "" && slices.Contains(actLocally, name) {
		return ble.Errorf(ble.ConfigError, "%s acts on this machine, and --server is set", name).
			WithHint("Use the server's console or tools for that, or leave --server out.")
	}
	return nil
}

func (f serverFlags) server() (*client.Server, error) {
	token := os.Getenv("GATTKEEPER_TOKEN")
	if f.TokenFile != "" {
		content, err := os.ReadFile(f.TokenFile)
		if token = strings.TrimPrefix(string(content), "\ufeff"); err != nil {
			return nil, files.Error(f.TokenFile, err)
		}
	}
	return client.New(f.Server, token)
}

// stopHereAndOnServer does both at once: --server may be set for every command, as it is on a gateway.
func (a *app) stopHereAndOnServer() error {
	if err := a.openHub(noRadio, nil, hub.Settings{}); err != nil {
		return err
	}
	a.recoversLast = false
	var here *hub.StopResult
	var hereFailure error
	var stopping sync.WaitGroup
	stopping.Go(func() {
		here, hereFailure = a.hub.Stop(a.ctx, hub.Caller{Credential: "cli", Owner: true}, hub.OwnerRequest{})
	})
	err := a.stopOnServer("")
	if stopping.Wait(); hereFailure != nil {
		return cmp.Or(err, hereFailure)
	}
	if a.exitCode = max(a.exitCode, here.ExitCode); a.format == asText {
		a.printStops(here, "Nothing was running on this machine.")
		a.printLatch(here, strong("Stop is on for this machine,"), plain(" until `gattkeeper arm`."))
	} else if here.Error != nil {
		a.printError(here.Error)
	}
	return err
}

func (a *app) stopOnServer(device string) error {
	server, err := a.server()
	if err != nil {
		return err
	}
	var result hub.StopResult
	latched, err := server.Stop(a.ctx, device, &result)
	if a.exitCode = max(a.exitCode, result.ExitCode); err != nil {
		return err
	}
	return a.report(&result, nil, func() {
		if a.printStops(&result, "Nothing was running on the server."); latched {
			a.println(strong("Stop is on for the server,"), plain(" until the owner arms it in the console."))
		} else if device == "" {
			a.println(warn("An agent's token cannot latch Stop on the server, so its devices can be started again."))
		}
	})
}

type gatewayCommand struct {
	AllowDevice []string `env:"GATTKEEPER_ALLOW_DEVICE" placeholder:"ID" help:"Offer only these devices; by default every one in range."`
	MaxAccess   string   `env:"GATTKEEPER_MAX_ACCESS" default:"write" predictor:"level" help:"The most that the server may do, whatever its owner grants: read, control or write."`
	logFlags
}

func (*gatewayCommand) Help() string {
	return "It dials out to --server with a bridge token, so it works behind NAT. `gattkeeper stop` on this machine binds it too, " +
		"and so do the three limit flags, whatever the server's owner grants. Without them the server's limits apply alone.\n\n" +
		examples("gateway --server https://ble.example.com --token-file token", "gateway --server https://ble.example.com --max-access read --allow-device C0:DE:00:00:00:01")
}

func (c *gatewayCommand) Run(a *app) error {
	c.startLogging()
	server, err := a.server()
	if err != nil {
		return err
	}
	level, err := hub.ParseLevel(c.MaxAccess)
	if err != nil || level == hub.None {
		return badLimit("max-access", c.MaxAccess, "read, control or write")
	}
	if err := a.openHub(a.Radio, nil, hub.Settings{OffersRadio: true}); err != nil {
		return err
	}
	a.hub.KeepRecovering()
	defer a.endedAsMeant()
	return a.hub.RunGateway(a.ctx, hub.GatewayRequest{Dial: server.DialBridge, Allow: c.AllowDevice, MaxAccess: level})
}
