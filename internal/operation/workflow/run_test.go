package workflow_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

func sends(text string) string {
	return "{id: send, " + writing + guards + ", value: {text: " + text + "}}"
}

func TestExamplesPassOnTheDemo(t *testing.T) {
	paths, err := filepath.Glob("../../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		synctest.Test(t, func(t *testing.T) {
			w, err := spec.Load(files.Anywhere(), path)
			require.NoError(t, err)
			demo, err := sim.Demo("")
			require.NoError(t, err)
			result, err := workflow.Run.Run(
				t.Context(),
				newHub(t, demo).Hub,
				owner,
				workflow.Request{Loaded: w, Options: workflow.Options{AllowWrite: true}},
			)
			require.NoError(t, err)
			require.Equal(t, report.Summary{PassedCount: len(w.All())}, result.Summary, path)
		})
	}
}

func TestAStepIsMergedWithItsOperationsResult(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		result := asJSON(
			t,
			l.run(
				look,
				"{id: r, "+reads("2a19", "min_length: 1")+"}",
				"{id: s, "+listening+"}",
				sends("a"),
				"{id: e, "+bursts(
					"min_length: 1",
				)+"}",
				"{id: w, "+waiting+"until: {min_length: 1}}",
				"{id: c, action: reconnect}",
			),
		)
		require.Subset(
			t,
			result,
			map[string]any{"ok": true, "operation": "workflow", "name": "checks", "failed_step": nil, "exit_code": 0.0},
		)
		require.Len(t, result["steps"], 7)
		for i, own := range []string{"profile", "data", "notifications", "written", "cleanup", "data", "device"} {
			step := result["steps"].([]any)[i].(map[string]any)
			require.Subset(
				t,
				step,
				map[string]any{
					"ok":        true,
					"operation": "session_" + step["action"].(string),
					"exit_code": 0.0,
					"line":      5.0 + float64(i),
				},
			)
			require.Contains(t, step, own)
			require.Len(t, step["session_id"], 32)
		}
	})
}

func TestTheFirstFailureDecides(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		result := l.run(
			"{id: look, continue_on_failure: true, "+reads("2a19", "equals_hex: 00")+"}",
			"{id: send, continue_on_failure: true, "+written+"}",
			"{id: fine, action: inspect}",
			"{id: absent, action: read, characteristic: 2a00}",
			"{id: never, action: inspect}")
		require.Equal(
			t,
			[]any{false, "look", 3, ble.AssertionFailed},
			[]any{result.OK, *result.FailedStep, result.ExitCode, result.Reason},
		)
		require.Equal(t, report.Summary{PassedCount: 1, FailedCount: 3, SkippedCount: 1}, result.Summary)
		require.Len(t, result.Steps, 4)
		for i, want := range map[int]map[string]any{
			0: {"reason": "assertion_failed", "exit_code": 3.0, "expected": "00", "actual": "64", "characteristic": "2a19", "details": map[string]any{}},
			1: {"reason": "guard_denied", "exit_code": 2.0, "missing": []any{"look"}},
			3: {"reason": "protocol_error", "exit_code": 6.0, "ok": false},
		} {
			step := asJSON(t, result.Steps[i])
			require.Subset(t, step, want)
		}
		require.Empty(t, l.device.Writes())
		require.Equal(t, 1, l.device.Activity(tagID).Connects)
	})
}

func TestAWriteNeedsEveryGuard(t *testing.T) {
	for _, step := range []string{sends("a"), "{id: send, " + exchanging + "value: {text: a}}"} {
		for hint, spoil := range map[string]func(l *lab, text string) string{
			"add --allow-write": func(l *lab, text string) string { l.options.AllowWrite = false; return text },
			"set allow_write to true": func(l *lab, text string) string {
				l.grant("write")
				l.caller, l.options.AllowWrite = agent, false
				return text
			},
			"`policy:": func(_ *lab, text string) string { return strings.Replace(text, policy, "", 1) },
			"allow_write: true": func(_ *lab, text string) string {
				return strings.Replace(text, "allow_write: true", "allow_write: no", 1)
			},
			`confirm_device: "C0:00`:    func(_ *lab, text string) string { return strings.Replace(text, tagID, "Tag", 1) },
			"grant " + tagID + " write": func(l *lab, text string) string { l.caller = agent; return text },
			"--unlock firmware":         func(_ *lab, text string) string { return strings.Replace(text, "ffe1", "ffe9", 1) },
		} {
			inLab(t, func(t *testing.T, l *lab) {
				result := l.runFile(spoil(l, file(look, step)))
				require.Equal(
					t,
					[]any{"send", ble.GuardDenied, 2},
					[]any{*result.FailedStep, result.Reason, result.ExitCode},
					hint,
				)
				require.Contains(t, result.Hint, hint)
				require.Empty(t, l.device.Writes())
			})
		}
	}
}

func TestWritesArriveAsWrittenAndAreAudited(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		l.grant("write")
		l.caller = agent
		step := func(id, rest string) string { return "{id: " + id + ", " + writing + guards + ", " + rest + "}" }
		require.True(t, l.run(look, step("a", "value: {hex: 0100}"), step("b", "value: {text: 010}"),
			step("c", "value: {text: ''}"), step("d", "value: {base64: Af8=}, response: false")).OK)
		require.Equal(t, []string{"0100", "303130", "", "01ff"}, l.device.WrittenHex())
		require.Equal(t, []bool{true, false}, []bool{l.device.Writes()[0].Response, l.device.Writes()[3].Response})
		log, err := l.hub.Audit(l.ctx, owner, activity.Request{Limit: 1})
		require.NoError(t, err)
		require.Equal(
			t,
			[]string{"agent", "write", "workflow checks, step d"},
			[]string{log.Entries[0].Actor, log.Entries[0].Operation, log.Entries[0].Reason},
		)
	})
}

func TestFailingToConnectIsAnError(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		_, err := workflow.Run.Run(
			l.ctx,
			l.hub.Hub,
			owner,
			workflow.Request{Loaded: l.load(file(look)), Options: workflow.Options{Device: "Other"}},
		)
		bletest.RequireReason(t, err, ble.DeviceUnavailable)
		l.grant("none")
		_, err = workflow.Run.Run(
			l.ctx,
			l.hub.Hub,
			agent,
			workflow.Request{Loaded: l.load(file(look)), Options: workflow.Options{}},
		)
		bletest.RequireReason(t, err, ble.GuardDenied)
		require.Zero(t, l.device.Activity(tagID).Connects)
	})
}

func TestADisconnectNeverPassesInSilence(t *testing.T) {
	const rebooting = "{id: send, " + exchanging + "value: {text: reboot}"
	for _, c := range []struct {
		steps  []string
		reason ble.Reason
	}{
		{[]string{look, rebooting + "}"}, ble.DeviceUnavailable},
		{[]string{look, sends("reboot"), "{id: s, " + hears("ffe1", "notifications_at_most: 9") + "}"}, ble.DeviceUnavailable},
		{[]string{look, sends("reboot"), "{id: s, action: wait, characteristic: ffe1, until: {equals_hex: 00}}"}, ble.DeviceUnavailable},
		{[]string{look, sends("reboot"), "{id: s, action: wait, characteristic: ffe2, until: {equals_hex: 00}}"}, ble.DeviceUnavailable},
		{[]string{look, rebooting + ", until: {equals_utf8: bye}}", "{id: s, " + reading + "}"}, ble.DeviceUnavailable},
		{[]string{look, sends("update"), "{id: s, " + listening + "}"}, ble.ProtocolError},
	} {
		inLab(t, func(t *testing.T, l *lab) {
			result := l.run(c.steps...)
			require.Equal(t, report.Summary{PassedCount: len(c.steps) - 1, FailedCount: 1}, result.Summary, c.steps)
			require.Equal(t, c.reason, result.Reason)
			require.Contains(t, result.Hint, "reconnect step")
			require.False(t, *result.Retryable)
			require.Equal(t, 1, l.device.Activity(tagID).Connects)
		})
	}
}

func TestReconnect(t *testing.T) {
	// restart has the device refuse connections from the first until it has been away that long.
	restart := func(l *lab, away time.Duration, refusal ble.Reason) {
		back := time.Now().Add(away)
		l.radio.refusal = func() error {
			if l.device.Activity(tagID).Connects > 0 && time.Now().Before(back) {
				return ble.Errorf(refusal, "no answer")
			}
			return nil
		}
	}
	inLab(t, func(t *testing.T, l *lab) {
		require.True(t, l.run("{id: again, action: reconnect}", look).OK)
		require.Equal(t, sim.Activity{Connections: 1, Connects: 2}, l.device.Activity(tagID))
	})
	inLab(t, func(t *testing.T, l *lab) {
		restart(l, 8*time.Second, ble.ProtocolError)
		result := l.run(
			look,
			sends("reboot"),
			"{id: again, action: reconnect, after: 2s}",
			"{id: s, "+reads("ffe1", "equals_utf8: bye")+"}",
		)
		require.Equal(t, []any{true, int64(8000)}, []any{result.OK, result.DurationMS})
	})
	inLab(t, func(t *testing.T, l *lab) {
		restart(l, 4*time.Second, ble.DeviceUnavailable)
		result := l.run("{id: again, action: reconnect, deadline: 3, continue_on_failure: true}", look)
		require.Equal(t, []any{2, int64(3000)}, []any{result.Summary.FailedCount, result.DurationMS})
		require.Equal(t, "the device did not come back within 3s", result.Steps[0].Message)
	})
	inLab(t, func(t *testing.T, l *lab) {
		restart(l, time.Second, ble.PermissionDenied)
		require.Equal(t, ble.PermissionDenied, l.last("{id: again, action: reconnect}").Reason)
	})
}

func TestWait(t *testing.T) {
	for _, c := range []struct {
		step    string
		takes   int64
		message string
	}{
		{"2a19, until: {decoded: {battery_level: 100}}", 0, ""},
		{"2a19, until: {decoded: {battery_level: {max: 98}}}", 2000, ""},
		{"2a37, until: {decoded: {sensor_contact: true}}, expect: {decoded: {heart_rate: 80}}", 2000, ""},
		{"2a37, until: {min_length: 1}, expect: {decoded: {heart_rate: 80}}", 1000, "decoded.heart_rate: expected 80, got 72 bpm"},
		{"2a19, until: {decoded: {battery_level: {max: 5}}}", 10_000, "until.decoded.battery_level: expected at most 5 within 10s, got 97 % (the last value seen)"},
		{"2a37, until: {min_length: 1}, deadline: 500ms", 500, "until.min_length: expected at least 1 byte within 500ms, got no value"},
		{"ffe2, until: {equals_utf8: done}", 2500, ""},
		{"ffe2, until: {equals_utf8: done}, every: 2, deadline: 3", 3000, ""},
		{"ffe2, until: {equals_utf8: done}, deadline: 2", 2000, `until.equals_utf8: expected "done" within 2s, got "busy" (the last value seen)`},
		{"ffe9, until: {min_length: 1}", 0, "characteristic ffe9 cannot be read"},
	} {
		inLab(t, func(t *testing.T, l *lab) {
			step := l.last(look, sends("start"), "{id: s, action: wait, characteristic: "+c.step+"}")
			require.Equal(t, []any{c.message, c.takes}, []any{step.Message, step.DurationMS}, c.step)
			require.Zero(t, l.device.Activity(tagID).Subscriptions)
		})
	}
}

func TestWaitSeesAChangeThatCameBeforeItSubscribed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The write is answered at 1 s, the read at 2 s, and the value changes in between.
		l := &lab{t: t, ctx: t.Context(), caller: owner, options: workflow.Options{AllowWrite: true}}
		l.hub = newHub(
			t,
			bletest.NewPeripheral(
				t,
				"devices: {id: "+tagID+`, name: Tag, latency: 1s, services: {uuid: ffe0, characteristics:
  {uuid: ffe1, properties: [read, write, notify], replies: {text: done, after: 1500ms}}}}`,
			),
		)
		step := l.last(look, sends("go"), "{id: s, action: wait, characteristic: ffe1, until: {equals_utf8: done}}")
		require.True(t, step.OK, step.Message)
		require.Equal(t, 2, step.Detail.(*report.WaitResult).ReadCount)
	})
}

func TestCancellingEndsTheRunWhateverTheStepSays(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		var cancel context.CancelFunc
		l.ctx, cancel = context.WithCancel(l.ctx)
		time.AfterFunc(time.Second, cancel)
		result := l.run(look, "{id: s, "+listening+"continue_on_failure: true}", sends("a"))
		bletest.RequireReason(t, result.LastFailure(), ble.Cancelled)
		require.Equal(t, 1, result.Summary.SkippedCount)
		require.Empty(t, l.device.Writes())
	})
}

func TestAnAgentsRunHasATimeLimit(t *testing.T) {
	const long = "action: subscribe, characteristic: 2a19, duration: 595, continue_on_failure: true}"
	inLab(t, func(t *testing.T, l *lab) {
		l.caller = agent
		result := l.run("{id: a, "+long, "{id: b, "+long, look)
		require.Equal(
			t,
			[]any{"b", ble.Timeout, int64(600_000), 1},
			[]any{*result.FailedStep, result.Reason, result.DurationMS, result.Summary.SkippedCount},
		)
		require.Equal(t, "the run reached its limit of 600 seconds", result.Steps[1].Message)
		synctest.Wait()
		require.Zero(t, l.device.Activity(tagID).Subscriptions)
	})
	inLab(t, func(t *testing.T, l *lab) {
		l.grant("write")
		l.caller = agent
		step := l.last("{id: look, "+long, "{id: s, action: write, characteristic: ffe7, value: {hex: 01}, "+guards+"}")
		require.Regexp(t, "^outcome unknown.*limit of 600 seconds$", step.Message)
	})
}
