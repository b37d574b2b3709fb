package app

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
func (a *App) checkServerIsUsed(command *kong.Node) error {
	command = config.TopLevel(command)
	switch {
	case a.Server == "" || slices.Contains(config.UsedSets(command), "server"):
		return nil
	case command.Tag.Get("server") == "ignored":
		a.ignoresServer = true
		return nil
	}
	return actsOnThisMachine(command.Name)
}

// RefuseServer is for a subcommand that changes this machine, in a group that otherwise ignores --server.
func (a *App) RefuseServer(command string) error {
	if a.Server != "" {
		return actsOnThisMachine(command)
	}
	return nil
}

func actsOnThisMachine(what string) error {
	return ble.Errorf(ble.ConfigError, "%s acts on this machine, and --server is set", what).
		WithHint("Use the server's console or tools for that, or leave --server out.")
}

// UsesServer reports whether the command's devices are a server's. A replay never uses one.
func (a *App) UsesServer() bool {
	return a.Server != "" && !a.ignoresServer && !strings.HasPrefix(a.Radio, target.RecordedDevice)
}

// ServerClient returns a client for --server. Its token comes from --token-file, or else from $GATTKEEPER_TOKEN.
func (a *App) ServerClient() (_ *client.Server, err error) {
	if a.Client != nil {
		return a.Client, nil
	}
	token := os.Getenv("GATTKEEPER_TOKEN")
	if a.TokenFile != "" {
		content, err := os.ReadFile(a.TokenFile)
		if err != nil {
			return nil, files.Error(a.TokenFile, err)
		}
		token = strings.TrimPrefix(string(content), "\ufeff") // some editors begin a file with a byte order mark
	}
	a.Client, err = client.New(a.Server, token)
	return a.Client, err
}

// runWithServer runs an operation in the way that its row gives for --server.
func runWithServer[Request any, Result results.Result](
	a *App, caller hub.Caller, op *hub.Operation[Request, Result], req Request,
) (none Result, _ error) {
	row := catalog.RowOf(op)
	if row.WithServer == catalog.LocalOnly {
		return none, actsOnThisMachine("this")
	}
	server, err := a.ServerClient()
	if err != nil {
		return none, err
	}
	if row.WithServer == catalog.OnRemoteRadio {
		return runHere(a, NoRadio, server, caller, op, req)
	}
	if a.Record != "" {
		return none, cannotRecordOnServer()
	}
	// The server would never learn of a limit that is set here, so the output would pass it without a word.
	drivesOutputs := row.Effect == catalog.ChangesDevice && row.Tools[0].Toolset == catalog.Control
	if drivesOutputs && a.LimitFlags != (config.LimitFlags{}) {
		return none, ble.Errorf(ble.ConfigError, "a limit is set on this machine, and cannot bind a device of the server").
			WithHint("Set it in the server's console, and leave it out here.")
	}
	return onserver.Run(a.Ctx, server, caller, op, req)
}

// StopWithServer is `stop` when --server is set. Without a device it also stops this machine, at the same time, because
// --server may be set for every command, as it is on a gateway's machine.
func (a *App) StopWithServer(device string) error {
	if device != "" {
		return a.stopOnServer(device)
	}
	if err := a.OpenHub(NoRadio, nil, hub.Settings{}); err != nil {
		return err
	}
	a.RecoverAtEnd = false // Stop itself tries every owed stop
	var here *stops.Result
	var hereFailure error
	var stopping sync.WaitGroup
	stopping.Go(func() {
		here, hereFailure = hub.Stop.Run(a.Ctx, a.Hub, hub.Caller{Credential: "cli", Owner: true}, hub.NoParameters{})
	})
	err := a.stopOnServer("")
	stopping.Wait()
	if hereFailure != nil {
		return cmp.Or(err, hereFailure)
	}
	a.ExitCode = max(a.ExitCode, here.ExitCode)
	if a.Format == AsText {
		a.Out.StopHere(here)
	} else if here.Error != nil {
		a.Out.PrintError(here.Error)
	}
	return err
}

func (a *App) stopOnServer(device string) error {
	server, err := a.ServerClient()
	if err != nil {
		return err
	}
	result, pressed, err := onserver.Stop(a.Ctx, server, device)
	if err != nil {
		return err
	}
	a.ExitCode = max(a.ExitCode, result.ExitCode)
	PrintResult(a, result, func(r *stops.Result) { a.Out.StopOnServer(r, device, pressed) })
	return nil
}

// StatusWithServer is `status` when --server is set. Like `stop`, it covers this machine too.
func (a *App) StatusWithServer() error {
	server, err := a.ServerClient()
	if err != nil {
		return err
	}
	var both struct {
		*stops.Status
		ThisMachine *stops.Status `json:"this_machine"`
	}
	if both.ThisMachine, err = runHere(a, NoRadio, nil, a.Owner(), admin.Status, hub.NoParameters{}); err != nil {
		return err
	}
	if both.Status, err = onserver.Status(a.Ctx, server); err != nil {
		if a.Format == AsText {
			a.Out.StatusOfThisMachine(both.ThisMachine)
		}
		return err
	}
	if a.Format == AsText {
		a.Out.StatusWithServer(both.Status, both.ThisMachine)
	} else {
		a.Out.PrintJSON("", both)
	}
	return nil
}
