package report

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/support/jsonfield"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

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

	// Round is the round of a soak, and Iteration that of each enclosing repeat, outermost first. They count from 1.
	Round     int   `json:"round,omitempty"`
	Iteration []int `json:"iteration,omitempty"`
	// Statistics covers every run of a step that is repeated. The other fields are then those of its first failure, or
	// else of its last run.
	Statistics *Statistics `json:"statistics,omitempty"`

	// ExpectedError is the error that the step expected, and got.
	ExpectedError *ble.Error `json:"expected_error,omitempty"`
	// Disconnected says how the link ended, in a step that expected it to. Unacknowledged says that this came before the
	// write was acknowledged, so the device may not have received it.
	Disconnected   string `json:"disconnected,omitempty"`
	Unacknowledged bool   `json:"unacknowledged,omitempty"`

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
	Detail results.Result `json:"-"`
	// Measures is nil for a step that was not tried.
	Measures judge.Measures `json:"-"`
	failure  *ble.Error
}

// Failure is the step's error, or nil if it passed.
func (s *StepResult) Failure() *ble.Error { return s.failure }

// When says which run of a repeated step this is, such as "round 3, iteration 2". It is empty for any other step.
func (s *StepResult) When() string { return when(s.Round, s.Iteration) }

func when(round int, iteration []int) string {
	var parts []string
	if round > 0 {
		parts = append(parts, "round "+strconv.Itoa(round))
	}
	if len(iteration) > 0 {
		parts = append(parts, "iteration "+strings.Join(lists.Map(iteration, strconv.Itoa), "."))
	}
	return strings.Join(parts, ", ")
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
// have a field, such as ok or operation, the step's is used.
func (s *StepResult) MarshalJSON() ([]byte, error) {
	type fields StepResult // without this method
	parts := []any{(*fields)(s)}
	if s.Detail != nil {
		parts = append(parts, s.Detail)
	}
	var merged jx.Writer
	merged.ObjStart()
	isWritten := map[string]bool{}
	copyField := func(object *jx.Decoder, name string) error {
		value, err := object.Raw()
		if !isWritten[name] {
			isWritten[name] = true
			jsonfield.Start(&merged, name)
			merged.Raw(value)
		}
		return err
	}
	for _, part := range parts {
		encoded, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		if err := jx.DecodeBytes(encoded).Obj(copyField); err != nil {
			return nil, err
		}
	}
	merged.ObjEnd()
	return merged.Buf, nil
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
