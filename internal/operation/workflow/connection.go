package workflow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// replaySessionID is the session id that every replayed run reports. It is the one that BLEA uses.
const replaySessionID = "replay-session-1"

const reconnectPause = 250 * time.Millisecond

// whileRestarting lists the errors of a device that is restarting: it is not found, does not answer, or drops the link.
var whileRestarting = []ble.Reason{ble.DeviceUnavailable, ble.Timeout, ble.ProtocolError}

func (r *runner) target() hub.Target {
	return hub.Target{Device: r.device, Timeout: float64(r.timeout)}
}

// connect replaces the run's connection. If it fails, the old connection is kept.
func (r *runner) connect(ctx context.Context, caller hub.Caller) error {
	// Nothing listens here, but the hub reports the session id only to a caller that sets this.
	caller.KeepListening = true
	if r.isRenamed {
		caller.Connection = nil // that would look for the identifier that the device had before
	}
	connected, err := diagnose.Connect.Run(ctx, r.hub, caller, r.target())
	if err != nil {
		return err
	}
	r.connected, r.isRenamed = connected, false
	if connected.Replay != nil {
		connected.SessionID = replaySessionID
	}
	return nil
}

func (r *runner) reconnect(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	if !r.instant() {
		if err := pause(ctx, step.After.Duration()); err != nil {
			return nil, err
		}
	}
	deadline := step.Deadline.Or(r.timeout)
	trying, cancel := context.WithTimeout(ctx, deadline.Duration())
	defer cancel()
	absent := ble.Errorf(ble.DeviceUnavailable, "the device did not come back within %v", deadline.Duration()).Retry().
		WithHint("Check that it restarts and advertises, or raise the step's deadline.")
	for trying.Err() == nil {
		err := r.connect(trying, caller)
		if err == nil {
			return new(*r.connected), nil
		}
		if !slices.Contains(whileRestarting, ble.AsError(err).Reason) {
			return nil, err
		}
		if trying.Err() == nil {
			absent = absent.With("last_error", err.Error())
		}
		_ = pause(trying, reconnectPause) // the loop's condition checks for the same error
	}
	return nil, cmp.Or(ctx.Err(), error(absent))
}

// disconnect ends the caller's connection.
var disconnect = hub.Define(
	"session_close",
	func(ctx context.Context, c *hub.Call, where hub.Target) (*results.Outcome, error) {
		d, err := c.Find(ctx, where)
		if err != nil {
			return nil, err
		}
		return &results.Outcome{}, d.EndConnection(ctx, c.Caller.Connection)
	},
)

// checkConnected fails a step if the run's link has ended. Most operations do that themselves.
func (r *runner) checkConnected() error {
	if err := r.connected.Connection.Err(); err != nil {
		return ble.AsError(err).WithHint("If the device is meant to disconnect here, add a reconnect step.")
	}
	return nil
}
