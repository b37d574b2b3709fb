package hub_test

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

func TestAnOutputIsKeptAliveAndEndsAtItsDeadlineUnasked(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		result := b.set("", 20, 4)
		require.Equal(t, []control.AppliedOutput{
			{Output: "vibrate", Class: "body", Percent: 20, Level: 1, Steps: 5, Mode: 1},
		}, result.Applied)
		time.Sleep(time.Second)
		require.InDelta(t, 3, *b.status().AutoStopRemainingSeconds, 0)
		time.Sleep(time.Minute)
		require.Equal(t, slices.Concat([]string{vibrate1, vibrate1, vibrate1}, motorStop), b.received(motorID))
		require.Equal(t, []float64{0, 1.5, 3}, b.timesOf(vibrate1))
		require.Equal(t, []float64{4}, b.timesOf(vibrate0))
		require.Nil(t, b.status().ActiveControl)
		require.Equal(t, "its time was up", b.status().LastStop.Reason)
	})
}

func TestDefaultDurationsNeverPassTheOwnersMaximum(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		require.InDelta(t, 300, *b.set("", 20, 0).DurationSeconds, 0)
		mode, err := b.SetMode(t.Context(), agent, control.ModeRequest{Mode: 7, Driving: drivingFor(motorID, 0)})
		require.NoError(t, err)
		require.InDelta(t, 600, *mode.DurationSeconds, 0)
		require.Equal(t, []string{vibrate1, "55030000070100"}, b.received(motorID))

		b.stop(motorID)
		b.limit(admin.GrantRequest{MaxDurationSeconds: new(10.0)})
		require.InDelta(t, 10, *b.set("", 20, 0).DurationSeconds, 0)
		time.Sleep(10*time.Second + time.Millisecond)
		b.requireStopped()
	})
}

func TestARunningOutputIsNotIdle(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.set("", 20, 200)
		time.Sleep(199 * time.Second)
		require.Empty(t, b.timesOf(vibrate0))
		require.Equal(t, 1, b.device.Activity(motorID).Connects)
	})
}

func TestARepeatedCallDoesNotRunTwiceAsLong(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() { b.set("", 20, 2) })
		}
		both.Wait()
		time.Sleep(time.Minute)
		require.Equal(t, []float64{2}, b.timesOf(vibrate0))
		b.requireStopped()
	})
}

func TestACommandWhoseReplyWasLostIsNotSentAgain(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.radio.loseReplies.Store(1)
		_, err := b.RunCommand(t.Context(), agent, control.CommandRequest{
			Command: "on", Controlled: control.Controlled{Device: lampID, Timeout: 10},
		})
		require.ErrorContains(t, err, "outcome unknown")
		time.Sleep(time.Minute)
		require.Equal(t, []string{"cc2333"}, b.received(lampID))
	})
}

func TestANewRequestTurnsOffWhatItNoLongerNames(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.set("vibrate", 20, 2)
		time.Sleep(time.Second)
		b.set("suck", 10, 2)
		time.Sleep(time.Minute)
		const suck = "550400000119aa"
		require.Equal(t, slices.Concat(
			[]string{vibrate1, vibrate0, suck, suck},
			[]string{suck0, vibrate0, "55140000000000", "55090000000000"},
		), b.received(motorID))
		require.Equal(t, []float64{1, 3.5}, b.timesOf(vibrate0),
			"the profile wants half a second after a motor is turned off")
	})
}

func TestPatternsKeepTimeOnASlowDevice(t *testing.T) {
	onBench(t, "latency: 30ms", func(t *testing.T, b bench) {
		b.limit(admin.GrantRequest{MaxPercent: new(40.0)})
		_, err := b.PlaySequence(t.Context(), agent, control.SequenceRequest{
			PrimaryValuesPercent: []float64{20, 40}, StepDurationSeconds: 0.1,
			Repeat: true, Driving: drivingFor(motorID, 60),
		})
		require.NoError(t, err)
		require.Less(t, time.Since(b.began), 100*time.Millisecond, "it returns at once")
		time.Sleep(61 * time.Second)
		for i, at := range b.timesOf(vibrate2) {
			require.InDelta(t, 0.1+0.2*float64(i), at, 1e-6)
		}
		require.Len(t, b.timesOf(vibrate2), 300)
		b.requireStopped()
	})
}

func TestWhatEachPatternSends(t *testing.T) {
	suck := func(level string) string { return "5504000001" + level + "aa" }
	sucking := drivingFor(motorID, 0.45)
	sucking.Output = "suck"
	for name, c := range map[string]struct {
		play func(bench) error
		want []string
	}{
		"a sequence, once through": {func(b bench) error {
			return errorOf(b.PlaySequence(b.t.Context(), agent, control.SequenceRequest{
				PrimaryValuesPercent: []float64{20, 0, 20}, StepDurationSeconds: 1, Driving: drivingFor(motorID, 0),
			}))
		}, []string{vibrate1, vibrate0, vibrate1}},
		"a held secondary": {func(b bench) error {
			return errorOf(b.PlaySequence(b.t.Context(), agent, control.SequenceRequest{
				PrimaryValuesPercent: []float64{20, 0}, SecondaryValuesPercent: []float64{20},
				StepDurationSeconds: 1, Driving: drivingFor(motorID, 0),
			}))
		}, []string{vibrate1, "55140000010100", vibrate0, "55140000010100"}},
		"a pulse": {func(b bench) error {
			return errorOf(b.Pulse(b.t.Context(), agent, control.PulseRequest{
				LowPercent: 10, HighPercent: 20, IntervalMS: 200, Driving: sucking,
			}))
		}, []string{suck("19"), suck("33"), suck("19")}},
		"a wave": {func(b bench) error {
			return errorOf(b.PlayWave(b.t.Context(), agent, control.WaveRequest{
				ValuesPercent: []float64{10, 20}, PeriodSeconds: 0.4, Driving: sucking,
			}))
		}, []string{suck("19"), suck("26"), suck("33"), suck("26"), suck("19")}},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				require.NoError(t, c.play(b))
				time.Sleep(time.Minute)
				stop := suckStop
				if c.want[0] == vibrate1 {
					stop = motorStop
				}
				require.Equal(t, slices.Concat(c.want, stop), b.received(motorID)[:len(c.want)+len(motorStop)])
				b.requireStopped()
			})
		})
	}
}

func TestBadInputSendsNothingAndLeavesTheProgramAsItWas(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.set("", 20, 10)
		ctx, driving := t.Context(), drivingFor(motorID, 0)
		sequence := func(primary, secondary []float64, step float64) error {
			return errorOf(b.PlaySequence(ctx, agent, control.SequenceRequest{
				PrimaryValuesPercent:   primary,
				SecondaryValuesPercent: secondary,
				StepDurationSeconds:    step,
				Driving:                driving,
			}))
		}
		for _, err := range []error{
			errorOf(b.trySet("", -1, 0)), errorOf(b.trySet("", math.NaN(), 0)), errorOf(b.trySet("", math.Inf(1), 0)),
			errorOf(b.trySet("", 20, -1)),
			errorOf(b.trySet("", 20, math.NaN())),
			errorOf(b.trySet("", 20, 1e300)),
			errorOf(b.trySet("spin", 20, 0)),
			sequence(make([]float64, 201), nil, 1),
			sequence(nil, nil, 1),
			sequence([]float64{0, 0, 0}, []float64{0, 0}, 1),
			sequence([]float64{0}, nil, 0.05), sequence([]float64{0}, nil, 31),
			errorOf(b.SetMode(ctx, agent, control.ModeRequest{Mode: 11, Driving: driving})),
			errorOf(b.SetMode(ctx, agent, control.ModeRequest{Driving: driving})),
			errorOf(b.Pulse(ctx, agent, control.PulseRequest{LowPercent: 20, IntervalMS: 500, Driving: driving})),
			errorOf(b.PlayWave(ctx, agent, control.WaveRequest{
				ValuesPercent: []float64{0, math.NaN()}, PeriodSeconds: 1, Driving: driving,
			})),
			errorOf(b.RunCommand(ctx, agent, control.CommandRequest{Command: "spin", Controlled: driving.Controlled})),
		} {
			bletest.RequireReason(t, err, ble.ConfigError)
		}
		for _, err := range []error{
			errorOf(b.trySet("", 20.01, 0)),
			errorOf(b.trySet("", 20, 901)),
			errorOf(b.trySet("suck_steps", 20, 0)),
			sequence([]float64{0, 21}, nil, 1),
			// No step of this wave falls on its peak.
			errorOf(b.PlayWave(ctx, agent, control.WaveRequest{
				ValuesPercent: []float64{0, 90, 0, 0}, PeriodSeconds: 0.2, Driving: driving,
			})),
		} {
			bletest.RequireReason(t, err, ble.GuardDenied)
		}
		time.Sleep(time.Minute)
		require.Equal(t, slices.Concat(slices.Repeat([]string{vibrate1}, 7), motorStop), b.received(motorID))
		require.Equal(t, []float64{10}, b.timesOf(vibrate0))
	})
}

func TestALampStaysAsSetUnlessItIsTimed(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		const full, dark = "56000000ff0faa", "56000000000faa"
		require.NoError(t, errorOf(b.SetStrength(t.Context(), agent, control.StrengthRequest{
			PrimaryPercent: new(100.0), Driving: drivingFor(lampID, 0),
		})))
		require.NoError(t, errorOf(b.DisconnectDevice(t.Context(), agent, hub.StopDeviceRequest{Device: lampID})))
		time.Sleep(time.Hour)
		require.Equal(t, []string{full}, b.received(lampID))

		require.NoError(t, errorOf(b.SetStrength(t.Context(), agent, control.StrengthRequest{
			PrimaryPercent: new(100.0), Driving: drivingFor(lampID, 5),
		})))
		time.Sleep(time.Minute)
		require.Equal(t, []string{full, full, dark}, b.received(lampID))
	})
}

func TestTheDeviceMayBeLeftOutOnlyWhenThereIsOne(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		anonymous := func() error {
			return errorOf(b.SetStrength(t.Context(), agent, control.StrengthRequest{
				PrimaryPercent: new(20.0), Driving: drivingFor("", 1),
			}))
		}
		connect := func(id string) error {
			return errorOf(b.ConnectDevice(t.Context(), agent, control.ConnectDeviceRequest{Device: id, Timeout: 10}))
		}
		bletest.RequireReason(t, anonymous(), ble.DeviceUnavailable)
		require.Equal(t, []string{motorID, twinID, lampID},
			bletest.RequireReason(t, connect(""), ble.DeviceUnavailable).Details["candidates"])
		require.NoError(t, errors.Join(connect(motorID), anonymous(), connect(twinID)))
		bletest.RequireReason(t, anonymous(), ble.DeviceUnavailable)
		require.Equal(t, []string{vibrate1}, b.device.WrittenHex())
	})
}

func TestTheOwnerSeesWhoRunsWhatAndWhy(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		driving := drivingFor(motorID, 5)
		driving.Reason = "a \x1b[31mtest"
		require.NoError(t, errorOf(b.SetStrength(t.Context(), agent, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: driving,
		})))
		status, err := b.shell.Status(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		running := status.Running[0]
		require.Equal(t, []string{"vibrate 20% mode 1", "agent", ble.CleanText(driving.Reason)},
			[]string{running.Outputs, running.Actor, running.Reason})

		time.Sleep(6 * time.Second)
		audit, err := b.shell.Audit(t.Context(), owner, activity.Request{Limit: 2})
		require.NoError(t, err)
		require.Equal(t, []string{"its time was up", running.Reason},
			[]string{audit.Entries[0].Detail, audit.Entries[1].Reason})
	})
}

func TestASequenceThatStartsLateStillPlaysItsLastStep(t *testing.T) {
	onBench(t, "latency: 150ms", func(t *testing.T, b bench) {
		b.set("suck", 20, 0)
		_, err := b.PlaySequence(t.Context(), agent, control.SequenceRequest{
			PrimaryValuesPercent: []float64{20}, StepDurationSeconds: 0.1, Driving: drivingFor(motorID, 0),
		})
		require.NoError(t, err)
		time.Sleep(2 * time.Second)
		require.Equal(t, "its sequence ended", b.status().LastStop.Reason)
		require.Len(t, b.timesOf(vibrate1), 1)
	})
}
