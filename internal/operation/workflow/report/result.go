// Package report has the results of a workflow, and writes them as JSON and as JUnit XML.
package report

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// Result is the outcome of a run that connected to its device. Its size does not depend on how often steps are repeated.
type Result struct {
	results.Outcome
	Name    string         `json:"name"`
	Device  results.Device `json:"device"`
	Summary Summary        `json:"summary"`
	Soak    *Soak          `json:"soak,omitempty"`
	// FailedStep is the id of the first step that failed. The exit code, the reason and the hint are that step's.
	FailedStep *string    `json:"failed_step"`
	Reason     ble.Reason `json:"reason,omitempty"`
	Hint       string     `json:"hint,omitempty"`
	// Retryable is false once a step that writes has been reached, since a second run would repeat it.
	Retryable *bool `json:"retryable,omitempty"`
	// Steps lists the steps that were run, each once, as far as they fit in the caller's size limit.
	Steps   []*StepResult `json:"steps"`
	Omitted *Omitted      `json:"omitted,omitempty"`

	// kept has one result for each step that was run. Finish lists them in ran, and the other steps in skipped.
	kept    map[*spec.Step]*StepResult
	ran     []*StepResult
	skipped []*spec.Step

	firstFailure, last *StepResult
	// interruption is the error that ended a soak from outside, or nil.
	interruption   *ble.Error
	mayHaveWritten bool
}

// Summary counts the steps, each once. A step has failed if any of its runs did, and is skipped if it never ran.
type Summary struct {
	PassedCount  int `json:"passed_count"`
	FailedCount  int `json:"failed_count"`
	SkippedCount int `json:"skipped_count"`
}

// Soak counts the rounds of a run that was repeated. One that was interrupted before anything had failed is left out.
type Soak struct {
	RoundCount       int `json:"round_count"`
	FailedRoundCount int `json:"failed_round_count"`
	FirstFailedRound int `json:"first_failed_round,omitempty"`
	// EndReason says why it ended early, if it did.
	EndReason string `json:"end_reason,omitempty"`
}

// AddRound counts a round.
func (s *Soak) AddRound(failed bool) {
	s.RoundCount++
	if failed {
		s.FailedRoundCount++
		s.FirstFailedRound = cmp.Or(s.FirstFailedRound, s.RoundCount)
	}
}

// New begins the result of a run.
func New(name string, device results.Device) *Result {
	return &Result{Name: name, Device: device, kept: map[*spec.Step]*StepResult{}}
}

// Add counts one run of a step. It reports whether that is news: the step is not repeated, or has not yet failed in this
// way.
func (r *Result) Add(step *spec.Step, run *StepResult) (isNews bool) {
	r.mayHaveWritten = r.mayHaveWritten || step.Writes()
	if step.Action != spec.Repeat {
		r.last = run
	}
	if !run.OK && r.firstFailure == nil {
		r.firstFailure = run
	}
	earlier := r.kept[step]
	if earlier == nil || earlier.OK {
		r.kept[step] = run
	}
	if run.When() == "" {
		return true
	}
	run.Statistics = &Statistics{}
	if earlier != nil {
		run.Statistics = earlier.Statistics
	}
	return run.Statistics.add(run)
}

// Interrupt notes that a soak was ended from outside.
func (r *Result) Interrupt(why *ble.Error) {
	r.interruption = why
	r.Soak.EndReason = why.Message
	r.mayHaveWritten = r.mayHaveWritten || why.TellsOfWrite()
}

// Finish gives the verdict, and lists as much as fits in room bytes. steps is every step that could have run, in order.
func (r *Result) Finish(steps []*spec.Step, room int) {
	for _, step := range steps {
		run := r.kept[step]
		switch {
		case run == nil:
			r.skipped = append(r.skipped, step)
			continue
		case run.OK:
			r.Summary.PassedCount++
		default:
			r.Summary.FailedCount++
		}
		if run.Statistics != nil {
			run.Statistics.finish()
		}
		r.ran = append(r.ran, run)
	}
	r.Summary.SkippedCount = len(r.skipped)
	r.Operation = "workflow"
	failure := r.interruption
	if r.firstFailure != nil {
		r.FailedStep, failure = &r.firstFailure.ID, r.firstFailure.failure
	}
	r.OK = failure == nil
	if failure != nil {
		r.ExitCode, r.Reason, r.Hint = failure.ExitCode, failure.Reason, failure.Hint
		r.Retryable = new(failure.Retryable && !r.mayHaveWritten)
	}
	r.fit(room)
}

// Skipped lists the steps that never ran.
func (r *Result) Skipped() []*spec.Step { return r.skipped }

// Repeated lists the steps that have Statistics, however many of them Steps has room for.
func (r *Result) Repeated() []*StepResult {
	return slices.DeleteFunc(slices.Clone(r.ran), func(step *StepResult) bool { return step.Statistics == nil })
}

// LastFailure is the error with which the run ended, or nil if its last step passed.
func (r *Result) LastFailure() error {
	switch {
	case r.interruption != nil:
		return r.interruption
	case r.last != nil && !r.last.OK:
		return r.last.failure
	default:
		return nil
	}
}
