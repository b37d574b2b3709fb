package workflow

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// firmware updates the device, which restarts it, and ties the run to the connection that follows.
func (r *runner) firmware(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	// An update would connect again, and so hide that the link was lost.
	if err := r.checkConnected(); err != nil {
		return nil, err
	}
	result, err := r.updateFirmware(ctx, caller, firmware.UpdateRequest{
		Request: firmware.Request{
			Target:         hub.Target{Device: "id:" + r.connected.Device.Identifier, Timeout: float64(r.timeout)},
			Confirmation:   r.confirmation(step),
			RestartTimeout: float64(step.Deadline.Or(firmware.DefaultRestartTimeout)),
		},
		Source:    step.Source,
		NoConfirm: step.NoConfirm,
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	if _, err := r.reconnect(ctx, caller, step); err != nil {
		failure := ble.AsError(err)
		failure.Message = "the update has finished, and then " + failure.Message
		return result, failure
	}
	return result, nil
}

func (r *runner) updateFirmware(
	ctx context.Context, caller hub.Caller, req firmware.UpdateRequest,
) (*firmware.Result, error) {
	if r.options.Server != nil {
		return r.options.Server.UpdateFirmware(caller, req)
	}
	return firmware.Update.Run(ctx, r.hub, caller, req)
}
