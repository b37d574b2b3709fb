package workflow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

const (
	reading   = "action: read, characteristic: 2a19, "
	listening = "action: subscribe, characteristic: 2a19, "
	waiting   = "action: wait, characteristic: 2a19, "
	writing   = "action: write, characteristic: ffe1, "
	written   = writing + guards + ", value: {hex: 01}, "
)

// badSteps has the message and hint for each mistake in a step.
var badSteps = map[string]string{
	reading + "expect: {equal_hex: 01}":                     `unknown key "equal_hex". Did you mean "equals_hex"?`,
	"action: raed":                                          `unknown action "raed". Did you mean "read"?`,
	"action: read":                                          `"characteristic" is missing`,
	"action: read, characteristic: ' '":                     "is empty",
	"action: inspect, requires: lok":                        `"lok" is not the id of an earlier step. Did you mean "look"?`,
	"action: inspect, requires: s":                          "not the id of an earlier step",
	reading + "duration: 1":                                 "duration does not apply to the action read",
	"action: reconnect, expect: {min_length: 1}":            "min_length does not apply to the action reconnect",
	reading + "expect: {notification_count: 0}":             "notification_count does not apply to the action read",
	listening + "expect: {equals_hex: 01}":                  "put it under `joined:`",
	written + "expect: {equals_hex: 01}":                    "Add `read_back: true`",
	written + "expect: {decoded: {a: 1}}":                   "Add `read_back: true`",
	reading + "expect: ":                                    `"expect" has no value`,
	reading + "expect: {}":                                  "there is nothing to check",
	reading + "expect: {equals_hex: }":                      `"equals_hex" has no value`,
	reading + "expect: {contains_hex: ''}":                  "the value is empty",
	reading + "expect: {contains_utf8: ''}":                 "the value is empty",
	reading + "expect: {equals_hex: 100}":                   "odd number of digits",
	reading + "expect: {min_length: 513}":                   "can have at most 512",
	reading + "expect: {min_length: 2, equals_hex: 01}":     "can have at most 1",
	reading + "expect: {min_length: -1}":                    "a count cannot be -1",
	reading + "expect: {decoded: {}}":                       "decoded has nothing to check",
	reading + "expect: {decoded: {a: }}":                    `"a" has no value`,
	reading + "expect: {decoded: {a: {}}}":                  "needs either equals, or min or max",
	reading + "expect: {decoded: {a: {equals: 1, min: 0}}}": "needs either equals, or min or max",
	reading + "expect: {decoded: {a: {min: 2, max: 1}}}":    "above the max",
	reading + "expect: {decoded: {a: {min: .nan}}}":         "is not a number",
	reading + "expect: {decoded: {a: {mni: 1}}}":            `Did you mean "min"?`,

	listening + "expect: {notifications_contain_utf8: []}":                      "has nothing to check",
	listening + "expect: {notifications_contain_utf8: [a, ~]}":                  "an entry has no value",
	listening + "expect: {notification_utf8_counts: {'': 1}}":                   "the value is empty",
	listening + "expect: {final_notification: {}}":                              "has nothing to check",
	listening + "expect: {cleanup: {}}":                                         "has nothing to check",
	listening + "expect: {cleanup: {errors: [x]}}":                              "cannot be expected",
	listening + "expect: {notifications_at_least: 3, notifications_at_most: 2}": "no number of notifications",
	listening + "duration: -1":                                                  "not a length of time",
	listening + "duration: soon":                                                "not a length of time",
	listening + "until: {notification_count: 1}":                                `unknown key "notification_count"`,

	reading + "expect: {matches_utf8: '(?=a)'}":                         "is not a regular expression",
	reading + "expect: {not_contains_utf8: []}":                         "has nothing to check",
	reading + "expect: {not_contains_hex: ''}":                          "the value is empty",
	listening + "expect: {joined: {}}":                                  "there is nothing to check",
	listening + "until: {joined: {min_length: 70000}}":                  "can have at most 65536",
	exchanging + "value: {text: a}, expect: {not_contains_utf8: ERROR}": "put it under `joined:`",

	reading + "expect: {error: guard_denied}":                    "not an error that can be expected of a device",
	reading + "expect: {error: cancelled}":                       "not an error that can be expected of a device",
	reading + "expect: {error: {}}":                              "error has nothing to check",
	reading + "expect: {error: {att_error: 256}}":                "not an ATT error code",
	reading + "expect: {error: {att_error: 5, reason: timeout}}": "has the reason permission_denied",
	reading + "expect: {error: timeout, min_length: 1}":          "nothing else to check",
	written + "read_back: true, expect: {disconnect: true}":      "nothing can be read back",
	written + "deadline: 1":                                      "none is expected",

	reading + "expect: {duration_ms: {}}":                              "needs min or max",
	reading + "expect: {duration_ms: {min: 2, max: 1}}":                "above the max",
	reading + "expect: {latency_ms: {max: 1}}":                         "does not apply",
	exchanging + "value: {text: a}, expect: {match_ms: {max: 1}}":      "Add `until:`",
	exchanging + "value: {text: a}, until: {not_contains_utf8: ERROR}": "miss what came in parts",

	"action: sleep": `"duration" is missing`,
	"action: repeat, times: 0, steps: {id: a, action: inspect}":                   "repeats nothing",
	"action: repeat, times: 2, steps: []":                                         "repeats nothing",
	"action: repeat, times: 2, steps: " + look:                                    "is used twice",
	"action: repeat, times: 2, steps: {id: a, action: inspect, requires: s}":      "cannot be required from here",
	"action: repeat, times: 9223372036854775807, steps: {id: a, action: inspect}": "more than 1000000 steps",
	nested(2, 1000):                                   "more than 1000000 steps",
	nested(5, 1):                                      "nested more than 4 deep",
	"action: pair, pin: 12345":                        "the PIN is not six digits",
	"action: pair, pin: 123456, pin_env: PIN":         "are both given",
	"action: command, command: press, requires: look": "dangerous: true",

	writing + guards + ", value: {hex: 01, line_ending: lf}":                                "only added to text",
	writing + guards + ", value: {text: a, line_ending: nl}":                                "unknown line ending",
	writing + guards + ", value: {line_ending: lf, text: " + strings.Repeat("a", 512) + "}": "at most 512",
	written + "descriptor: 2901, response: false":                                           "always written with response",

	waiting + "deadline: 1":                         `"until" is missing`,
	waiting + "until: {}":                           "there is nothing to check",
	waiting + "until: {min_length: 1}, deadline: 0": "greater than zero",
	waiting + "until: {min_length: 1}, every: 0":    "every must be at least",

	writing + "value: {hex: 01}, requires: look":                   "dangerous: true",
	writing + "value: {hex: 01}, requires: look, dangerous: false": "dangerous: true",
	writing + "value: {hex: 01}, dangerous: true":                  "requires no earlier step",
	writing + "value: {hex: 01}, dangerous: true, requires: []":    "requires no earlier step",
	writing + guards: `"value" is missing`,
	writing + guards + ", value: {hex: 01, text: a}":                       "exactly one of",
	writing + guards + ", value: {base64: AQ}":                             "is not base64",
	writing + guards + ", value: {text: " + strings.Repeat("a", 513) + "}": "at most 512",
}

// nested is the keys of a step that has repeats that deep.
func nested(depth, times int) string {
	if depth == 0 {
		return "action: inspect"
	}
	return fmt.Sprintf("action: repeat, times: %d, steps: {id: n%d, %s}", times, depth, nested(depth-1, times))
}

func requireRefusal(t *testing.T, text string, line int, want string) {
	t.Helper()
	_, err := parse(text)
	require.Error(t, err, text)
	failure := bletest.RequireReason(t, err, ble.ConfigError)
	require.Contains(t, failure.Message+". "+failure.Hint, want, text)
	require.Contains(t, failure.Message, fmt.Sprintf("w.yaml, line %d: ", line), text)
}

func TestAMistakeInAStepIsRefusedWithItsLine(t *testing.T) {
	for step, want := range badSteps {
		requireRefusal(t, file(look, "{id: s, "+step+"}"), 6, want)
	}
}

func TestAMistakeInTheFileIsRefusedWithItsLine(t *testing.T) {
	requireRefusal(t, "", 1, `"name" is missing`)
	requireRefusal(t, head+"steps: []", 3, "there are no steps")
	requireRefusal(t, head+"timeout: 0\nsteps: "+look, 3, "greater than zero")
	requireRefusal(t, file("{id: LOOK, action: inspect}", sends("a")), 6, `Did you mean "LOOK"?`)
	requireRefusal(
		t,
		file("{id: s, "+nested(1, 2)+"}", "{id: t, action: inspect, requires: n1}"),
		6,
		"the repeat itself",
	)
	requireRefusal(t, file(look, look), 6, `the id "look" is used twice`)
	requireRefusal(
		t,
		file("id: a\n    action: inspect\n    expect:\n      service_count_at_least: 1\n      min_length: 1"),
		9,
		"does not apply",
	)
	requireRefusal(
		t,
		file("id: a\n    action: inspect\n    expect:\n    service_count_at_least: 1"),
		7,
		`"expect" has no value`,
	)
	requireRefusal(t, head+"steps: [&a "+look+strings.Repeat(", *a", 10_000)+"]", 3, "more than 10000 steps")
}

func FuzzParse(f *testing.F) {
	for step := range badSteps {
		f.Add(file(look, "{id: s, "+step+"}"))
	}
	for _, c := range verdicts {
		f.Add(file(look, "{id: s, "+c.step+"}"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, err := parse(text)
		if err != nil {
			require.True(t, strings.HasPrefix(bletest.RequireReason(t, err, ble.ConfigError).Message, "w.yaml"))
			return
		}
		require.NotEmpty(t, w.Steps)
		for _, step := range w.All() {
			require.NotEmpty(t, step.ID)
			require.Equal(t, step.Keys.Has("expect"), len(step.Expect.Keys) > 0)
			if step.Keys.Has("value") {
				require.True(t, step.Dangerous && len(step.Requires) > 0)
			}
		}
	})
}
