package workflow

import (
	"context"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// command sends one of a profile's commands. That is over at once, or ends by itself, so a run leaves nothing running.
func (r *runner) command(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	confirmation, id := r.confirmation(step), r.connected.Device.Identifier
	// The operation takes no confirmation, but a workflow changes a device only if its policy says so.
	if !confirmation.AllowWrite || !target.Parse(confirmation.ConfirmDevice).MatchesID(id) {
		refusal := ble.Errorf(ble.GuardDenied, "a command changes the device, and was not allowed for this one")
		return nil, r.explainGuard(refusal.With("expected_device", id))
	}
	// A server would connect again, and so hide that the link was lost.
	if err := r.checkConnected(); err != nil {
		return nil, err
	}
	req := control.CommandRequest{
		Command:    string(step.Command),
		Arguments:  map[string]any{},
		Controlled: control.Controlled{Device: "id:" + id, Timeout: float64(r.timeout)},
		Reason:     confirmation.Reason,
	}
	for name, value := range step.Arguments {
		req.Arguments[string(name)] = string(value)
	}
	result, err := r.sendCommand(ctx, caller, req)
	if err != nil {
		return nil, err
	}
	return result, checkReply(&step.Expect.ValueChecks, result.Reply).Err()
}

func (r *runner) sendCommand(
	ctx context.Context, caller hub.Caller, req control.CommandRequest,
) (*control.CommandResult, error) {
	if r.options.Server != nil {
		return r.options.Server.RunCommand(caller, req)
	}
	return control.RunCommand.Run(ctx, r.hub, caller, req)
}

// checkReply checks the answer to a command. One that the profile does not know passes only if the step has checks for it.
func checkReply(checks *spec.ValueChecks, reply *guarded.Reply) *judge.Mismatch {
	unchecked := judge.NoValue(checks, "no reply, since the profile waits for none to this command")
	switch {
	case reply == nil:
		return unchecked
	case !reply.Accepted && unchecked == nil:
		return &judge.Mismatch{
			Check:    "reply",
			Expected: "an answer that means success",
			Actual:   fmt.Sprintf("%x, which means neither success nor refusal", []byte(reply.Hex)),
		}
	default:
		return judge.OneValue(checks, judge.NewValue(ble.NewBytes(reply.Hex), reply.Decoded))
	}
}
