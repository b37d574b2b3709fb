package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/onserver"
)

// This file has what --server means for a command. The operation's row in the catalog says where it runs.

// checkServerIsUsed refuses a command that would seem to act on the server, and would act on this machine. Unless its
// tags say otherwise, every command is of that kind.
func (a *app) checkServerIsUsed(command *kong.Node) error {
	for command.Parent.Parent != nil {
		command = command.Parent
	}
	switch {
	case a.Server == "" || slices.Contains(config.UsedSets(command), "server"):
		return nil
	case command.Tag.Get("server") == "ignored":
		a.ignoresServer = true
		return nil
	}
	return actsOnThisMachine(command.Name)
}

func actsOnThisMachine(what string) error {
	return ble.Errorf(ble.ConfigError, "%s acts on this machine, and --server is set", what).
		WithHint("Use the server's console or tools for that, or leave --server out.")
}

// usesServer reports whether the command's devices are a server's. A replay never uses one.
func (a *app) usesServer() bool {
	return a.Server != "" && !a.ignoresServer && !strings.HasPrefix(a.Radio, target.RecordedDevice)
}

// server returns a client for --server. Its token comes from --token-file, or else from $GATTKEEPER_TOKEN.
func (a *app) server() (_ *client.Server, err error) {
	if a.client != nil {
		return a.client, nil
	}
	token := os.Getenv("GATTKEEPER_TOKEN")
	if a.TokenFile != "" {
		content, err := os.ReadFile(a.TokenFile)
		if err != nil {
			return nil, files.Error(a.TokenFile, err)
		}
		token = strings.TrimPrefix(string(content), "\ufeff") // some editors begin a file with a byte order mark
	}
	a.client, err = client.New(a.Server, token)
	return a.client, err
}

// runWithServer runs an operation in the way that its row gives for --server.
func runWithServer[Request any, Result results.Result](
	a *app, caller hub.Caller, op *hub.Operation[Request, Result], req Request,
) (none Result, _ error) {
	row := catalog.RowOf(op)
	if row.WithServer == catalog.LocalOnly {
		return none, actsOnThisMachine("this")
	}
	server, err := a.server()
	if err != nil {
		return none, err
	}
	if row.WithServer == catalog.OnRemoteRadio {
		return runHere(a, noRadio, server, caller, op, req)
	}
	// The server would never learn of a limit that is set here, so the output would pass it without a word.
	if row.Effect == catalog.ChangesDevice && a.LimitFlags != (config.LimitFlags{}) {
		return none, ble.Errorf(ble.ConfigError, "a limit is set on this machine, and cannot bind a device of the server").
			WithHint("Set it in the server's console, and leave it out here.")
	}
	return onserver.Run(a.ctx, server, caller, op, req)
}

// stopWithServer is `stop` when --server is set. Without a device it also stops this machine, at the same time, because
// --server may be set for every command, as it is on a gateway's machine.
func (a *app) stopWithServer(device string) error {
	if device != "" {
		return a.stopOnServer(device)
	}
	if err := a.openHub(noRadio, nil, hub.Settings{}); err != nil {
		return err
	}
	a.recoverAtEnd = false // Stop itself tries every owed stop
	var here *stops.Result
	var hereFailure error
	var stopping sync.WaitGroup
	stopping.Go(func() {
		here, hereFailure = hub.Stop.Run(a.ctx, a.hub, hub.Caller{Credential: "cli", Owner: true}, hub.NoParameters{})
	})
	err := a.stopOnServer("")
	stopping.Wait()
	if hereFailure != nil {
		return cmp.Or(err, hereFailure)
	}
	a.exitCode = max(a.exitCode, here.ExitCode)
	if a.format == asText {
		a.out.StopHere(here)
	} else if here.Error != nil {
		a.out.PrintError(here.Error)
	}
	return err
}

func (a *app) stopOnServer(device string) error {
	server, err := a.server()
	if err != nil {
		return err
	}
	result, latched, err := onserver.Stop(a.ctx, server, device)
	if err != nil {
		return err
	}
	a.exitCode = max(a.exitCode, result.ExitCode)
	printResult(a, result, func(r *stops.Result) { a.out.StopOnServer(r, device, latched) })
	return nil
}

// statusWithServer is `status` when --server is set. Like `stop`, it covers this machine too.
func (a *app) statusWithServer() error {
	server, err := a.server()
	if err != nil {
		return err
	}
	var both struct {
		*stops.Status
		ThisMachine *stops.Status `json:"this_machine"`
	}
	if both.ThisMachine, err = runHere(a, noRadio, nil, a.owner(), admin.Status, hub.NoParameters{}); err != nil {
		return err
	}
	if both.Status, err = onserver.Status(a.ctx, server); err != nil {
		if a.format == asText {
			a.out.StatusOfThisMachine(both.ThisMachine)
		}
		return err
	}
	if a.format == asText {
		a.out.StatusWithServer(both.Status, both.ThisMachine)
	} else {
		a.out.PrintJSON("", both)
	}
	return nil
}
