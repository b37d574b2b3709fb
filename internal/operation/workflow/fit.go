package workflow

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Omitted is what a result had no room for.
type Omitted struct {
	// StepCount is the steps that were run and are not listed, and AbridgedCount those listed in brief.
	StepCount     int    `json:"step_count"`
	AbridgedCount int    `json:"abridged_count"`
	Next          string `json:"next"`
}

// listShare is the room for one step's notifications, which also bounds a run's memory.
func listShare(steps []Step, resultBytes int) int {
	listening := 0
	for i := range steps {
		if steps[i].Action == subscribe || steps[i].Action == exchange {
			listening++
		}
	}
	return resultBytes / 2 / max(listening, 1)
}

// fit lists the steps within room. The first failure is always there, and whole if it can
// be. Then as many as fit are listed in brief, and then made whole, failures first each time.
func (r *Result) fit(room int) {
	const noticeAndOmissions = 500
	room -= size(r) + noticeAndOmissions
	listed := make([]*StepResult, len(r.ran))
	place := func(i int, step *StepResult, forced bool) {
		if growth := size(step) - size(listed[i]); growth <= room || forced {
			listed[i], room = step, room-growth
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
	if len(failed) > 0 {
		place(failed[0], r.ran[failed[0]].abridged(), true)
		place(failed[0], r.ran[failed[0]], false)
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
			if place(i, r.ran[i], false); listed[i].Abridged {
				omitted.AbridgedCount++
			}
		}
	}
	r.Steps = slices.DeleteFunc(listed, func(step *StepResult) bool { return step == nil })
	if omitted.StepCount+omitted.AbridgedCount > 0 {
		r.Omitted = &omitted
	}
}

// abridged is a copy whose size has a small bound. It keeps what is known of a write.
func (s *StepResult) abridged() *StepResult {
	const longestText, mostMissing = 300, 3
	brief := *s
	brief.Abridged, brief.Detail, brief.SessionID, brief.Missing = true, nil, "", s.Missing[:min(len(s.Missing), mostMissing)]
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

// size is that of v's JSON as an item of a list, or 0 for nil. It allows for the
// escapes of a surface that sends the JSON as text.
func size[T any](v *T) int {
	if v == nil {
		return 0
	}
	encoded, _ := json.Marshal(v) // results are plain data
	return len(encoded) + bytes.Count(encoded, []byte(`"`)) + bytes.Count(encoded, []byte(`\`)) + 1
}
