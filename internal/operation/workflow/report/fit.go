package report

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Omitted says what was left out of a result to keep it within the caller's size limit.
type Omitted struct {
	// StepCount counts the steps that were run and are not listed. AbridgedCount counts those that are listed in brief.
	StepCount     int    `json:"step_count"`
	AbridgedCount int    `json:"abridged_count"`
	Next          string `json:"next"`
}

// fit fills in Steps with as much as fits in room bytes. The first failure is always listed, and in full if there is
// room. Next, as many other steps as fit are listed in brief. Last, as many of those as fit are listed in full.
// Failures come first in both passes.
func (r *Result) fit(room int) {
	const noticeAndOmissions = 500
	room -= size(r) + noticeAndOmissions
	listed := make([]*StepResult, len(r.ran))
	place := func(i int, step *StepResult, forced bool) {
		if growth := size(step) - size(listed[i]); growth <= room || forced {
			listed[i] = step
			room -= growth
		}
	}
	var failed, passed []int
	for i, step := range r.ran {
		if step.OK {
			passed = append(passed, i)
		} else {
			failed = append(failed, i)
		}
	}
	if first := slices.Index(r.ran, r.firstFailure); first >= 0 {
		place(first, r.firstFailure.abridged(), true)
		place(first, r.firstFailure, false)
	}
	order := slices.Concat(failed, passed)
	for _, i := range order {
		if listed[i] == nil {
			place(i, r.ran[i].abridged(), false)
		}
	}
	omitted := Omitted{Next: "Run a shorter workflow, or repeat a step by itself, to see the rest."}
	for _, i := range order {
		if listed[i] == nil {
			omitted.StepCount++
		} else if listed[i].Abridged {
			place(i, r.ran[i], false)
			if listed[i].Abridged {
				omitted.AbridgedCount++
			}
		}
	}
	r.Steps = slices.DeleteFunc(listed, func(step *StepResult) bool { return step == nil })
	if omitted.StepCount+omitted.AbridgedCount > 0 {
		r.Omitted = &omitted
	}
}

// abridged returns a short copy of the step, whose size is bounded. It keeps the details that say whether a write
// happened.
func (s *StepResult) abridged() *StepResult {
	const longestText, mostMissing = 300, 3
	brief := *s
	brief.Abridged = true
	brief.Detail = nil
	brief.SessionID = ""
	brief.ExpectedError = nil
	brief.Disconnected = clip(s.Disconnected, longestText)
	if s.Statistics != nil {
		brief.Statistics = &Statistics{RunCount: s.Statistics.RunCount, FailedCount: s.Statistics.FailedCount}
	}
	brief.Missing = s.Missing[:min(len(s.Missing), mostMissing)]
	for _, text := range []*string{&brief.Message, &brief.Hint, &brief.Expected, &brief.Actual} {
		*text = clip(*text, longestText)
	}
	if s.failure != nil {
		brief.Details = &map[string]any{}
		for _, key := range []string{"outcome", "written"} {
			if detail, ok := s.failure.Details[key]; ok {
				(*brief.Details)[key] = detail
			}
		}
	}
	return &brief
}

// size returns the bytes that v takes as an item of a JSON list, or 0 for nil. It counts quotes and backslashes twice,
// because they are escaped again if the JSON is sent inside a string.
func size[T any](v *T) int {
	if v == nil {
		return 0
	}
	encoded, _ := json.Marshal(v) // results are plain data
	return len(encoded) + bytes.Count(encoded, []byte(`"`)) + bytes.Count(encoded, []byte(`\`)) + 1
}
