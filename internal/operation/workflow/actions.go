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
)

const (
	defaultDuration seconds = 5
	reconnectPause          = 250 * time.Millisecond
)

// act does a step, and judges it. A result that did not meet its expectations comes with the error.
func (r *runner) act(ctx context.Context, caller hub.Caller, step *Step) (hub.Result, error) {
	return map[action]func(context.Context, hub.Caller, *Step) (hub.Result, error){
		inspect: r.inspect, read: r.read, subscribe: r.subscribe, write: r.write, exchange: r.exchange, wait: r.wait, reconnect: r.reconnect,
	}[step.Action](ctx, caller, step)
}

// verdict keeps a nil *mismatch from becoming an error.
func verdict(m *mismatch) error {
	if m == nil {
		return nil
	}
	return m
}

func (r *runner) inspect(ctx context.Context, caller hub.Caller, step *Step) (hub.Result, error) {
	result, err := r.hub.Inspect(ctx, caller, hub.InspectRequest{Target: r.target()})
	if err != nil {
		return nil, err
	}
	if least, actual := step.Expect.ServiceCountAtLeast, result.ProfileSummary.ServiceCount; least != nil && actual < int(*least) {
		return result, &mismatch{"service_count_at_least", "at least " + plural(*least, "service"), plural(actual, "service")}
	}
	return result, nil
}

func (r *runner) read(ctx context.Context, caller hub.Caller, step *Step) (hub.Result, error) {
	result, err := r.hub.Read(ctx, caller, hub.ReadRequest{Target: r.target(), Characteristic: string(step.Characteristic)})
	if err != nil {
		return nil, err
	}
	return result, verdict(step.Expect.all().firstMismatch(newValue(result.Data, result.Decoded)))
}

func (r *runner) subscribe(ctx context.Context, caller hub.Caller, step *Step) (hub.Result, error) {
	duration, seen := step.Duration.or(defaultDuration), newTally(&step.Expect)
	result, err := r.hub.Subscribe(ctx, listener(caller, seen, step.Until), hub.SubscribeRequest{
		Target: r.target(), Characteristic: string(step.Characteristic), Window: hub.Window{Duration: float64(duration)},
	})
	if err != nil {
		return nil, err
	}
	explainPage(&result.Page)
	return result, cmp.Or(judgeEnding(step, &result.Heard, seen), verdict(seen.firstMismatch(&result.Heard)))
}

func (r *runner) write(ctx context.Context, caller hub.Caller, step *Step) (hub.Result, error) {
	result, err := r.hub.Write(ctx, caller, hub.WriteRequest{Target: r.target(), Characteristic: string(step.Characteristic), Payload: r.payload(step)})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	return result, judgeReadBack(*step.Expect.all(), result.Sent)
}

func (r *runner) exchange(ctx context.Context, caller hub.Caller, step *Step) (hub.Result, error) {
	seen := newTally(&step.Expect)
	result, err := r.hub.Exchange(ctx, listener(caller, seen, step.Until), hub.ExchangeRequest{
		Target: r.target(), WriteCharacteristic: string(step.WriteCharacteristic), NotifyCharacteristic: string(step.NotifyCharacteristic),
		Duration: float64(step.Duration.or(defaultDuration)), Payload: r.payload(step),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	explainPage(&result.Page)
	return result, cmp.Or(judgeEnding(step, &result.Heard, seen), judgeReadBack(step.Expect.onBytes(), result.Sent), verdict(seen.firstMismatch(&result.Heard)))
}

func (r *runner) reconnect(ctx context.Context, caller hub.Caller, step *Step) (hub.Result, error) {
	if !r.instant() {
		if err := pause(ctx, step.After.duration()); err != nil {
			return nil, err
		}
	}
	deadline := step.Deadline.or(r.timeout)
	trying, cancel := context.WithTimeout(ctx, deadline.duration())
	defer cancel()
	// A device that is restarting is not found, refuses, or drops the link as it is made.
	passing := []ble.Reason{ble.DeviceUnavailable, ble.Timeout, ble.ProtocolError}
	absent := ble.Errorf(ble.DeviceUnavailable, "the device did not come back within %v", deadline.duration()).Retry().
		WithHint("Check that it restarts and advertises, or raise the step's deadline.")
	for trying.Err() == nil {
		err := r.connect(trying, caller)
		if err == nil {
			return new(*r.connected), nil
		}
		if !slices.Contains(passing, ble.AsError(err).Reason) {
			return nil, err
		}
		if trying.Err() == nil {
			absent = absent.With("last_error", err.Error())
		}
		_ = pause(trying, reconnectPause) // the loop's condition has its error
	}
	return nil, cmp.Or(ctx.Err(), error(absent))
}

// listener has every notification tallied, and stops at the first that meets until, if that is given.
func listener(caller hub.Caller, seen *tally, until *ValueChecks) hub.Caller {
	caller.OnNotification = seen.add
	if until != nil {
		checks := until.all()
		caller.StopWhen = func(n hub.Notification) bool { return checks.firstMismatch(newValue(n.Data, n.Decoded)) == nil }
	}
	return caller
}

// explainPage replaces advice that is meant for a command.
func explainPage(page *hub.Page) {
	if page.HasMore {
		page.Next = "The expectations saw them all. To keep them all, capture the device."
	}
}

// cutShort is the error for listening that the device ended, which the hub counts as a success.
func cutShort(heard *hub.Heard) *ble.Error {
	reason, isCut := map[hub.Ending]ble.Reason{hub.EndedByDisconnect: ble.DeviceUnavailable, hub.EndedByLoss: ble.ProtocolError}[heard.EndedBy]
	if !isCut {
		return nil
	}
	return ble.Errorf(reason, "listening was cut short after %s: %s", plural(heard.NotificationCount, "notification"), heard.EndReason).
		WithHint("If the device is meant to do that, end the step sooner with `until:`, and follow it with a reconnect step.")
}

func judgeEnding(step *Step, heard *hub.Heard, seen *tally) error {
	switch cut := cutShort(heard); {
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

// judgeReadBack has no checks for a step that reads nothing back: loading refuses them.
func judgeReadBack(checks checkList, sent hub.Sent) error {
	if sent.ReadBack == nil {
		return nil
	}
	return verdict(checks.firstMismatch(newValue(*sent.ReadBack, sent.ReadBackDecoded)))
}

func (r *runner) payload(step *Step) hub.Payload {
	payload := hub.Payload{Response: step.Response == nil || *step.Response, ReadBack: step.ReadBack, Confirmation: hub.Confirmation{
		AllowWrite: r.options.AllowWrite && r.Policy.AllowWrite, ConfirmDevice: r.Policy.ConfirmDevice,
		Reason: cmp.Or(r.options.Reason, fmt.Sprintf("workflow %s, step %s", r.Name, step.ID)),
	}}
	if value := step.Value.bytes(); len(value) > 0 {
		payload.HexValue = new(hex.EncodeToString(value))
	} else {
		payload.TextValue = new("")
	}
	return payload
}

// explainGuard words the hub's refusal of a confirmation for a workflow, which confirms in its policy.
func (r *runner) explainGuard(err error) error {
	refusal := ble.AsError(err)
	id := refusal.Details["expected_device"]
	switch {
	case id == nil || refusal.Details["lock"] != nil || refusal.Details["required_access"] != nil:
		return err
	case r.options.AllowWrite:
		return refusal.WithHint("If this is the right device, give the workflow `policy: {allow_write: true, confirm_device: %q}`.", id)
	case r.caller.Owner:
		return refusal.WithHint("If the workflow is meant to change the device, add --allow-write.")
	default:
		return refusal.WithHint("If the workflow is meant to change the device, set allow_write to true.")
	}
}
