package workflow

import (
	"cmp"
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

const defaultEvery spec.Seconds = 0.5

// waiter is one wait step in progress.
type waiter struct {
	*listener
	stepCaller hub.Caller
	result     report.WaitResult
}

func (r *runner) wait(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	w := &waiter{listener: r.newListener(step, step.Deadline.Or(r.timeout)), stepCaller: caller}
	w.result = report.WaitResult{Reached: r.connected.Reached, Characteristic: string(step.Characteristic)}
	w.result.ConnectMS, w.result.DiscoveryMS = nil, nil // this step did not connect
	dropped, err := w.await(ctx)
	last := w.until.Last()
	if last != nil {
		w.result.Data, w.result.Decoded = &last.Bytes, last.Decoded
	}
	if err := cmp.Or(err, w.until.Mismatch(w.duration, w.seen.Count, dropped).Err()); err != nil {
		return &w.result, err
	}
	return &w.result, judge.OneValue(&step.Expect.ValueChecks, last).Err()
}

// await waits until a value meets `until:`, or the deadline passes. It reads first, because a device does not notify a
// state that it has already reached. Then it subscribes or, if the characteristic does not notify, polls. dropped counts
// the notifications that were lost.
func (w *waiter) await(ctx context.Context) (dropped int, _ error) {
	giveUpAt := time.Now().Add(w.duration.Duration())
	readErr := w.readOnce(ctx)
	if w.until.Met() {
		return 0, nil
	}
	listened, err := w.subscribe(ctx, w.stepCaller)
	w.result.NotificationCount = w.seen.Count
	switch {
	case doesNotNotify(err) && readErr != nil:
		return 0, readErr
	case doesNotNotify(err):
		return 0, w.poll(ctx, giveUpAt)
	case err != nil:
		return 0, err
	}
	w.result.Reached = listened.Reached
	if cut := interruption(&listened.Heard); cut != nil {
		return 0, cut.WithHint("If the device is meant to disconnect, expect that on the step that causes it, " +
			"and follow that with a reconnect step.")
	}
	if w.seen.Count == 0 && readErr == nil {
		return 0, w.readOnce(ctx) // it may have changed between the first read and the subscription
	}
	return listened.DroppedCount, nil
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
	for !w.until.Met() && time.Now().Before(giveUpAt) && w.connected.Replay == nil {
		if err := pause(ctx, min(every.Duration(), time.Until(giveUpAt))); err != nil {
			return err
		}
		if err := w.readOnce(ctx); err != nil {
			return err
		}
	}
	if w.until.Met() {
		return nil
	}
	return w.connected.Connection.Elapse(ctx, w.duration.Duration())
}

func (w *waiter) readOnce(ctx context.Context) error {
	req := diagnose.ReadRequest{Target: w.target(), Characteristic: w.result.Characteristic}
	result, err := diagnose.Read.Run(ctx, w.hub, w.stepCaller, req)
	if err == nil {
		w.result.ReadCount++
		w.until.Read(judge.NewValue(result.Data, result.Decoded))
	}
	return err
}
