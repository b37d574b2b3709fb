package workflow

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

const (
	defaultDuration spec.Seconds = 5
	reconnectPause               = 250 * time.Millisecond
)

// act performs a step, and checks its expectations. If they are not met, it returns both the result and an error.
func (r *runner) act(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	return map[spec.Action]func(context.Context, hub.Caller, *spec.Step) (results.Result, error){
		spec.Inspect:   r.inspect,
		spec.Read:      r.read,
		spec.Subscribe: r.subscribe,
		spec.Write:     r.write,
		spec.Exchange:  r.exchange,
		spec.Wait:      r.wait,
		spec.Reconnect: r.reconnect,
	}[step.Action](ctx, caller, step)
}

// asError converts m to an error. It exists because a nil *judge.Mismatch, returned directly, would be a non-nil error.
func asError(m *judge.Mismatch) error {
	if m == nil {
		return nil
	}
	return m
}

func (r *runner) inspect(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	result, err := diagnose.Inspect.Run(ctx, r.hub, caller, diagnose.InspectRequest{Target: r.target()})
	if err != nil {
		return nil, err
	}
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
	req := diagnose.ReadRequest{Target: r.target(), Characteristic: string(step.Characteristic)}
	result, err := diagnose.Read.Run(ctx, r.hub, caller, req)
	if err != nil {
		return nil, err
	}
	return result, asError(judge.OneValue(&step.Expect.ValueChecks, judge.NewValue(result.Data, result.Decoded)))
}

func (r *runner) subscribe(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	duration := step.Duration.Or(defaultDuration)
	seen := judge.NewTally(&step.Expect)
	result, err := listen.Subscribe.Run(ctx, r.hub, withTally(caller, seen, step.Until), listen.SubscribeRequest{
		Target:         r.target(),
		Characteristic: string(step.Characteristic),
		Window:         listen.Window{Duration: float64(duration)},
	})
	if err != nil {
		return nil, err
	}
	replacePageAdvice(&result.Page)
	return result, cmp.Or(checkEnding(step, &result.Heard, seen), asError(seen.FirstMismatch(&result.Heard)))
}

func (r *runner) write(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	result, err := diagnose.Write.Run(ctx, r.hub, caller, diagnose.WriteRequest{
		Target: r.target(), Characteristic: string(step.Characteristic), Payload: r.payload(step),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	return result, checkReadBack(step.Expect.ValueChecks, result.Sent)
}

func (r *runner) exchange(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	seen := judge.NewTally(&step.Expect)
	result, err := listen.Exchange.Run(ctx, r.hub, withTally(caller, seen, step.Until), listen.ExchangeRequest{
		Target:               r.target(),
		WriteCharacteristic:  string(step.WriteCharacteristic),
		NotifyCharacteristic: string(step.NotifyCharacteristic),
		Duration:             float64(step.Duration.Or(defaultDuration)),
		Payload:              r.payload(step),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	replacePageAdvice(&result.Page)
	ofBytes := step.Expect.ValueChecks
	ofBytes.Decoded = nil // on an exchange, that is about the notifications
	return result, cmp.Or(
		checkEnding(step, &result.Heard, seen),
		checkReadBack(ofBytes, result.Sent),
		asError(seen.FirstMismatch(&result.Heard)),
	)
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
	// These errors are expected while a device restarts: it is not found, refuses the connection, or drops it at once.
	temporary := []ble.Reason{ble.DeviceUnavailable, ble.Timeout, ble.ProtocolError}
	absent := ble.Errorf(ble.DeviceUnavailable, "the device did not come back within %v", deadline.Duration()).Retry().
		WithHint("Check that it restarts and advertises, or raise the step's deadline.")
	for trying.Err() == nil {
		err := r.connect(trying, caller)
		if err == nil {
			return new(*r.connected), nil
		}
		if !slices.Contains(temporary, ble.AsError(err).Reason) {
			return nil, err
		}
		if trying.Err() == nil {
			absent = absent.With("last_error", err.Error())
		}
		_ = pause(trying, reconnectPause) // the loop's condition checks for the same error
	}
	return nil, cmp.Or(ctx.Err(), error(absent))
}

// withTally returns a caller that adds every notification to seen. If until is given, the caller also stops listening
// at the first notification that meets it.
func withTally(caller hub.Caller, seen *judge.Tally, until *spec.ValueChecks) hub.Caller {
	caller.OnNotification = seen.Add
	if until != nil {
		caller.StopWhen = func(n results.Notification) bool {
			return judge.OneValue(until, judge.NewValue(n.Data, n.Decoded)) == nil
		}
	}
	return caller
}

// replacePageAdvice replaces the hub's advice on how to get more notifications, which suits a command but not a
// workflow.
func replacePageAdvice(page *results.Page) {
	if page.HasMore {
		page.Next = "The expectations saw them all. To keep them all, capture the device."
	}
}

// interruption returns an error if listening ended because the device disconnected or the subscription was lost,
// and otherwise nil. The hub counts such an ending as a success, but it fails a step.
func interruption(heard *listen.Heard) *ble.Error {
	var reason ble.Reason
	switch heard.EndedBy {
	case stream.EndedByDisconnect:
		reason = ble.DeviceUnavailable
	case stream.EndedByLoss:
		reason = ble.ProtocolError
	default:
		return nil
	}
	received := judge.Plural(heard.NotificationCount, "notification")
	return ble.Errorf(reason, "listening was cut short after %s: %s", received, heard.EndReason).
		WithHint("If the device is meant to do that, end the step sooner with `until:`, " +
			"and follow it with a reconnect step.")
}

// checkEnding fails a step whose listening was interrupted, or ended before `until:` was met.
func checkEnding(step *spec.Step, heard *listen.Heard, seen *judge.Tally) error {
	switch cut := interruption(heard); {
	case cut != nil && step.Writes():
		return cut.With("written", true)
	case cut != nil:
		return cut
	case step.Until != nil && heard.Matched == nil:
		return judge.MissedUntil(step.Until, step.Duration.Or(defaultDuration), seen.Last)
	default:
		return checkKnown(heard, seen)
	}
}

// checkReadBack checks the value that was read back after a write. If none was, there is nothing to check, because Load
// refuses such checks on a step without read_back.
func checkReadBack(checks spec.ValueChecks, sent results.Sent) error {
	if sent.ReadBack == nil {
		return nil
	}
	return asError(judge.OneValue(&checks, judge.NewValue(*sent.ReadBack, sent.ReadBackDecoded)))
}

func (r *runner) payload(step *spec.Step) diagnose.Payload {
	payload := diagnose.Payload{
		Response: step.Response == nil || *step.Response,
		ReadBack: step.ReadBack,
		Confirmation: access.Confirmation{
			AllowWrite:    r.options.AllowWrite && r.Policy.AllowWrite,
			ConfirmDevice: r.Policy.ConfirmDevice,
			Reason:        cmp.Or(r.options.Reason, fmt.Sprintf("workflow %s, step %s", r.Name, step.ID)),
		},
	}
	if value := step.Value.Bytes(); len(value) > 0 {
		payload.HexValue = new(hex.EncodeToString(value))
	} else {
		payload.TextValue = new("")
	}
	return payload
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
