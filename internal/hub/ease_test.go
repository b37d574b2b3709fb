package hub_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

const vibrate4 = "55030000010400"

// ease eases the motor off from the owner's other process.
func (l lab) ease(percent float64) *stops.Status {
	l.t.Helper()
	status, err := control.Ease.Run(
		l.t.Context(),
		l.shell.Hub,
		owner,
		control.EaseRequest{ID: motorID, Percent: percent},
	)
	require.NoError(l.t, err)
	return status
}

func onStrongBench(t *testing.T, test func(*testing.T, bench)) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.limit(admin.GrantRequest{MaxPercent: new(100.0)})
		test(t, b)
	})
}

func TestEasingOffLowersARunAtOnceAndBindsTheAgent(t *testing.T) {
	onStrongBench(t, func(t *testing.T, b bench) {
		b.set("vibrate", 80, 60)
		time.Sleep(10 * time.Second)
		status := b.ease(50)
		require.Equal(t, []int{2}, status.Running[0].Pattern.Levels)
		time.Sleep(time.Second)
		require.InDelta(t, 10, b.timesOf(vibrate2)[0], 0.2)
		require.Equal(
			t,
			[]string{vibrate4, vibrate2},
			slices.Compact(b.received(motorID)),
			"it was not stopped between",
		)

		_, err := b.trySet("vibrate", 60, 10)
		require.ErrorContains(t, err, "the owner has eased this run off")
		require.InDelta(t, 50, b.status().Eased.MaxPercent, 0)
		signals, err := asAgent(b.lab, control.CheckSignals, control.SignalsRequest{})
		require.NoError(t, err)
		require.Equal(t, motorID, signals.Eased[0].Device)
		b.ease(90)
		require.InDelta(t, 50, b.status().Eased.MaxPercent, 0, "a late request cannot raise it")

		time.Sleep(50 * time.Second)
		require.InDelta(t, 60, b.timesOf(vibrate0)[0], 0.2, "it ends when it was due to")
		b.requireStopped()
		require.Nil(t, b.set("vibrate", 80, 1).Eased, "the next run has the whole cap")
	})
}

func TestAnAgentCannotGetRoundAnEasedLevel(t *testing.T) {
	onStrongBench(t, func(t *testing.T, b bench) {
		b.set("vibrate", 80, 20)
		b.ease(20)
		b.stop(motorID)
		_, err := b.trySet("vibrate", 80, 20)
		require.Equal(t, ble.GuardDenied, ble.AsError(err).Reason, "stopping does not lift it")
		require.NotNil(t, b.set("vibrate", 20, 100).Eased)
		time.Sleep(90 * time.Second)
		_, err = b.trySet("suck", 80, 20)
		require.Equal(t, ble.GuardDenied, ble.AsError(err).Reason, "a longer program prolongs it")

		_, err = b.Stop(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		_, err = b.Arm(t.Context(), owner, admin.ArmRequest{})
		require.NoError(t, err)
		b.set("vibrate", 80, 20)
		b.ease(20)
		_, err = admin.ChangeSettings.Run(t.Context(), b.Hub.Hub, owner, admin.Change{ID: motorID, LiftEase: true})
		require.NoError(t, err)
		time.Sleep(5 * time.Second)
		require.Equal(t, vibrate1, slices.Compact(b.received(motorID))[len(slices.Compact(b.received(motorID)))-1],
			"lifting it makes nothing stronger by itself")
		b.set("vibrate", 80, 1)
	})
}

func TestAnEasedPatternKeepsItsShapeAndItsPlace(t *testing.T) {
	for _, repeat := range []bool{false, true} {
		onStrongBench(t, func(t *testing.T, b bench) {
			_, err := b.PlaySequence(t.Context(), agent, control.SequenceRequest{
				PrimaryValuesPercent: []float64{80, 40, 80},
				StepDurationSeconds:  4,
				Repeat:               repeat,
				Driving:              drivingFor(motorID, 18),
			})
			require.NoError(t, err)
			time.Sleep(5 * time.Second)
			require.Equal(t, []int{2, 1, 2}, b.ease(40).Running[0].Pattern.Levels)
			time.Sleep(20 * time.Second)
			want, end := []string{vibrate4, vibrate2, vibrate1, vibrate2}, 12.0
			if repeat {
				want, end = append(want, vibrate1), 18
			}
			require.Equal(t, slices.Concat(want, motorStop), slices.Compact(b.received(motorID)))
			afterEasing := slices.DeleteFunc(b.timesOf(vibrate2), func(at float64) bool { return at < 6.5 })
			require.InDelta(t, 8, afterEasing[0], 0.2)
			require.InDelta(t, end, b.timesOf(vibrate0)[0], 0.2)
		})
	}
}

func TestEasingBelowTheFirstStepStopsTheDevice(t *testing.T) {
	for _, percent := range []float64{0, 10} {
		onStrongBench(t, func(t *testing.T, b bench) {
			b.set("vibrate", 80, 60)
			require.Empty(t, b.ease(percent).Running)
			b.requireStopped()
			require.Equal(t, "the owner eased it off", b.status().LastStop.Reason)
		})
	}
}

func TestEasingTurnsOffOnlyTheOutputThatCannotGoSoLow(t *testing.T) {
	onStrongBench(t, func(t *testing.T, b bench) {
		driving := drivingFor(motorID, 60)
		driving.Output = "suck"
		request := control.StrengthRequest{PrimaryPercent: new(80.0), SecondaryPercent: new(80.0), Driving: driving}
		_, err := b.SetStrength(t.Context(), agent, request)
		require.NoError(t, err)
		b.ease(10)
		time.Sleep(time.Second)
		before := len(b.received(motorID))
		time.Sleep(5 * time.Second)
		require.Subset(t, []string{"550400000119aa", "55140000000000"}, b.received(motorID)[before:])
		require.Contains(t, b.received(motorID)[before:], "550400000119aa")
	})
}

func TestARunThatCannotBeEasedOffInTimeIsStopped(t *testing.T) {
	onStrongBench(t, func(t *testing.T, b bench) {
		b.set("vibrate", 80, 60)
		b.queryTakes.Store(int64(5 * time.Second))
		b.ease(40)
		require.InDelta(t, 1.5, b.timesOf(vibrate0)[0], 0.3)
		b.queryTakes.Store(0)
		b.requireStopped()
	})
}

func TestACommandLineStillStopsARunThatWasEasedOff(t *testing.T) {
	onStrongBench(t, func(t *testing.T, b bench) {
		ctx, interrupt := context.WithTimeout(t.Context(), 10*time.Second)
		defer interrupt()
		time.AfterFunc(5*time.Second, func() { b.ease(20) })
		attending := owner
		attending.OnRunning = func(results.Result, time.Duration) {}
		request := control.StrengthRequest{PrimaryPercent: new(80.0), Driving: drivingFor(motorID, 60)}
		result, err := b.SetStrength(ctx, attending, request)
		require.NoError(t, err)
		require.Equal(t, "it was interrupted", result.Stopped.Reason)
		require.Equal(t, slices.Concat([]string{vibrate4, vibrate1}, motorStop), slices.Compact(b.received(motorID)))
	})
}

func TestTheOwnerTriesAnOutputWithinTheLimitsAndWithoutAGrant(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(motorID, "none")
		try := func(percent float64) error {
			request := control.TryOutputRequest{ID: motorID, Output: "vibrate", Percent: &percent}
			_, err := control.TryOutput.Run(t.Context(), b.Hub.Hub, owner, request)
			return err
		}
		require.ErrorContains(t, try(40), "above the cap")
		require.NoError(t, try(20))
		time.Sleep(5 * time.Second)
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), slices.Compact(b.received(motorID)))
		require.InDelta(t, 3, b.timesOf(vibrate0)[0], 0.2)
	})
}
