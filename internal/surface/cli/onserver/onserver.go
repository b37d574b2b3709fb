// Package onserver runs operations on the server that --server names, with the rights of the command line's token.
package onserver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/format/attend"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

// Run runs an operation on the server: through its route if it has one, and otherwise as its tool.
func Run[Request any, Result results.Result](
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

// Stop presses the owner's Stop if no device is named and the token is allowed to. Otherwise it stops as an agent does,
// which does not latch.
func Stop(ctx context.Context, server *client.Server, device string) (result *stops.Result, latched bool, err error) {
	if device == "" {
		result, err = Run(ctx, server, hub.Caller{}, hub.Stop, hub.NoParameters{})
		if !client.IsForbidden(err) {
			return result, true, err
		}
	}
	result, err = Run(ctx, server, hub.Caller{}, hub.StopDevice, hub.StopDeviceRequest{Device: device})
	return result, false, err
}

// StopAfterLostCall finishes a `set` whose call to the server ended while the output was running, as it does on Ctrl-C.
// The server stops the output when it notices that, but only an answer shows that it has. So this asks it to stop the
// device, and adds how that went to the result.
func StopAfterLostCall(ctx context.Context, server *client.Server, begun *control.OutputResult) *control.OutputResult {
	id := begun.Device.Identifier
	stopped := results.StopReport{Device: id, Time: ble.Timestamp(time.Now()), Problem: "the server sent no stop"}
	if result, _, err := Stop(context.WithoutCancel(ctx), server, "id:"+id); err != nil {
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
