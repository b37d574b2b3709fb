package workflow_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
)

func TestRepeat(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		result := l.run(look, "{id: outer, action: repeat, times: 3, steps: ["+sends("a")+
			", {id: inner, action: repeat, times: 2, steps: {id: b, value: {text: b}, "+writing+"dangerous: true, requires: send}}]}",
			"{id: end, action: inspect, requires: outer}")
		require.Equal(t, report.Summary{PassedCount: 6}, result.Summary)
		require.Equal(t, "616262616262616262", strings.Join(l.device.WrittenHex(), ""))
		last := result.Steps[4]
		require.Equal(t, []any{"b", []int{3, 2}, 6}, []any{last.ID, last.Iteration, last.Statistics.RunCount})
	})
}

func TestAFailureInARepeat(t *testing.T) {
	const goOn = "continue_on_failure: true, "
	for _, c := range []struct {
		ofRepeat, ofStep string
		writes, skipped  int
	}{{"", "", 1, 1}, {goOn, "", 1, 0}, {"", goOn, 3, 0}} {
		inLabWith(t, tagWith("write_faults: {writes: [2, 4], error: 0x0e}"), func(t *testing.T, l *lab) {
			result := l.run(look,
				"{id: loop, action: repeat, times: 5, "+c.ofRepeat+"steps: {id: send, "+written+c.ofStep+"}}",
				"{id: end, action: inspect}")
			require.Equal(
				t,
				[]any{"send", 6, c.skipped},
				[]any{*result.FailedStep, result.ExitCode, result.Summary.SkippedCount},
			)
			require.Len(t, l.device.Writes(), c.writes)
			require.Contains(t, result.Steps[1].Message, `its step "send" failed in iteration 2 of 5`)
			require.Equal(t, []int{2}, result.Steps[2].Iteration)
		})
	}
}

func TestLineEndingsAndDescriptorsArrive(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		result := l.run(look, sends("a, line_ending: CRLF"), "{id: name, action: write, characteristic: ffec, "+guards+
			", descriptor: 2901, value: {text: new}, read_back: true, expect: {equals_utf8: new}}")
		require.True(t, result.OK, result.LastFailure())
		require.Equal(t, "610d0a", l.device.WrittenHex()[0])
	})
}

func TestConnectionTime(t *testing.T) {
	inLabWith(t, tagWith("latency: 300ms"), func(t *testing.T, l *lab) {
		const bounded = "{id: look, action: inspect, expect: {connect_ms: {min: 300, max: 300}}}"
		step := l.last(bounded, "{id: s, action: reconnect, expect: {connect_ms: {max: 299}}}")
		require.Equal(t, "connect_ms: expected at most 299, got 300", step.Message)
		require.Contains(t, l.last(bounded).Message, "this run did not make the connection")
	})
}

func TestPair(t *testing.T) {
	device := tagWith("pairing: {method: passkey, passkey: 012345, identity: 'C0:00:00:00:00:77'}")
	pairs := func(keys string) string { return "{id: bond, action: pair, " + keys + "}" }
	for _, caller := range []hub.Caller{owner, agent} {
		inLabWith(t, device, func(t *testing.T, l *lab) {
			l.grant("write")
			l.caller = caller
			t.Setenv("TAG_PIN", "012345")
			result := l.run(
				"{id: look, "+reads("ffe8", "error: permission_denied")+"}",
				"{id: wrong, action: pair, pin: 999999, expect: {error: permission_denied}}",
				pairs(map[bool]string{true: "pin_env: TAG_PIN", false: "pin: 012345"}[caller.Owner]),
				"{id: secret, "+reads("ffe8", "equals_utf8: secret")+"}",
				sends("a"),
				"{id: again, action: reconnect}",
			)
			require.True(t, result.OK, result.LastFailure())
			require.Equal(t, []string{"61"}, l.device.WrittenHex())
			encoded, err := json.Marshal(result)
			require.NoError(t, err)
			require.NotRegexp(t, `\b(012345|999999)\b`, string(encoded))
		})
	}
	inLabWith(t, device, func(t *testing.T, l *lab) {
		start := func(caller hub.Caller) error {
			_, err := workflow.Run.Run(
				l.ctx,
				l.hub.Hub,
				caller,
				workflow.Request{Loaded: l.load(file(pairs("pin_env: 012345")))},
			)
			return err
		}
		require.NotContains(t, bletest.RequireReason(t, start(owner), ble.ConfigError).Message, "012345")
		bletest.RequireReason(t, start(agent), ble.GuardDenied)
		require.Zero(t, l.device.Activity(tagID).Connects)

		// A passkey that nobody gave is no refusal by the device.
		require.False(t, l.last(pairs("expect: {error: permission_denied}")).OK)
		l.options.AllowWrite = false
		require.Contains(t, l.last(pairs("pin: 012345")).Hint, "add --allow-write")
	})
}

// bot is a button pusher, which answers "press" with ok, "on" with busy, and "off" with neither.
const bot = `
devices:
  - id: C0:00:00:00:00:01
    name: WoHand
    services:
      - uuid: cba20d00-224d-11e6-9fb8-0002a5d5c51b
        characteristics:
          - {uuid: &replies cba20003-224d-11e6-9fb8-0002a5d5c51b, properties: [notify]}
          - uuid: cba20002-224d-11e6-9fb8-0002a5d5c51b
            properties: [write]
            replies:
              - {when: {hex: 570100}, hex: 01ff00, characteristic: *replies}
              - {when: {hex: 570101}, hex: "03", characteristic: *replies}
              - {when: {hex: 570102}, hex: "05", characteristic: *replies}
`

func commands(rest string) string {
	return "{id: s, action: command, " + guards + ", command: " + rest + "}"
}

func withBot(t *testing.T, test func(*testing.T, *lab)) {
	inLabWith(t, bot, func(t *testing.T, l *lab) {
		l.options.Device = tagID
		test(t, l)
	})
}

func TestACommandsReply(t *testing.T) {
	for rest, message := range map[string]string{
		"press, expect: {decoded: {status: ok}, equals_hex: 01ff00}": "",
		"press, expect: {decoded: {status: busy}}":                   "decoded.status: expected busy, got ok",
		"on":                                  "the device refused it: it is busy",
		"on, expect: {error: protocol_error}": "",
		"off":                                 "05, which means neither success nor refusal",
		"off, expect: {decoded: {status: unsupported}}": "",
	} {
		withBot(t, func(t *testing.T, l *lab) {
			step := l.last(look, commands(rest))
			require.Equal(t, message == "", step.OK, "%s: %s", rest, step.Message)
			require.Contains(t, step.Message, message)
			require.Len(t, l.device.Writes(), 1)
		})
	}
}

func TestACommandNeedsEveryGuard(t *testing.T) {
	text := file(look, commands("press"))
	for name, spoil := range map[string]func(l *lab) string{
		"no flag":      func(l *lab) string { l.options.AllowWrite = false; return text },
		"no policy":    func(*lab) string { return strings.Replace(text, policy, "", 1) },
		"other device": func(*lab) string { return strings.Replace(text, tagID, "C0:00:00:00:00:02", 1) },
		"no grant":     func(l *lab) string { l.caller = agent; return text },
		"Stop":         func(l *lab) string { l.pressStop(); return text },
		"cap": func(l *lab) string {
			_, err := l.hub.Grant(l.ctx, owner, admin.GrantRequest{Device: tagID, MaxPercent: new(0.0)})
			require.NoError(t, err)
			return text
		},
	} {
		withBot(t, func(t *testing.T, l *lab) {
			require.Equal(t, ble.GuardDenied, l.runFile(spoil(l)).Reason, name)
			require.Empty(t, l.device.Writes())
		})
	}
}

func TestStoppingTheDeviceEndsItsCommands(t *testing.T) {
	withBot(t, func(t *testing.T, l *lab) {
		l.options.Repeat = 10
		time.AfterFunc(7*time.Second, func() {
			_, err := l.hub.StopDevice(l.ctx, owner, hub.StopDeviceRequest{Device: tagID})
			assert.NoError(t, err)
		})
		result := l.run(look, commands("press"), "{id: nap, action: sleep, duration: 5}")
		require.Equal(t, []string{"570100", "570100"}, l.device.WrittenHex())
		require.Equal(t, []any{false, 2, 0}, []any{result.OK, result.Soak.RoundCount, result.Soak.FailedRoundCount})
	})
}

func TestReconnectingIsNoStopOfADeviceThatMoves(t *testing.T) {
	const vibrator = "devices: {id: " + tagID + `, name: ST462A, services: {uuid: ffe0, characteristics:
  {uuid: ffe1, properties: [write, write-without-response]}}}`
	inLabWith(t, vibrator, func(t *testing.T, l *lab) {
		l.options.Device, l.options.Repeat = tagID, 3
		_, err := l.hub.Grant(l.ctx, owner, admin.GrantRequest{Device: tagID, Unlock: []string{drive.RawLock}})
		require.NoError(t, err)
		result := l.run(look, sends("a"))
		require.True(t, result.OK, result.LastFailure())
	})
}
