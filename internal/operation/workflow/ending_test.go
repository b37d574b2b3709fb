package workflow_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func (l *lab) pressStop() {
	_, err := l.hub.Stop(l.t.Context(), owner, hub.NoParameters{})
	assert.NoError(l.t, err)
}

const awaitsRestart = "{id: nap, action: sleep, duration: 2, expect: {disconnect: true}}"

func TestALinkThatIsLostDuringASleepFailsIt(t *testing.T) {
	const sleeps = "{id: s, action: sleep, duration: 5}"
	inLabWith(t, tagWith("disconnect_after: 2s"), func(t *testing.T, l *lab) {
		step := l.last(sleeps)
		require.Equal(t, []any{ble.DeviceUnavailable, int64(2000)}, []any{step.Reason, step.DurationMS})
	})
	inLab(t, func(t *testing.T, l *lab) {
		step := l.last(look, sends("reboot"), awaitsRestart, sleeps)
		require.Equal(t, []any{true, int64(5000)}, []any{step.OK, step.DurationMS}, "it was lost before")
	})
}

func TestOnlyTheDeviceSatisfiesAnExpectedError(t *testing.T) {
	// Every message has an e in it.
	const expect = ", expect: {error: {message_contains: e}}}"
	const slowWrite = "{id: s, action: write, characteristic: ffe7, value: {hex: 01}, " + guards + expect
	for name, c := range map[string]struct {
		spoil  func(*lab)
		reason ble.Reason
	}{
		"no confirmation": {func(l *lab) { l.options.AllowWrite = false }, ble.GuardDenied},
		"no access":       {func(l *lab) { l.caller = agent }, ble.GuardDenied},
		"Stop before":     {(*lab).pressStop, ble.GuardDenied},
		"Stop during":     {func(l *lab) { time.AfterFunc(time.Second, l.pressStop) }, ble.GuardDenied},
		"cancelled": {func(l *lab) {
			var cancel context.CancelFunc
			l.ctx, cancel = context.WithCancel(l.ctx)
			time.AfterFunc(time.Second, cancel)
		}, ble.Cancelled},
		"the caller's own timeout": {func(l *lab) {
			var cancel context.CancelFunc
			l.ctx, cancel = context.WithTimeout(l.ctx, time.Second)
			l.t.Cleanup(cancel)
		}, ble.Timeout},
	} {
		inLab(t, func(t *testing.T, l *lab) {
			c.spoil(l)
			result := l.run(look, slowWrite)
			require.Equal(t, []any{false, c.reason}, []any{result.OK, result.Reason}, name)
		})
	}
	inLab(t, func(t *testing.T, l *lab) {
		step := l.last(look, sends("reboot"), awaitsRestart, "{id: s, "+reading+expect[2:])
		require.Equal(t, ble.DeviceUnavailable, step.Reason)
	})
	inLab(t, func(t *testing.T, l *lab) {
		step := asJSON(t, l.last(look, "{id: s, "+asks("refuse", "error: protocol_error")+"}"))
		require.Equal(t, true, step["ok"])
		require.Subset(t, step["expected_error"].(args)["details"], args{"att_error": float64(0x81)})
	})
}

func TestExpectedDisconnect(t *testing.T) {
	const lost = "expect: {disconnect: true}"
	write := func(text string) string { return writing + guards + ", value: {text: " + text + "}, " }
	for _, c := range []struct {
		step, message string
		takes         int64
	}{
		{write("reboot") + lost, "", 1000},
		{asks("reboot", "disconnect: true, joined: {equals_utf8: bye}"), "", 1000},
		{asks("reboot", "disconnect: true") + ", until: {equals_utf8: bye}", "", 1000},
		{asks("reboot", "disconnect: true, joined: {equals_utf8: ok}"), "joined.equals_utf8", 1000},
		{write("stay") + lost, "disconnect: expected a disconnect within 10s, got a link that stayed up", 10_000},
		{write("reboot") + "deadline: 0.5, " + lost, "within 500ms, got a link that stayed up", 500},
		{asks("stay", "disconnect: true") + ", duration: 2", "within 2s, got a link that stayed up", 2000},
		{asks("burst", "disconnect: true") + ", until: {equals_utf8: ok}", "a link that stayed up", 5000},
		{"action: sleep, duration: 3, " + lost, "a link that stayed up", 3000},
		{write("refuse") + lost, "the device refused", 0},
		{"action: write, characteristic: ffe7, value: {hex: 01}, " + guards + ", " + lost, "outcome unknown", 20_000},
	} {
		inLab(t, func(t *testing.T, l *lab) {
			step := l.last(look, "{id: s, "+c.step+"}")
			require.Equal(
				t,
				[]any{c.message == "", c.takes},
				[]any{step.OK, step.DurationMS},
				"%s: %s",
				c.step,
				step.Message,
			)
			require.Contains(t, step.Message, c.message)
			require.Equal(t, step.OK, step.Disconnected != "")
		})
	}
}

func TestAnAcknowledgementMayBeLostToTheRestart(t *testing.T) {
	restarting := tagWith("disconnect_after: 2s", "write_faults: {from: 1, hang: until_disconnect, received: at_once}")
	for step, message := range map[string]string{
		written + "expect: {disconnect: true}":                         "",
		asks("burst", "disconnect: true, joined: {contains_utf8: ok}"): "",
		asks("burst", "disconnect: true, joined: {contains_utf8: no}"): "joined.contains_utf8",
		written: "outcome unknown",
	} {
		inLabWith(t, restarting, func(t *testing.T, l *lab) {
			result := l.run(look, "{id: s, "+step+"}", "{id: back, action: reconnect}")
			require.Equal(t, message == "", result.OK, "%s: %s", step, result.Steps[1].Message)
			require.Contains(t, result.Steps[1].Message, message)
			require.True(t, !result.OK || result.Steps[1].Unacknowledged)
			require.Len(t, l.device.Writes(), 1)
		})
	}
}

func TestOnlyTheDeviceSatisfiesAnExpectedDisconnect(t *testing.T) {
	const awaits = "{id: s, action: sleep, duration: 5, expect: {disconnect: true}}"
	inLab(t, func(t *testing.T, l *lab) {
		step := l.last(look, sends("reboot"), awaitsRestart, awaits)
		require.Contains(t, step.Hint, "It had ended before this step")
	})
	inLab(t, func(t *testing.T, l *lab) {
		time.AfterFunc(time.Second, func() {
			_, err := l.hub.SessionClose(l.ctx, owner, diagnose.SessionCloseRequest{Device: tagID})
			assert.NoError(t, err)
		})
		require.Contains(t, l.last(awaits).Message, "closed on request")
	})
	inLabWith(t, tagWith("disconnect_after: 2s"), func(t *testing.T, l *lab) {
		require.True(t, l.last(awaits).OK)
		step := l.last(strings.Replace(awaits, "true", "false", 1))
		require.Equal(t, []any{"disconnect", int64(2000)}, []any{step.Check, step.DurationMS})
	})
}

func TestSleepingKeepsAnIdleLink(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		settings := hub.Settings{DefaultAccess: access.Read, IdleTimeout: 20 * time.Second}
		l.hub = hubtest.New(l.radio, store.New(t.TempDir()), hub.DefaultTenant, settings)
		defer l.hub.Close()
		l.caller = agent
		require.True(t, l.run("{id: nap, action: sleep, duration: 60}", look).OK)
	})
}

func TestStopEndsARunThatWritesEvenIfItIsLifted(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		// Both happen between two of the run's looks at Stop.
		time.AfterFunc(1050*time.Millisecond, func() {
			l.pressStop()
			_, err := l.hub.Arm(l.ctx, owner, admin.ArmRequest{})
			assert.NoError(t, err)
		})
		require.False(t, l.run(look, "{id: nap, action: sleep, duration: 5}", sends("a")).OK)
		require.Empty(t, l.device.Writes())
	})
	inLab(t, func(t *testing.T, l *lab) {
		time.AfterFunc(time.Second, l.pressStop)
		result := l.run(look, "{id: nap, action: sleep, duration: 1h}", sends("a"))
		require.Equal(t, "the owner pressed Stop", result.Steps[1].Message)
		require.Less(t, result.DurationMS, int64(1200))
	})
}
