// Package onserver runs operations on the server that --server names, with the rights of the command line's token.
package onserver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/format/attend"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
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
	if err := row.Input().CheckSize(len(cleanjson.Verbatim(req))); err != nil {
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
func Stop(ctx context.Context, server *client.Server, device string) (result *stops.Result, pressed bool, err error) {
	if device == "" {
		result, err = Run(ctx, server, hub.Caller{}, hub.Stop, hub.NoParameters{})
		if !client.IsForbidden(err) {
			return result, true, err
		}
	}
	result, err = Run(ctx, server, hub.Caller{}, hub.StopDevice, hub.StopDeviceRequest{Device: device})
	return result, false, err
}

// FinishSet takes the outcome of a `set` on a server, and makes sure that no output outlives the command. begun is nil
// unless the server has said that the output is running. device is the selector that was sent.
//
// The server stops the output when the call's connection closes, as it does on Ctrl-C. But only an answer shows that it
// has, so after a lost call this asks it to stop the device.
func FinishSet(
	ctx context.Context, server *client.Server, device string, begun, result *control.OutputResult, err error,
) (*control.OutputResult, error) {
	// A server that does not know how to attend answers as soon as the output has begun.
	if err == nil && result.DurationSeconds != nil && result.Stopped == nil && !result.Superseded {
		err = ble.Errorf(ble.ConfigError, "the server is too old to stop an output when this command ends").
			WithHint("Upgrade the server.")
	} else if !errors.Is(err, client.ErrContactLost) {
		return result, err
	}
	if begun != nil {
		device = "id:" + begun.Device.Identifier
	}
	stopped := stopOne(context.WithoutCancel(ctx), server, device)
	unconfirmed := results.FirstUnconfirmed(stopped)
	switch {
	case begun != nil:
		begun.Stopped = &stopped
		begun.OK = stopped.Confirmed
		if unconfirmed != nil {
			begun.ExitCode = unconfirmed.ExitCode
		}
		return begun, nil
	case unconfirmed != nil:
		return nil, unconfirmed.With("outcome", "unknown")
	}
	failure := ble.AsError(err)
	if stopped.Unacknowledged {
		failure.Message += "; a stop has now been sent, but this device does not acknowledge writes: check that it is off"
	} else {
		failure.Message += "; the device has now been stopped"
	}
	return nil, failure
}

// stopOne reports any failure as a stop that is unconfirmed. A name may match several devices, and then one whose stop
// is unconfirmed is reported ahead of the others.
func stopOne(ctx context.Context, server *client.Server, device string) results.StopReport {
	result, _, err := Stop(ctx, server, device)
	if err == nil && len(result.Stopped) > 0 {
		if i := slices.IndexFunc(result.Stopped, func(r results.StopReport) bool { return !r.Confirmed }); i >= 0 {
			return result.Stopped[i]
		}
		return result.Stopped[0]
	}
	problem := "the server sent no stop"
	if err != nil {
		problem = ble.AsError(err).Message
	}
	return results.StopReport{Device: target.Parse(device).Value, Time: ble.Timestamp(time.Now()), Problem: problem}
}
