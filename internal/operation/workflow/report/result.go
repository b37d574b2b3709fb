// Package report has the results of a workflow, and writes them as JSON and as JUnit XML.
package report

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
)

// Result is the outcome of a run that connected to its device.
type Result struct {
	results.Outcome
	Name    string         `json:"name"`
	Device  results.Device `json:"device"`
	Summary Summary        `json:"summary"`
	// FailedStep is the id of the first step that failed. The exit code, the reason and the hint are that step's.
	FailedStep *string    `json:"failed_step"`
	Reason     ble.Reason `json:"reason,omitempty"`
	Hint       string     `json:"hint,omitempty"`
	// Retryable is false once a step that writes has been reached, since a second run would repeat it.
	Retryable *bool `json:"retryable,omitempty"`
	// Steps lists the steps that were run, as far as they fit in the caller's size limit.
	Steps   []*StepResult `json:"steps"`
	Omitted *Omitted      `json:"omitted,omitempty"`

	// ran lists every step that was run, in full.
	ran            []*StepResult
	mayHaveWritten bool
}

// Summary counts the steps. Those after a failure that ended the run are skipped.
type Summary struct {
	PassedCount  int `json:"passed_count"`
	FailedCount  int `json:"failed_count"`
	SkippedCount int `json:"skipped_count"`
}

// Add counts a step that was run.
func (r *Result) Add(step *StepResult, writes bool) {
	r.ran = append(r.ran, step)
	r.mayHaveWritten = r.mayHaveWritten || writes
	r.Summary.SkippedCount--
	if step.OK {
		r.Summary.PassedCount++
	} else {
		r.Summary.FailedCount++
	}
	if !step.OK && r.FailedStep == nil {
		r.FailedStep = &step.ID
		r.ExitCode = step.ExitCode
		r.Reason = step.Reason
		r.Hint = step.Hint
		r.Retryable = step.Retryable
	}
	if r.FailedStep != nil && r.mayHaveWritten {
		r.Retryable = new(false)
	}
}

// LastFailure is the error of the last step that was run, or nil if it passed.
func (r *Result) LastFailure() error {
	if failure := r.ran[len(r.ran)-1].failure; failure != nil {
		return failure
	}
	return nil
}

// StepResult is one step that was run. Its JSON has the fields of Detail too.
type StepResult struct {
	ID         string `json:"id"`
	Action     string `json:"action"`
	Line       int    `json:"line"`
	OK         bool   `json:"ok"`
	Operation  string `json:"operation"`
	ExitCode   int    `json:"exit_code"`
	DurationMS int64  `json:"duration_ms"`
	SessionID  string `json:"session_id,omitempty"`

	// These are set if the step failed. They are the fields of its error.
	Reason    ble.Reason      `json:"reason,omitempty"`
	Message   string          `json:"message,omitempty"`
	Details   *map[string]any `json:"details,omitempty"`
	Retryable *bool           `json:"retryable,omitempty"`
	Hint      string          `json:"hint,omitempty"`
	// These are set if an expectation was not met.
	Check    string `json:"check,omitempty"`
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	// Missing lists the required steps that did not pass.
	Missing []string `json:"missing,omitempty"`
	// Abridged is true if there was no room for the fields of Detail, or for long lists.
	Abridged bool `json:"abridged,omitempty"`

	// Detail is the operation's own result, or nil if it has none.
	Detail  results.Result `json:"-"`
	failure *ble.Error
}

// Fail marks the step as failed.
func (s *StepResult) Fail(err error) {
	// This is room for the longest value in hex, and a few words.
	const longestText = 2*ble.MaxValueLength + 80
	if m, ok := errors.AsType[*judge.Mismatch](err); ok {
		s.Check = m.Check
		s.Expected = clip(m.Expected, longestText)
		s.Actual = clip(m.Actual, longestText)
		err = ble.Errorf(
			ble.AssertionFailed,
			"%w",
			&judge.Mismatch{Check: s.Check, Expected: s.Expected, Actual: s.Actual},
		)
	}
	f := ble.AsError(err)
	s.failure = f
	s.OK = false
	s.ExitCode = f.ExitCode
	s.Reason = f.Reason
	s.Message = f.Message
	s.Details = &f.Details
	s.Retryable = &f.Retryable
	s.Hint = f.Hint
}

func clip(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}

// MarshalJSON implements json.Marshaler. It writes the fields of the step and of its Detail as one object. Where both
// have a field, such as ok or operation, the step's is used, because Detail's is embedded one level deeper.
func (s *StepResult) MarshalJSON() ([]byte, error) {
	type fields StepResult // without this method
	own := (*fields)(s)
	var merged any = own
	switch detail := s.Detail.(type) {
	case *diagnose.InspectResult:
		merged = struct {
			*fields
			*diagnose.InspectResult
		}{own, detail}
	case *diagnose.ReadResult:
		merged = struct {
			*fields
			*diagnose.ReadResult
		}{own, detail}
	case *listen.SubscribeResult:
		merged = struct {
			*fields
			*listen.SubscribeResult
		}{own, detail}
	case *diagnose.WriteResult:
		merged = struct {
			*fields
			*diagnose.WriteResult
		}{own, detail}
	case *listen.ExchangeResult:
		merged = struct {
			*fields
			*listen.ExchangeResult
		}{own, detail}
	case *diagnose.ConnectResult:
		merged = struct {
			*fields
			*diagnose.ConnectResult
		}{own, detail}
	case *WaitResult:
		merged = struct {
			*fields
			*WaitResult
		}{own, detail}
	}
	return json.Marshal(merged)
}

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
