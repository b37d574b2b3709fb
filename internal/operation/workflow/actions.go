package workflow

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// act makes a step's requests, and checks what they return. If a check fails, it returns both the result and an error.
func (r *runner) act(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	return map[spec.Action]func(context.Context, hub.Caller, *spec.Step) (results.Result, error){
		spec.Inspect:   r.inspect,
		spec.Read:      r.read,
		spec.Subscribe: r.subscribe,
		spec.Write:     r.write,
		spec.Exchange:  r.exchange,
		spec.Wait:      r.wait,
		spec.Reconnect: r.reconnect,
		spec.Sleep:     r.sleep,
		spec.Repeat:    r.repeat,
		spec.Pair:      r.pair,
		spec.Command:   r.command,
		spec.Firmware:  r.firmware,
		openRound:      r.openRound,
	}[step.Action](ctx, caller, step)
}

func (r *runner) inspect(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	result, err := diagnose.Inspect.Run(ctx, r.hub, caller, diagnose.InspectRequest{Target: r.target()})
	if err != nil {
		return nil, err
	}
	result.ConnectMS, result.DiscoveryMS = r.connected.ConnectMS, r.connected.DiscoveryMS
	least := step.Expect.ServiceCountAtLeast
	actual := result.ProfileSummary.ServiceCount
	if least != nil && actual < int(*least) {
		expected := "at least " + judge.Plural(*least, "service")
		return result, &judge.Mismatch{
			Check:    "service_count_at_least",
			Expected: expected,
			Actual:   judge.Plural(actual, "service"),
		}
	}
	return result, nil
}

func (r *runner) read(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	req := diagnose.ReadRequest{
		Target: r.target(), Characteristic: string(step.Characteristic), Descriptor: string(step.Descriptor),
	}
	result, err := diagnose.Read.Run(ctx, r.hub, caller, req)
	if err != nil {
		return nil, err
	}
	return result, judge.OneValue(&step.Expect.ValueChecks, judge.NewValue(result.Data, result.Decoded)).Err()
}

func (r *runner) write(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	result, err := diagnose.Write.Run(ctx, r.hub, caller, diagnose.WriteRequest{
		Target:         r.target(),
		Characteristic: string(step.Characteristic),
		Descriptor:     string(step.Descriptor),
		Payload:        r.payload(step),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	return result, checkReadBack(step.Expect.ValueChecks, result.Sent)
}

// checkReadBack checks the value that was read back after a write. If none was, there is nothing to check, because Load
// refuses such checks on a step without read_back.
func checkReadBack(checks spec.ValueChecks, sent results.Sent) error {
	if sent.ReadBack == nil {
		return nil
	}
	return judge.OneValue(&checks, judge.NewValue(*sent.ReadBack, sent.ReadBackDecoded)).Err()
}

func (r *runner) payload(step *spec.Step) diagnose.Payload {
	payload := diagnose.Payload{
		Response:     step.Response == nil || *step.Response,
		ReadBack:     step.ReadBack,
		Confirmation: r.confirmation(step),
	}
	if value := step.Value.Bytes(); len(value) > 0 {
		payload.HexValue = new(hex.EncodeToString(value))
	} else {
		payload.TextValue = new("")
	}
	return payload
}

func (r *runner) confirmation(step *spec.Step) access.Confirmation {
	return access.Confirmation{
		AllowWrite:    r.options.AllowWrite && r.Policy.AllowWrite,
		ConfirmDevice: r.confirmed,
		Reason:        cmp.Or(r.options.Reason, fmt.Sprintf("workflow %s, step %s", r.Name, step.ID)),
	}
}

// explainGuard changes the hint of the hub's error for an unconfirmed write, because a workflow confirms a write in its
// policy. It returns any other error unchanged.
func (r *runner) explainGuard(err error) error {
	refusal := ble.AsError(err)
	id := refusal.Details["expected_device"]
	switch {
	case id == nil || refusal.Details["lock"] != nil || refusal.Details["required_access"] != nil:
		return err
	case r.options.AllowWrite:
		return refusal.WithHint("If this is the right device, "+
			"give the workflow `policy: {allow_write: true, confirm_device: %q}`.", id)
	case r.caller.Owner:
		return refusal.WithHint("If the workflow is meant to change the device, add --allow-write.")
	default:
		return refusal.WithHint("If the workflow is meant to change the device, set allow_write to true.")
	}
}
