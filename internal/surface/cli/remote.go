package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/format/attend"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

// This file has what --server means for a command. The operation's row in the catalog says where it runs.

// checkServerIsUsed refuses a command that would seem to act on the server, and would act on this machine. Unless its tags
// say otherwise, every command is of that kind.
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
	return sendToServer(a.ctx, server, caller, op, req)
}

// sendToServer runs an operation on the server: through its route if it has one, and otherwise as its tool.
func sendToServer[Request any, Result results.Result](
	ctx context.Context, server *client.Server, caller hub.Caller, op *hub.Operation[Request, Result], req Request,
) (result Result, err error) {
	row := catalog.RowOf(op)
	if row.Route.Pattern != "" {
		err = server.Call(ctx, row.Route.Pattern, req, &result)
		return result, err
	}
	progress := client.Progress{OnStep: caller.OnStep}
	if caller.OnRunning != nil {
		progress.OnRunning = func(running attend.Running) {
			var begun Result
			if err := json.Unmarshal(running.Result, &begun); err == nil {
				caller.OnRunning(begun, time.Duration(running.SecondsLeft*float64(time.Second)))
			}
		}
	}
	if err := server.CallTool(ctx, row.Tools[0].Name, req, &result, progress); err != nil {
		return result, err
	}
	result.Head().Notice = "" // it is meant for an agent
	return result, nil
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

// stopOnServer presses the owner's Stop if no device is named and the token is allowed to. Otherwise it stops as an agent
// does, which does not latch.
func (a *app) stopOnServer(device string) error {
	server, err := a.server()
	if err != nil {
		return err
	}
	var result *stops.Result
	if device == "" {
		result, err = sendToServer(a.ctx, server, hub.Caller{}, hub.Stop, hub.NoParameters{})
	}
	latched := device == "" && !client.IsForbidden(err)
	if !latched {
		result, err = sendToServer(a.ctx, server, hub.Caller{}, hub.StopDevice, hub.StopDeviceRequest{Device: device})
	}
	if err != nil {
		return err
	}
	a.exitCode = max(a.exitCode, result.ExitCode)
	printResult(a, result, func(r *stops.Result) { a.out.StopOnServer(r, device, latched) })
	return nil
}

// stopAfterLostCall finishes a `set` whose call to the server ended while the output was running, as it does on Ctrl-C.
// The server stops the output when it notices that, but only an answer shows that it has. So this asks it to stop the
// device, and adds how that went to the result.
func (a *app) stopAfterLostCall(begun *control.OutputResult) *control.OutputResult {
	id := begun.Device.Identifier
	stopped := results.StopReport{Device: id, Time: ble.Timestamp(time.Now()), Problem: "the server sent no stop"}
	ctx := context.WithoutCancel(a.ctx)
	req := hub.StopDeviceRequest{Device: "id:" + id}
	if result, err := sendToServer(ctx, a.client, hub.Caller{}, hub.StopDevice, req); err != nil {
		stopped.Problem = ble.AsError(err).Message
	} else if len(result.Stopped) > 0 {
		stopped = result.Stopped[0]
	}
	begun.Stopped = &stopped
	begun.Outcome = results.Outcome{OK: stopped.Confirmed, Operation: begun.Operation}
	if unconfirmed := results.FirstUnconfirmed(stopped); unconfirmed != nil {
		begun.ExitCode = unconfirmed.ExitCode
	}
	return begun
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
	both.Status, err = sendToServer(a.ctx, server, hub.Caller{}, admin.Status, hub.NoParameters{})
	if client.IsForbidden(err) {
		both.Status, err = statusAsAgent(a.ctx, server)
	}
	if err != nil {
		return err
	}
	if both.ThisMachine, err = runHere(a, noRadio, nil, a.owner(), admin.Status, hub.NoParameters{}); err != nil {
		return err
	}
	if a.format == asText {
		a.out.StatusWithServer(both.Status, both.ThisMachine)
	} else {
		a.out.PrintJSON("", both)
	}
	return nil
}

// statusAsAgent puts a server's status together from what an agent may ask: the status of each controllable device.
func statusAsAgent(ctx context.Context, server *client.Server) (*stops.Status, error) {
	ask := func(device string) (*control.DeviceStatusResult, error) {
		return sendToServer(ctx, server, hub.Caller{}, control.DeviceStatus, control.DeviceStatusRequest{Device: device})
	}
	only, err := ask("")
	devices := []*control.DeviceStatusResult{only}
	if err != nil {
		// If there are several devices, the error lists them.
		ids, _ := ble.AsError(err).Details["candidates"].([]any)
		if len(ids) == 0 {
			return nil, err
		}
		devices = make([]*control.DeviceStatusResult, len(ids))
		for i, id := range ids {
			if devices[i], err = ask(fmt.Sprint("id:", id)); err != nil {
				return nil, err
			}
		}
	}
	status := &stops.Status{
		Outcome:      results.Outcome{OK: true, Operation: "status"},
		OwnerStopped: devices[0].OwnerStopped,
		Running:      []stops.RunningDevice{},
		Notes: []string{"An agent's token shows only the devices that are connected, or else those that last were. " +
			"An owner's or a bridge's token shows them all."},
	}
	for _, d := range devices {
		if d.ActiveControl == nil && !d.StopUnconfirmed && !d.Untimed {
			continue
		}
		running := stops.RunningDevice{
			Device:          d.Device.Identifier,
			Name:            *cmp.Or(d.Device.Name, new("")),
			StopUnconfirmed: d.StopUnconfirmed,
			Untimed:         d.Untimed,
		}
		if active := d.ActiveControl; active != nil {
			running.Outputs, running.Actor, running.Reason = active.Outputs, active.Actor, active.Reason
			running.RemainingSeconds = *d.AutoStopRemainingSeconds
			running.Deadline = ble.Timestamp(time.Now().Add(config.Seconds(running.RemainingSeconds).Duration()))
		}
		status.Running = append(status.Running, running)
	}
	return status, nil
}
