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
)

const (
	defaultDuration seconds = 5
	reconnectPause          = 250 * time.Millisecond
)

// act performs a step, and checks its expectations. If they are not met, it returns both the result and an error.
func (r *runner) act(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	return map[action]func(context.Context, hub.Caller, *Step) (results.Result, error){
		inspect:   r.inspect,
		read:      r.read,
		subscribe: r.subscribe,
		write:     r.write,
		exchange:  r.exchange,
		wait:      r.wait,
		reconnect: r.reconnect,
	}[step.Action](ctx, caller, step)
}

// asError converts m to an error. It exists because a nil *mismatch, returned directly, would be a non-nil error.
func asError(m *mismatch) error {
	if m == nil {
		return nil
	}
	return m
}

func (r *runner) inspect(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	result, err := diagnose.Inspect.Run(ctx, r.hub, caller, diagnose.InspectRequest{Target: r.target()})
	if err != nil {
		return nil, err
	}
	least := step.Expect.ServiceCountAtLeast
	actual := result.ProfileSummary.ServiceCount
	if least != nil && actual < int(*least) {
		expected := "at least " + plural(*least, "service")
		return result, &mismatch{"service_count_at_least", expected, plural(actual, "service")}
	}
	return result, nil
}

func (r *runner) read(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	req := diagnose.ReadRequest{Target: r.target(), Characteristic: string(step.Characteristic)}
	result, err := diagnose.Read.Run(ctx, r.hub, caller, req)
	if err != nil {
		return nil, err
	}
	return result, asError(step.Expect.all().firstMismatch(newValue(result.Data, result.Decoded)))
}

func (r *runner) subscribe(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	duration := step.Duration.or(defaultDuration)
	seen := newTally(&step.Expect)
	result, err := listen.Subscribe.Run(ctx, r.hub, withTally(caller, seen, step.Until), listen.SubscribeRequest{
		Target:         r.target(),
		Characteristic: string(step.Characteristic),
		Window:         listen.Window{Duration: float64(duration)},
	})
	if err != nil {
		return nil, err
	}
	replacePageAdvice(&result.Page)
	return result, cmp.Or(checkEnding(step, &result.Heard, seen), asError(seen.firstMismatch(&result.Heard)))
}

func (r *runner) write(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	result, err := diagnose.Write.Run(ctx, r.hub, caller, diagnose.WriteRequest{
		Target: r.target(), Characteristic: string(step.Characteristic), Payload: r.payload(step),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	return result, checkReadBack(*step.Expect.all(), result.Sent)
}

func (r *runner) exchange(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	seen := newTally(&step.Expect)
	result, err := listen.Exchange.Run(ctx, r.hub, withTally(caller, seen, step.Until), listen.ExchangeRequest{
		Target:               r.target(),
		WriteCharacteristic:  string(step.WriteCharacteristic),
		NotifyCharacteristic: string(step.NotifyCharacteristic),
		Duration:             float64(step.Duration.or(defaultDuration)),
		Payload:              r.payload(step),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	replacePageAdvice(&result.Page)
	return result, cmp.Or(
		checkEnding(step, &result.Heard, seen),
		checkReadBack(step.Expect.onBytes(), result.Sent),
		asError(seen.firstMismatch(&result.Heard)),
	)
}

func (r *runner) reconnect(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	if !r.instant() {
		if err := pause(ctx, step.After.duration()); err != nil {
			return nil, err
		}
	}
	deadline := step.Deadline.or(r.timeout)
	trying, cancel := context.WithTimeout(ctx, deadline.duration())
	defer cancel()
	// These errors are expected while a device restarts: it is not found, refuses the connection, or drops it at once.
	temporary := []ble.Reason{ble.DeviceUnavailable, ble.Timeout, ble.ProtocolError}
	absent := ble.Errorf(ble.DeviceUnavailable, "the device did not come back within %v", deadline.duration()).Retry().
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
func withTally(caller hub.Caller, seen *tally, until *ValueChecks) hub.Caller {
	caller.OnNotification = seen.add
	if until != nil {
		checks := until.all()
		caller.StopWhen = func(n results.Notification) bool {
			return checks.firstMismatch(newValue(n.Data, n.Decoded)) == nil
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
	received := plural(heard.NotificationCount, "notification")
	return ble.Errorf(reason, "listening was cut short after %s: %s", received, heard.EndReason).
		WithHint("If the device is meant to do that, end the step sooner with `until:`, " +
			"and follow it with a reconnect step.")
}

// checkEnding fails a step whose listening was interrupted, or ended before `until:` was met.
func checkEnding(step *Step, heard *listen.Heard, seen *tally) error {
	switch cut := interruption(heard); {
	case cut != nil && step.writes():
		return cut.With("written", true)
	case cut != nil:
		return cut
	case step.Until != nil && heard.Matched == nil:
		return missedUntil(step.Until, step.Duration.or(defaultDuration), seen.last)
	default:
		return nil
	}
}

// checkReadBack checks the value that was read back after a write. If none was, there is nothing to check, because Load
// refuses such checks on a step without read_back.
func checkReadBack(checks checkList, sent results.Sent) error {
	if sent.ReadBack == nil {
		return nil
	}
	return asError(checks.firstMismatch(newValue(*sent.ReadBack, sent.ReadBackDecoded)))
}

func (r *runner) payload(step *Step) diagnose.Payload {
	payload := diagnose.Payload{
		Response: step.Response == nil || *step.Response,
		ReadBack: step.ReadBack,
		Confirmation: access.Confirmation{
			AllowWrite:    r.options.AllowWrite && r.Policy.AllowWrite,
			ConfirmDevice: r.Policy.ConfirmDevice,
			Reason:        cmp.Or(r.options.Reason, fmt.Sprintf("workflow %s, step %s", r.Name, step.ID)),
		},
	}
	if value := step.Value.bytes(); len(value) > 0 {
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
