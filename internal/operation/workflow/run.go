package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// replaySessionID is BLEA's, and the same in every replay.
const replaySessionID = "replay-session-1"

var errOutOfTime = fmt.Errorf("the run reached its limit of %.0f seconds", hub.MaxAgentSeconds)

// Options are the choices of whoever runs a workflow.
type Options struct {
	// Device, if set, replaces the workflow's. It does not replace the policy's confirmation.
	Device     string
	AllowWrite bool
	// Reason goes to the audit log with each write.
	Reason string

	// The callbacks may be nil.
	OnConnect func(hub.Device)
	OnResult  func(*StepResult)
}

// runner is one run in progress.
type runner struct {
	*Workflow
	hub     *hub.Hub
	caller  hub.Caller
	options Options
	timeout seconds
	// connected is the latest connection, which every step is tied to.
	connected *hub.ConnectResult
	passed    map[label]bool
}

// Run connects, and runs the steps as caller. Only a failure to connect is an error:
// that of a step is in the result, which keeps within caller.ResultBytes.
func (w *Workflow) Run(ctx context.Context, h *hub.Hub, caller hub.Caller, options Options) (*Result, error) {
	if !caller.Owner {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, hub.MaxAgentSeconds*time.Second, errOutOfTime)
		defer cancel()
	}
	started := time.Now()
	r := &runner{Workflow: w, hub: h, caller: caller, options: options, timeout: w.Timeout.or(hub.DefaultTimeout), passed: map[label]bool{}}
	if err := r.connect(ctx, caller); err != nil {
		return nil, err
	}
	if options.OnConnect != nil {
		options.OnConnect(r.connected.Device)
	}
	result := &Result{Name: string(w.Name), Device: r.connected.Device, Summary: Summary{SkippedCount: len(w.Steps)}}
	listBytes := listShare(w.Steps, caller.ResultBytes)
	for i := range w.Steps {
		step := &w.Steps[i]
		outcome := r.runStep(ctx, step, listBytes)
		r.passed[step.ID] = outcome.OK
		result.add(outcome, step.writes())
		if options.OnResult != nil {
			options.OnResult(outcome)
		}
		if !outcome.OK && (!step.ContinueOnFailure || ctx.Err() != nil) {
			break
		}
	}
	result.OK, result.Operation, result.DurationMS, result.Replay = result.FailedStep == nil, "workflow", r.since(started), r.connected.Replay
	result.fit(caller.ResultBytes)
	return result, nil
}

func (r *runner) target() hub.Target {
	return hub.Target{Device: cmp.Or(r.options.Device, string(r.Device)), Timeout: float64(r.timeout)}
}

// connect replaces the run's connection, or leaves the old one if it fails.
func (r *runner) connect(ctx context.Context, caller hub.Caller) error {
	caller.KeepListening = true // nothing listens here, and the hub names its session only to such a caller
	connected, err := r.hub.Connect(ctx, caller, r.target())
	if err != nil {
		return err
	}
	if r.connected = connected; connected.Replay != nil {
		connected.SessionID = replaySessionID
	}
	return nil
}

// instant reports a replay that never waits, whose output must be the same each time.
func (r *runner) instant() bool { return r.connected.Replay != nil && r.connected.Replay.Speed == 0 }

func (r *runner) since(start time.Time) int64 {
	if r.instant() {
		return 0
	}
	return time.Since(start).Milliseconds()
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (r *runner) runStep(ctx context.Context, step *Step, listBytes int) *StepResult {
	started := time.Now()
	result := &StepResult{ID: string(step.ID), Action: string(step.Action), Line: int(step.Line), OK: true, Operation: "session_" + string(step.Action)}
	err := ctx.Err()
	if result.Missing = r.unmet(step); result.Missing != nil {
		err = ble.Errorf(ble.GuardDenied, "a required step did not pass: %s", ble.Quote(result.Missing[0])).WithHint("Mend that step first; this one was not run.")
	} else if err == nil {
		result.Detail, err = r.act(ctx, r.callerFor(step, listBytes), step)
	}
	if result.Detail != nil {
		result.Detail.Head().Replay = nil // the run's result has it, once
	}
	if err != nil {
		result.fail(explainTimeLimit(ctx, err))
	}
	result.SessionID, result.DurationMS = r.connected.SessionID, r.since(started)
	return result
}

func (r *runner) unmet(step *Step) (ids []string) {
	listed := map[label]bool{}
	for _, id := range step.Requires {
		if !r.passed[id] && !listed[id] {
			listed[id], ids = true, append(ids, string(id))
		}
	}
	return ids
}

// callerFor ties a step to the run's connection, and ends its subscription with it.
func (r *runner) callerFor(step *Step, listBytes int) hub.Caller {
	caller := r.caller
	caller.Connection, caller.KeepListening, caller.ResultBytes = r.connected.Connection, false, listBytes
	if step.Action == inspect {
		// The hub accepts names from a changed table only once it has listed the whole.
		caller.ResultBytes = r.caller.ResultBytes
	}
	if announce := r.caller.OnStep; announce != nil {
		id := ble.CleanText(string(step.ID))
		announce(id)
		caller.OnStep = func(doing string) { announce(id + ": " + doing) }
	}
	return caller
}

// explainTimeLimit keeps the end of an agent's time from being blamed on the device.
func explainTimeLimit(ctx context.Context, err error) error {
	failure := ble.AsError(err)
	if failure.Reason != ble.Timeout || !errors.Is(context.Cause(ctx), errOutOfTime) {
		return err
	}
	if failure.Details["outcome"] != nil || failure.Details["written"] != nil { // what it says of the write must stay
		failure.Message += "; " + errOutOfTime.Error()
		return failure
	}
	return ble.Errorf(ble.Timeout, "%w", errOutOfTime).WithHint("Split the workflow, or ask the owner to run it with `gattkeeper run`.")
}
