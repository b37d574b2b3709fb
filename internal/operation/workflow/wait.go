package workflow

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

const defaultEvery spec.Seconds = 0.5

// waiter is one wait step in progress.
type waiter struct {
	*runner
	step       *spec.Step
	stepCaller hub.Caller
	deadline   spec.Seconds
	result     report.WaitResult
	last       *judge.Value
}

func (r *runner) wait(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	w := &waiter{runner: r, step: step, stepCaller: caller, deadline: step.Deadline.Or(r.timeout)}
	w.result = report.WaitResult{Reached: r.connected.Reached, Characteristic: string(step.Characteristic)}
	err := w.await(ctx)
	if w.last != nil {
		w.result.Data, w.result.Decoded = &w.last.Bytes, w.last.Decoded
	}
	switch {
	case err != nil:
		return &w.result, err
	case !w.met():
		return &w.result, judge.MissedUntil(step.Until, w.deadline, w.last)
	default:
		return &w.result, asError(judge.OneValue(&step.Expect.ValueChecks, w.last))
	}
}

func (w *waiter) met() bool { return w.last != nil && judge.OneValue(w.step.Until, w.last) == nil }

// await waits until a value meets `until:`, or the deadline passes. It reads first, because a device does not notify a
// state that it has already reached. Then it subscribes or, if the characteristic does not notify, polls.
func (w *waiter) await(ctx context.Context) error {
	giveUpAt := time.Now().Add(w.deadline.Duration())
	readErr := w.readOnce(ctx)
	if w.met() {
		return nil
	}
	seen := judge.NewTally(&spec.Expect{})
	caller := withTally(w.stepCaller, seen, w.step.Until)
	listened, err := listen.Subscribe.Run(ctx, w.hub, caller, listen.SubscribeRequest{
		Target:         w.target(),
		Characteristic: w.result.Characteristic,
		Window:         listen.Window{Duration: float64(w.deadline)},
	})
	w.result.NotificationCount = seen.Count
	if seen.Last != nil {
		w.last = seen.Last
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
	case seen.Count == 0 && readErr == nil:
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
	every := w.step.Every.Or(defaultEvery)
	for !w.met() && time.Now().Before(giveUpAt) && w.connected.Replay == nil {
		if err := pause(ctx, min(every.Duration(), time.Until(giveUpAt))); err != nil {
			return err
		}
		if err := w.readOnce(ctx); err != nil {
			return err
		}
	}
	if w.met() {
		return nil
	}
	return w.connected.Connection.Elapse(ctx, w.deadline.Duration())
}

func (w *waiter) readOnce(ctx context.Context) error {
	req := diagnose.ReadRequest{Target: w.target(), Characteristic: w.result.Characteristic}
	result, err := diagnose.Read.Run(ctx, w.hub, w.stepCaller, req)
	if err == nil {
		w.result.ReadCount++
		w.last = judge.NewValue(result.Data, result.Decoded)
	}
	return err
}
