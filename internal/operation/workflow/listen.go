package workflow

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

const defaultDuration spec.Seconds = 5

// listener is the checks of one step that listens.
type listener struct {
	*runner
	step     *spec.Step
	duration spec.Seconds
	until    *judge.Awaited
	seen     *judge.Tally
}

func (r *runner) newListener(step *spec.Step, duration spec.Seconds) *listener {
	until := judge.Await(step.Until)
	return &listener{r, step, duration, until, judge.NewTally(&step.Expect, until)}
}

// attach returns a caller whose notifications are checked, and which stops listening once `until:` is met.
func (l *listener) attach(caller hub.Caller) hub.Caller {
	caller.OnNotification = l.seen.Add
	caller.StopWhen = l.seen.EndsListening
	return caller
}

func (l *listener) subscribe(ctx context.Context, caller hub.Caller) (*listen.SubscribeResult, error) {
	return listen.Subscribe.Run(ctx, l.hub, l.attach(caller), listen.SubscribeRequest{
		Target:         l.target(),
		Characteristic: string(l.step.Characteristic),
		Window:         listen.Window{Duration: float64(l.duration)},
	})
}

func (r *runner) subscribe(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	l := r.newListener(step, step.Duration.Or(defaultDuration))
	result, err := l.subscribe(ctx, caller)
	if err != nil {
		return nil, err
	}
	replacePageAdvice(&result.Page)
	return result, cmp.Or(l.checkEnding(&result.Heard), l.checkHeard(&result.Heard))
}

func (r *runner) exchange(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	l := r.newListener(step, step.Duration.Or(defaultDuration))
	result, err := listen.Exchange.Run(ctx, r.hub, l.attach(caller), listen.ExchangeRequest{
		Target:               r.target(),
		WriteCharacteristic:  string(step.WriteCharacteristic),
		NotifyCharacteristic: string(step.NotifyCharacteristic),
		Duration:             float64(l.duration),
		Payload:              r.payload(step),
		ExpectsRestart:       step.Expect.ExpectsDisconnect(),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	replacePageAdvice(&result.Page)
	return result, cmp.Or(
		l.checkEnding(&result.Heard),
		// On an exchange, `decoded:` is about the notifications.
		checkReadBack(spec.ValueChecks{ByteChecks: step.Expect.ByteChecks}, result.Sent),
		l.checkHeard(&result.Heard),
	)
}

// checkEnding fails a step whose listening was interrupted, or ended before `until:` was met.
func (l *listener) checkEnding(heard *listen.Heard) error {
	isExpected := heard.EndedBy == stream.EndedByDisconnect && l.step.Expect.ExpectsDisconnect()
	if cut := interruption(heard); cut != nil && !isExpected {
		if l.step.Writes() {
			return cut.With("written", true)
		}
		return cut
	}
	if l.until != nil {
		return l.until.Mismatch(l.duration, l.seen.Count, heard.DroppedCount).Err()
	}
	if heard.EndedBy == stream.EndedByNotRecorded && l.step.Expect.Disconnect != nil {
		return notRecorded("disconnect", heard.EndReason)
	}
	return checkKnown(heard, l.seen)
}

func (l *listener) checkHeard(heard *listen.Heard) error {
	return cmp.Or(l.seen.FirstMismatch(heard), l.seen.CheckPace(heard, l.connected.Replay)).Err()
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
		WithHint("If the device is meant to do that, add `expect: {disconnect: true}`, " +
			"and follow it with a reconnect step.")
}
