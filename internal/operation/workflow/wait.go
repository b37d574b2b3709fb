package workflow

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

const defaultEvery seconds = 0.5

// WaitResult is the value that ended a wait, or else the last one seen.
type WaitResult struct {
	results.Outcome
	results.Reached
	Characteristic    string        `json:"characteristic"`
	ReadCount         int           `json:"read_count"`
	NotificationCount int           `json:"notification_count"`
	Data              *ble.Bytes    `json:"data"`
	Decoded           *decode.Value `json:"decoded,omitempty"`
}

// waiter is one wait step in progress.
type waiter struct {
	*runner
	step       *Step
	stepCaller hub.Caller
	deadline   seconds
	result     WaitResult
	last       *value
}

func (r *runner) wait(ctx context.Context, caller hub.Caller, step *Step) (results.Result, error) {
	w := &waiter{runner: r, step: step, stepCaller: caller, deadline: step.Deadline.or(r.timeout)}
	w.result = WaitResult{Reached: r.connected.Reached, Characteristic: string(step.Characteristic)}
	err := w.await(ctx)
	if w.last != nil {
		w.result.Data, w.result.Decoded = &w.last.Bytes, w.last.decoded
	}
	switch {
	case err != nil:
		return &w.result, err
	case !w.met():
		return &w.result, missedUntil(step.Until, w.deadline, w.last)
	default:
		return &w.result, asError(step.Expect.all().firstMismatch(w.last))
	}
}

func (w *waiter) met() bool { return w.last != nil && w.step.Until.all().firstMismatch(w.last) == nil }

// await waits until a value meets `until:`, or the deadline passes. It reads first, because a device does not notify a
// state that it has already reached. Then it subscribes or, if the characteristic does not notify, polls.
func (w *waiter) await(ctx context.Context) error {
	giveUpAt := time.Now().Add(w.deadline.duration())
	readErr := w.readOnce(ctx)
	if w.met() {
		return nil
	}
	seen := newTally(&Expect{})
	caller := withTally(w.stepCaller, seen, w.step.Until)
	listened, err := listen.Subscribe.Run(ctx, w.hub, caller, listen.SubscribeRequest{
		Target:         w.target(),
		Characteristic: w.result.Characteristic,
		Window:         listen.Window{Duration: float64(w.deadline)},
	})
	w.result.NotificationCount = seen.count
	if seen.last != nil {
		w.last = seen.last
	}
	if err == nil {
		w.result.Reached = listened.Reached
	}
	switch {
	case doesNotNotify(err) && readErr != nil:
		return readErr
	case doesNotNotify(err):
		return w.poll(ctx, giveUpAt)
	case err != nil:
		return err
	case interruption(&listened.Heard) != nil:
		return interruption(&listened.Heard)
	case seen.count == 0 && readErr == nil:
		return w.readOnce(ctx) // it may have changed between the first read and the subscription
	default:
		return nil
	}
}

// doesNotNotify reports whether err is the hub's refusal to subscribe to a characteristic that cannot notify. That
// error is recognised by its "properties" detail.
func doesNotNotify(err error) bool {
	return err != nil && ble.AsError(err).Reason == ble.ConfigError && ble.AsError(err).Details["properties"] != nil
}

// poll reads repeatedly, and for the last time at the deadline. It does not poll a replay, whose recorded value never
// changes.
func (w *waiter) poll(ctx context.Context, giveUpAt time.Time) error {
	every := w.step.Every.or(defaultEvery)
	for !w.met() && time.Now().Before(giveUpAt) && w.connected.Replay == nil {
		if err := pause(ctx, min(every.duration(), time.Until(giveUpAt))); err != nil {
			return err
		}
		if err := w.readOnce(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *waiter) readOnce(ctx context.Context) error {
	req := diagnose.ReadRequest{Target: w.target(), Characteristic: w.result.Characteristic}
	result, err := diagnose.Read.Run(ctx, w.hub, w.stepCaller, req)
	if err == nil {
		w.result.ReadCount++
		w.last = newValue(result.Data, result.Decoded)
	}
	return err
}
