package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// This file has the steps that wait on the link: `sleep`, and those that say whether it must be lost.

type lingerRequest struct {
	hub.Target
	length time.Duration
	// untilLost ends the wait early if the link ends.
	untilLost bool
}

// linger waits, and meanwhile keeps the caller's connection from being closed as idle.
var linger = hub.Define("sleep", func(ctx context.Context, c *hub.Call, req lingerRequest) (*results.Outcome, error) {
	c.LogNothingForOwner()
	if _, err := c.Open(ctx, req.Target); err != nil && !errors.Is(err, ble.ErrLinkEnded) {
		return nil, err
	}
	var lost <-chan struct{}
	if req.untilLost {
		lost = c.Caller.Connection.Done()
	}
	select {
	case <-time.After(req.length):
	case <-lost:
	case <-ctx.Done():
	}
	return &results.Outcome{}, ctx.Err()
})

func (r *runner) sleep(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	link, length := r.connected.Connection, step.Duration.Duration()
	namesDisconnect, wasUp := step.Expect.Disconnect != nil, link.Err() == nil
	if r.connected.Replay == nil {
		req := lingerRequest{Target: r.target(), length: length, untilLost: namesDisconnect || wasUp}
		if _, err := linger.Run(ctx, r.hub, caller, req); err != nil {
			return nil, err
		}
	} else if lost := link.Elapse(ctx, length); lost == nil && namesDisconnect {
		return nil, ble.Errorf(ble.ReplayMiss, "disconnect cannot be judged: the capture has no loss in this time").
			WithHint("Run it on the device, or expect it on a subscribe step.")
	}
	if lost := link.Err(); lost != nil && wasUp && !namesDisconnect {
		return nil, ble.AsError(lost).
			WithHint("If the device is meant to drop the link, add `expect: {disconnect: true}`.")
	}
	return nil, ctx.Err()
}

// actUntilLost performs a step that expects the device to drop the link, and waits for that.
func (r *runner) actUntilLost(
	ctx context.Context,
	caller hub.Caller,
	step *spec.Step,
	result *report.StepResult,
) (err error) {
	link := r.connected.Connection
	if err := link.Err(); err != nil {
		return ble.AsError(err).WithHint("It had ended before this step. " +
			"Expect the disconnect on the step that causes it, or add a reconnect step.")
	}
	started := time.Now()
	result.Detail, err = r.act(ctx, caller, step)
	if exchanged, ok := result.Detail.(*listen.ExchangeResult); ok {
		result.Unacknowledged = exchanged.Unacknowledged
	}
	if err != nil {
		// Without a result, no other check could be made.
		if ctx.Err() != nil || !isUnacknowledged(err) || !step.ChecksOnly("disconnect") {
			return err
		}
		result.Unacknowledged = true
	}
	within := step.Deadline.Or(r.timeout)
	left := within.Duration()
	if step.Listens() || step.Action == spec.Sleep {
		within = step.Duration.Or(defaultDuration)
		left = within.Duration() - time.Since(started)
	}
	if link.Err() == nil && left > 0 && r.connected.Replay == nil {
		if _, err := linger.Run(ctx, r.hub, caller, lingerRequest{r.target(), left, true}); err != nil {
			return afterStep(step, err)
		}
	}
	switch lost := link.Err(); {
	case lost == nil && err != nil:
		return err
	case lost == nil:
		expected := fmt.Sprintf("a disconnect within %v", within.Duration())
		return &judge.Mismatch{Check: "disconnect", Expected: expected, Actual: "a link that stayed up"}
	case ble.EndedHere(lost):
		return cmp.Or(err, afterStep(step, lost))
	default:
		result.Disconnected = lost.Error()
		return nil
	}
}

// isUnacknowledged reports whether err is that of a write which was sent, and to which the device gave no answer.
func isUnacknowledged(err error) bool {
	failure := ble.AsError(err)
	return failure.Details["outcome"] != nil && slices.Contains(whileRestarting, failure.Reason)
}

// afterStep rewords a failure that came after a step's request, so that it tells of any write.
func afterStep(step *spec.Step, err error) error {
	if step.Writes() {
		return diagnose.AfterWrite(err)
	}
	return err
}

// checkStillUp fails a step that expects no disconnect, if there has been one.
func (r *runner) checkStillUp(step *spec.Step) error {
	if lost := r.connected.Connection.Err(); lost != nil && step.Expect.Disconnect != nil {
		return &judge.Mismatch{Check: "disconnect", Expected: "a link that stays up", Actual: lost.Error()}
	}
	return nil
}
