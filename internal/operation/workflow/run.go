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
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// runner is one run in progress.
type runner struct {
	*spec.Workflow
	hub     *hub.Hub
	caller  hub.Caller
	options Options
	timeout spec.Seconds
	// listBytes is how many bytes of notifications each listening step may keep.
	listBytes int
	// tick is when the run began. See callerFor.
	tick uint64

	// device is the selector that finds the device, and confirmed the identifier that the policy confirms. Pairing can
	// change both, and isRenamed is then set until the next connection.
	device, confirmed string
	isRenamed         bool
	// connected is the latest connection. Every step must use it.
	connected *diagnose.ConnectResult

	result *report.Result
	// passed says whether the latest run of each step has passed.
	passed map[spec.Label]bool
	// round is the current round of a soak, and otherwise zero.
	round round
	// iteration counts the runs of each repeat that is under way, outermost first.
	iteration []int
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
	if err := hub.AtLeast("repeat", options.Repeat, 0); err != nil {
		return nil, err
	}
	started, steps := time.Now(), w.All()
	r := &runner{
		Workflow:  w,
		hub:       h,
		caller:    caller,
		options:   options,
		timeout:   w.Timeout.Or(hub.DefaultTimeout),
		listBytes: notificationBudget(steps, caller.ResultBytes),
		tick:      cmp.Or(caller.Tick, hub.Tick()),
		device:    cmp.Or(options.Device, string(w.Device)),
		confirmed: w.Policy.ConfirmDevice,
		passed:    map[spec.Label]bool{},
	}
	if err := r.checkPINs(steps); err != nil {
		return nil, err
	}
	if !caller.Owner {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, hub.MaxAgentSeconds*time.Second, errOutOfTime)
		defer cancel()
	}
	if options.isSoak() || slices.ContainsFunc(steps, (*spec.Step).ChangesDevice) {
		var finish func()
		ctx, finish = r.untilOwnerStops(ctx)
		defer finish()
	}
	if err := r.connect(ctx, caller); err != nil {
		return nil, explainInterruption(ctx, err)
	}
	if options.OnConnect != nil {
		options.OnConnect(r.connected.Device)
	}
	r.result = report.New(string(w.Name), r.connected.Device)
	if options.isSoak() {
		steps = slices.Insert(steps, 0, &connectStep[0])
		r.soak(ctx, started)
	} else {
		r.runSteps(ctx, w.Steps)
	}
	r.result.DurationMS = r.since(started).Milliseconds()
	r.result.Replay = r.connected.Replay
	r.result.Finish(steps, caller.ResultBytes)
	return r.result, nil
}

// notificationBudget returns how many bytes of notifications each listening step may keep. The steps share half of the
// result's size, which also bounds the memory that a run uses.
func notificationBudget(steps []*spec.Step, resultBytes int) int {
	listening := 0
	for _, step := range steps {
		if step.Listens() {
			listening++
		}
	}
	return resultBytes / 2 / max(listening, 1)
}

// instant reports whether the run is a replay that never waits. The output of such a run must be the same each time.
func (r *runner) instant() bool { return r.connected.Replay != nil && r.connected.Replay.Speed == 0 }

// since returns the time that has passed, or 0 in an instant replay.
func (r *runner) since(start time.Time) time.Duration {
	if r.instant() {
		return 0
	}
	return time.Since(start)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// runSteps runs a list of steps once. It returns the first that failed, or nil, and whether the run may go on.
func (r *runner) runSteps(ctx context.Context, steps []spec.Step) (failed *report.StepResult, goesOn bool) {
	for i := range steps {
		step := &steps[i]
		outcome, isExcused := r.runStep(ctx, step)
		r.passed[step.ID] = outcome.OK
		r.record(ctx, step, outcome)
		if outcome.OK {
			continue
		}
		failed = cmp.Or(failed, outcome)
		if ctx.Err() != nil || !step.ContinueOnFailure && !isExcused {
			return failed, false
		}
	}
	return failed, true
}

// record adds one run of a step to the result.
func (r *runner) record(ctx context.Context, step *spec.Step, outcome *report.StepResult) {
	if r.options.isSoak() && !outcome.OK && !r.countsAgainstRound(ctx, outcome) {
		return
	}
	if isNews := r.result.Add(step, outcome); isNews && r.options.OnResult != nil {
		r.options.OnResult(outcome)
	}
}

// runStep runs one step. isExcused says that it is a repeat, and has failed only by steps that continue on failure.
func (r *runner) runStep(ctx context.Context, step *spec.Step) (_ *report.StepResult, isExcused bool) {
	result := &report.StepResult{
		ID:        string(step.ID),
		Action:    string(step.Action),
		Line:      int(step.Line),
		OK:        true,
		Operation: "session_" + string(step.Action),
		Round:     r.round.number,
		Iteration: slices.Clone(r.iteration),
		Missing:   r.unmet(step),
	}
	err := ctx.Err()
	if result.Missing != nil {
		err = ble.Errorf(ble.GuardDenied, "a required step did not pass: %s", ble.Quote(result.Missing[0])).
			WithHint("Mend that step first; this one was not run.")
	} else if err == nil {
		err = r.perform(ctx, step, result)
	}
	if result.Detail != nil {
		result.Detail.Head().Replay = nil // it is reported once, in the run's result
	}
	if err != nil {
		result.Fail(explainInterruption(ctx, err))
	}
	result.SessionID = r.connected.SessionID
	return result, errors.As(err, new(excused))
}

// perform does what a step says, fills in its result, and returns the first expectation that was not met.
func (r *runner) perform(ctx context.Context, step *spec.Step, result *report.StepResult) (err error) {
	started, caller := time.Now(), r.callerFor(step)
	if step.Expect.ExpectsDisconnect() {
		err = r.actUntilLost(ctx, caller, step, result)
	} else {
		result.Detail, err = r.act(ctx, caller, step)
		err = cmp.Or(err, r.checkStillUp(step))
	}
	took := r.since(started)
	result.DurationMS = took.Milliseconds()
	result.Measures = judge.Measure(result.Detail)
	if r.connected.Replay == nil && step.Action != openRound {
		result.Measures.Add("duration_ms", results.Milliseconds(&took))
	}
	// An error that the end of the run has caused is never the device's.
	if want := step.Expect.Error; want != nil && (err == nil || ctx.Err() == nil) {
		if unexpected := judge.Refusal(want, err); unexpected != nil {
			return unexpected
		}
		result.ExpectedError, err = ble.AsError(err), nil
	}
	return cmp.Or(err, judge.Timing(&step.Expect.Bounds, result.Measures, r.connected.Replay).Err())
}

// excused is the failure of a repeat in which only steps that continue on failure have failed.
type excused struct{ error }

func (e excused) Unwrap() error { return e.error }

func (r *runner) repeat(ctx context.Context, _ hub.Caller, step *spec.Step) (results.Result, error) {
	depth := len(r.iteration)
	defer func() { r.iteration = r.iteration[:depth] }()
	var failure *ble.Error
	for i := 1; i <= int(step.Times); i++ {
		r.iteration = append(r.iteration[:depth], i)
		failed, goesOn := r.runSteps(ctx, step.Steps)
		if failed != nil && failure == nil {
			failure = ble.AsError(failed.Failure())
			failure.Message = fmt.Sprintf("its step %s failed in iteration %d of %d: %s",
				ble.Quote(failed.ID), i, step.Times, failure.Message)
			failure = failure.CausedBy(nil) // the check that failed is the inner step's
		}
		if !goesOn {
			return nil, failure
		}
	}
	if failure != nil {
		return nil, excused{failure}
	}
	return nil, nil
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
func (r *runner) callerFor(step *spec.Step) hub.Caller {
	caller := r.caller
	caller.Connection = r.connected.Connection
	caller.KeepListening = false
	// After a device's services change, the hub accepts characteristics' names again only once it has listed all of
	// them. So an inspect step gets the whole size limit.
	if step.Action != spec.Inspect {
		caller.ResultBytes = r.listBytes
	}
	// The run is one request, so a stop of its device refuses every later change, even in another round.
	if step.ChangesDevice() {
		caller.Tick = r.tick
	}
	if announce := r.caller.OnStep; announce != nil {
		id := r.progress() + ble.CleanText(string(step.ID))
		announce(id)
		caller.OnStep = func(doing string) { announce(id + ": " + doing) }
	}
	return caller
}
