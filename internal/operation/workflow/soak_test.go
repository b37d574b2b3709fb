package workflow_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

func TestASoakGoesOnAndGroupsItsFailures(t *testing.T) {
	device := tagWith("write_faults: [{writes: [3, 7], error: 0x0e}, {writes: 5, error: 0x80}, {writes: 9, hang: 2s}]")
	inLabWith(t, device, func(t *testing.T, l *lab) {
		var told []int
		l.options.Repeat = 10
		l.options.OnResult = func(step *report.StepResult) { told = append(told, step.Round) }
		text := file(look, "{id: ask, until: {contains_utf8: OK}, "+asks("late", "latency_ms: {max: 5000}")+"}",
			"{id: end, action: inspect}")
		result := l.runFile(text)

		require.Equal(t, report.Soak{RoundCount: 10, FailedRoundCount: 3, FirstFailedRound: 3}, *result.Soak)
		require.Equal(t, []any{false, "ask", 6}, []any{result.OK, *result.FailedStep, result.ExitCode})
		require.Equal(t, []int{3, 5}, told)
		require.Equal(t, 10, l.device.Activity(tagID).Connects)
		ask := result.Steps[2].Statistics
		require.Equal(t, []int{10, 3, 7}, []int{ask.RunCount, ask.FailedCount, result.Steps[3].Statistics.RunCount})
		require.Equal(t,
			report.Percentiles{Count: 7, Min: 30, P50: 30, P90: 2030, P95: 2030, P99: 2030, Max: 2030},
			ask.Percentiles["latency_ms"])
		require.Equal(t, []string{
			"2 failures, first in round 3: the device refused with ATT error 0x0e (unlikely error)",
			"1 failure, first in round 5: the device refused with ATT error 0x80 (a code of its own)",
		}, lists.Map(ask.Failures, (*report.FailureGroup).String))

		got := junitOf(t, l.load(text), result, nil)
		require.Equal(t, []int{4, 1}, []int{got.Tests, got.Errors})
		require.Contains(t, got.Cases[2].Output, "10 runs, 3 failed\n2 failures, first in round 3")
		require.Subset(t, got.Properties, []property{{"ask.latency_ms.p90", "2030"}, {"failed_round_count", "3"}})
	})
}

func TestASoakCountsTheRoundsThatCannotConnect(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		l.options.Repeat = 4
		l.options.OnRound = func(round int) {
			l.radio.refusal = nil
			if round == 2 {
				l.radio.refusal = func() error { return ble.Errorf(ble.DeviceUnavailable, "no answer") }
			}
		}
		result := l.run(look)
		require.Equal(t, report.Soak{RoundCount: 4, FailedRoundCount: 1, FirstFailedRound: 2}, *result.Soak)
		require.Equal(
			t,
			[]any{"(connect)", 4, 3},
			[]any{*result.FailedStep, result.ExitCode, result.Steps[1].Statistics.RunCount},
		)
	})
}

func TestHowASoakEnds(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*lab)
		rounds  int
		reason  ble.Reason
	}{
		"its time":                       {func(l *lab) { l.options.For = 25 * time.Second }, 3, ""},
		"its rounds":                     {func(l *lab) { l.options.Repeat = 2 }, 2, ""},
		"Stop":                           {func(l *lab) { time.AfterFunc(25*time.Second, l.pressStop) }, 2, ble.GuardDenied},
		"not a Stop that was on already": {func(l *lab) { l.options.Repeat = 2; l.pressStop() }, 2, ""},
		"Ctrl-C": {func(l *lab) {
			var cancel context.CancelFunc
			l.ctx, cancel = context.WithCancel(l.ctx)
			time.AfterFunc(25*time.Second, cancel)
		}, 2, ble.Cancelled},
		"an agent's limit": {func(l *lab) { l.caller = agent }, 59, ble.Timeout},
	} {
		inLab(t, func(t *testing.T, l *lab) {
			l.options.For = time.Hour
			c.prepare(l)
			text := file("{id: nap, action: sleep, duration: 10.1}")
			result := l.runFile(text)
			require.Equal(
				t,
				[]any{c.rounds, 0, c.reason, c.reason == "", c.reason != ""},
				[]any{
					result.Soak.RoundCount,
					result.Soak.FailedRoundCount,
					result.Reason,
					result.OK,
					result.Soak.EndReason != "",
				},
				name,
			)
			require.Equal(t, c.rounds, result.Steps[1].Statistics.RunCount, name)
			require.Equal(t, result.OK, junitOf(t, l.load(text), result, nil).Errors == 0, name)
		})
	}
}

func TestASoakEndsAtAGuardButNotAtAnUnmetRequirement(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		l.options = workflow.Options{Repeat: 5}
		result := l.run(look, sends("a"))
		require.Equal(t, []any{1, 2}, []any{result.Soak.RoundCount, result.ExitCode})
		failing := "{id: look, continue_on_failure: true, " + reads("2a19", "equals_hex: 00") + "}"
		require.Equal(t, 5, l.run(failing, sends("a")).Soak.FailedRoundCount)
	})
}

// BenchmarkRun times the simulator's reads, with their audit log, as one long workflow and as a soak.
func BenchmarkRun(b *testing.B) {
	for _, c := range []struct{ steps, rounds int }{{10_000, 0}, {3, 1000}} {
		b.Run(fmt.Sprintf("%d steps, %d rounds", c.steps, max(c.rounds, 1)), func(b *testing.B) {
			var steps []string
			for i := range c.steps {
				steps = append(steps, fmt.Sprintf("{id: s%d, %s}", i, reads("2a19", "equals_hex: 64")))
			}
			h := hubtest.New(bletest.NewPeripheral(b, tag), store.New(b.TempDir()), hub.DefaultTenant, hub.Settings{})
			defer h.Close()
			for b.Loop() {
				w, err := parse(file(steps...))
				require.NoError(b, err)
				request := workflow.Request{Loaded: w, Options: workflow.Options{Repeat: c.rounds}}
				result, err := workflow.Run.Run(b.Context(), h.Hub, owner, request)
				require.NoError(b, err)
				require.True(b, result.OK)
			}
		})
	}
}
