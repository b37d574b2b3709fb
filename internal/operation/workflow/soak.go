package workflow

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// openRound is the action of connectStep. No file can name it.
const openRound spec.Action = "connect"

// connectStep begins each round of a soak, so that connecting has its failures and percentiles like any step.
var connectStep = []spec.Step{{ID: "(connect)", Action: openRound}}

// round is the state of one round of a soak.
type round struct {
	number    int
	hasFailed bool
	// refusal is the error of a guard, which later rounds would meet too. interruption is the error of the step that was
	// cut short when the run was cancelled. Either ends the soak.
	refusal, interruption *ble.Error
}

// soak runs the workflow again and again, each round on a new connection. The first has been made already.
func (r *runner) soak(ctx context.Context, started time.Time) {
	soak := &report.Soak{}
	r.result.Soak = soak
	for number := 1; ; number++ {
		r.round = round{number: number}
		if r.options.OnRound != nil {
			r.options.OnRound(number)
		}
		_, isConnected := r.runSteps(ctx, connectStep)
		if isConnected {
			r.runSteps(ctx, r.Steps)
		}
		if r.round.hasFailed || r.round.interruption == nil {
			soak.AddRound(r.round.hasFailed)
		}
		switch {
		case r.round.interruption != nil:
			r.result.Interrupt(r.round.interruption)
			return
		case r.round.refusal != nil:
			soak.EndReason = r.round.refusal.Message
			return
		case number == r.options.Repeat, r.options.For > 0 && time.Since(started) >= r.options.For:
			return
		case isConnected:
			// If this fails, so does the next round's connection, which reports it.
			_, _ = disconnect.Run(ctx, r.hub, r.callerFor(&connectStep[0]), r.target())
		default:
			_ = pause(ctx, reconnectPause) // the next round checks for the same error
		}
	}
}

func (r *runner) openRound(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	if r.round.number == 1 {
		return new(*r.connected), nil
	}
	return r.reconnect(ctx, caller, step)
}

// countsAgainstRound notes the failure of a step in a soak. It reports false for one that says nothing of the device,
// because the run was cancelled or stopped.
func (r *runner) countsAgainstRound(ctx context.Context, failed *report.StepResult) bool {
	failure := failed.Failure()
	isStop := failure.Details["lock"] == "stop" ||
		failure.Reason == ble.Cancelled // a stop of its device cancels a change
	if isStop || ctx.Err() != nil && failed.Reason != ble.AssertionFailed {
		r.round.interruption = cmp.Or(r.round.interruption, failure)
		return false
	}
	r.round.hasFailed = true
	if failed.Reason == ble.GuardDenied && failed.Missing == nil && failed.Action != string(spec.Repeat) {
		r.round.refusal = cmp.Or(r.round.refusal, failure)
	}
	return true
}

// progress is the start of a line of progress, which says how far a soak has got.
func (r *runner) progress() string {
	if r.round.number == 0 {
		return ""
	}
	return fmt.Sprintf("Round %d, %d failed: ", r.round.number, r.result.Soak.FailedRoundCount)
}
