package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// replaySessionID is the session id that every replayed run reports. It is the one that BLEA uses.
const replaySessionID = "replay-session-1"

var errOutOfTime = fmt.Errorf("the run reached its limit of %.0f seconds", hub.MaxAgentSeconds)

// Options are the choices of whoever runs a workflow. Device replaces the workflow's device, but not the one that its
// policy confirms.
type Options struct {
	AllowWrite bool   `json:"allow_write,omitempty" jsonschema:"Let steps write, if its policy does too; it grants nothing. Default false."`
	Device     string `json:"device,omitempty" jsonschema:"An identifier or whole name. Default: the workflow's own."`
	Reason     string `json:"reason,omitempty" jsonschema:"Why it writes, for the owner. Default: the step's name."`

	// The callbacks may be nil.
	OnConnect func(results.Device)     `json:"-"`
	OnResult  func(*report.StepResult) `json:"-"`
}

// runner is one run in progress.
type runner struct {
	*spec.Workflow
	hub     *hub.Hub
	caller  hub.Caller
	options Options
	timeout spec.Seconds
	// connected is the latest connection. Every step must use it.
	connected *diagnose.ConnectResult
	passed    map[spec.Label]bool
}

// run connects to the device, and runs the steps as caller. It returns an error only if it cannot connect. The failure
// of a step is reported in the result, whose size is kept within caller.ResultBytes.
func run(
	ctx context.Context,
	h *hub.Hub,
	caller hub.Caller,
	w *spec.Workflow,
	options Options,
) (*report.Result, error) {
	if !caller.Owner {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, hub.MaxAgentSeconds*time.Second, errOutOfTime)
		defer cancel()
	}
	started := time.Now()
	r := &runner{
		Workflow: w,
		hub:      h,
		caller:   caller,
		options:  options,
		timeout:  w.Timeout.Or(hub.DefaultTimeout),
		passed:   map[spec.Label]bool{},
	}
	if err := r.connect(ctx, caller); err != nil {
		return nil, err
	}
	if options.OnConnect != nil {
		options.OnConnect(r.connected.Device)
	}
	result := &report.Result{
		Name:    string(w.Name),
		Device:  r.connected.Device,
		Summary: report.Summary{SkippedCount: len(w.Steps)},
	}
	listBytes := notificationBudget(w.Steps, caller.ResultBytes)
	for i := range w.Steps {
		step := &w.Steps[i]
		outcome := r.runStep(ctx, step, listBytes)
		r.passed[step.ID] = outcome.OK
		result.Add(outcome, step.Writes())
		if options.OnResult != nil {
			options.OnResult(outcome)
		}
		if !outcome.OK && (!step.ContinueOnFailure || ctx.Err() != nil) {
			break
		}
	}
	result.OK = result.FailedStep == nil
	result.Operation = "workflow"
	result.DurationMS = r.since(started)
	result.Replay = r.connected.Replay
	result.Fit(caller.ResultBytes)
	return result, nil
}

func (r *runner) target() hub.Target {
	return hub.Target{Device: cmp.Or(r.options.Device, string(r.Device)), Timeout: float64(r.timeout)}
}

// connect replaces the run's connection. If it fails, the old connection is kept.
func (r *runner) connect(ctx context.Context, caller hub.Caller) error {
	// Nothing listens here, but the hub reports the session id only to a caller that sets this.
	caller.KeepListening = true
	connected, err := diagnose.Connect.Run(ctx, r.hub, caller, r.target())
	if err != nil {
		return err
	}
	r.connected = connected
	if connected.Replay != nil {
		connected.SessionID = replaySessionID
	}
	return nil
}

// instant reports whether the run is a replay that never waits. The output of such a run must be the same each time.
func (r *runner) instant() bool { return r.connected.Replay != nil && r.connected.Replay.Speed == 0 }

// since returns the milliseconds that have passed, or 0 in an instant replay.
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

func (r *runner) runStep(ctx context.Context, step *spec.Step, listBytes int) *report.StepResult {
	started := time.Now()
	result := &report.StepResult{
		ID:        string(step.ID),
		Action:    string(step.Action),
		Line:      int(step.Line),
		OK:        true,
		Operation: "session_" + string(step.Action),
	}
	err := ctx.Err()
	result.Missing = r.unmet(step)
	if result.Missing != nil {
		err = ble.Errorf(ble.GuardDenied, "a required step did not pass: %s", ble.Quote(result.Missing[0])).
			WithHint("Mend that step first; this one was not run.")
	} else if err == nil {
		result.Detail, err = r.act(ctx, r.callerFor(step, listBytes), step)
	}
	if result.Detail != nil {
		result.Detail.Head().Replay = nil // it is reported once, in the run's result
	}
	if err != nil {
		result.Fail(explainTimeLimit(ctx, err))
	}
	result.SessionID = r.connected.SessionID
	result.DurationMS = r.since(started)
	return result
}

// unmet lists the steps that step requires and that did not pass, each once.
func (r *runner) unmet(step *spec.Step) (ids []string) {
	listed := map[spec.Label]bool{}
	for _, id := range step.Requires {
		if !r.passed[id] && !listed[id] {
			listed[id] = true
			ids = append(ids, string(id))
		}
	}
	return ids
}

// callerFor returns the caller for one step. It may use only the run's connection, and its subscription ends when the
// step does.
func (r *runner) callerFor(step *spec.Step, listBytes int) hub.Caller {
	caller := r.caller
	caller.Connection = r.connected.Connection
	caller.KeepListening = false
	caller.ResultBytes = listBytes
	if step.Action == spec.Inspect {
		// After a device's services change, the hub accepts characteristics' names again only once it has listed all of
		// them. So this step gets the whole size limit.
		caller.ResultBytes = r.caller.ResultBytes
	}
	if announce := r.caller.OnStep; announce != nil {
		id := ble.CleanText(string(step.ID))
		announce(id)
		caller.OnStep = func(doing string) { announce(id + ": " + doing) }
	}
	return caller
}

// explainTimeLimit rewords a timeout that was caused by the limit on an agent's run, so that the device is not blamed
// for it.
func explainTimeLimit(ctx context.Context, err error) error {
	failure := ble.AsError(err)
	if failure.Reason != ble.Timeout || !errors.Is(context.Cause(ctx), errOutOfTime) {
		return err
	}
	if failure.TellsOfWrite() {
		failure.Message += "; " + errOutOfTime.Error()
		return failure
	}
	return ble.Errorf(ble.Timeout, "%w", errOutOfTime).
		WithHint("Split the workflow, or ask the owner to run it with `gattkeeper run`.")
}

// notificationBudget returns how many bytes of notifications each listening step may keep. The steps share half of the
// result's size, which also bounds the memory that a run uses.
func notificationBudget(steps []spec.Step, resultBytes int) int {
	listening := 0
	for i := range steps {
		if steps[i].Action == spec.Subscribe || steps[i].Action == spec.Exchange {
			listening++
		}
	}
	return resultBytes / 2 / max(listening, 1)
}
