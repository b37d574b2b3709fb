package hub_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func TestARequestThatWasOvertakenNeverStarts(t *testing.T) {
	for name, overtake := range map[string]func(bench){
		"by a stop":            func(b bench) { b.stop(motorID) },
		"by a stop of all":     func(b bench) { b.stop("") },
		"by a gentler request": func(b bench) { b.set("suck", 1, 5) },
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				early := agent
				early.Tick = hub.Tick()
				overtake(b)
				_, _ = b.SetStrength(t.Context(), early, control.StrengthRequest{
					PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 0),
				})
				time.Sleep(time.Minute)
				require.NotContains(t, b.received(motorID), vibrate1)
			})
		})
	}
}

func TestArmingDoesNotReviveARequestFromBeforeTheStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, strings.Replace(motorWith(""), "name: ST462A\n", "name: ST462A\n    appears_after: 3s\n", 1))
		b.grant(motorID, "control")
		var call sync.WaitGroup
		call.Go(func() { bletest.RequireReason(t, errorOf(b.trySet("", 20, 0)), ble.Cancelled) })
		time.Sleep(time.Second)
		require.NoError(t, errorOf(b.shell.Stop(t.Context(), owner, hub.NoParameters{})))
		require.NoError(t, errorOf(b.shell.Arm(t.Context(), owner, admin.ArmRequest{})))
		call.Wait()
		require.NotContains(t, b.received(motorID), vibrate1)
	})
}

func TestTheseStopWhatAnotherProcessRuns(t *testing.T) {
	for name, act := range map[string]func(bench) error{
		"a stop with no name": func(b bench) error {
			return errorOf(b.shell.StopDevice(b.t.Context(), agent, hub.StopDeviceRequest{}))
		},
		"zero": func(b bench) error {
			return errorOf(b.shell.SetStrength(b.t.Context(), agent, control.StrengthRequest{
				PrimaryPercent: new(0.0), Driving: drivingFor(motorID, 0),
			}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				b.set("", 20, 0)
				require.NoError(t, act(b))
				require.Subset(t, b.received(motorID), motorStop)
				time.Sleep(time.Minute)
				require.Len(t, b.timesOf(vibrate1), 1)
			})
		})
	}
}

func TestAStopWithTheWrongNameStillStopsWhatRuns(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.set("", 20, 0)
		_, err := b.StopDevice(t.Context(), agent, hub.StopDeviceRequest{Device: "ST462", Timeout: 10})
		require.Contains(t, bletest.RequireReason(t, err, ble.DeviceUnavailable).Message,
			"everything that was running has been stopped")
		require.LessOrEqual(t, b.timesOf(vibrate0)[0], 2.0)
		b.requireStopped()
	})
}

func TestTheOwnersStopReachesWhatARawWriteStarted(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(motorID, "write", "raw")
		require.NoError(t, rawWrite(t.Context(), b.Hub, agent, motorID, "ffe1"))
		require.NoError(t, errorOf(b.shell.Stop(t.Context(), owner, hub.NoParameters{})))
		require.Equal(t, slices.Concat([]string{fullSuck}, profileStop), b.received(motorID))
	})
}

func TestAStopEndsWithAWriteThatTheDeviceAcknowledges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, strings.Replace(motorWith(""), "[write]", "[write, write-without-response]", 1))
		b.grant(motorID, "control")
		b.set("", 20, 0)
		require.False(t, b.stop(motorID).Stopped[0].Unacknowledged)
		writes := b.device.Writes()
		require.True(t, writes[len(writes)-1].Response)
		require.Equal(t, motorStop[3], writes[len(writes)-1].Hex)
	})
}

func TestAnUnacknowledgedStopIsSentAgainIfTheLinkIsLostSoonAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, strings.Replace(motorWith(""), "[write]", "[write-without-response]", 1))
		b.grant(motorID, "control")
		b.set("", 20, 0)
		require.True(t, b.stop(motorID).Stopped[0].Unacknowledged)
		time.Sleep(5 * time.Second)
		b.radio.loseLinks()
		time.Sleep(5 * time.Second)
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop, motorStop), b.received(motorID))
	})
}

func TestANewProcessDoesNotResetTheCeiling(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		for _, allowed := range []float64{40, 20} {
			b.Hub = hubtest.New(b.device, store.New(b.dataDir), hub.DefaultTenant, hub.Settings{
				OutputLimits: access.OutputLimits{MaxContinuous: time.Minute},
			})
			require.InDelta(t, allowed, *b.set("", 20, 40).DurationSeconds, 0)
			time.Sleep(41 * time.Second)
			require.NoError(t, b.Close())
		}
	})
}

func TestACommandEndsALightsPattern(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		require.NoError(t, errorOf(b.Pulse(t.Context(), agent, control.PulseRequest{
			LowPercent: 10, HighPercent: 90, IntervalMS: 500, Driving: drivingFor(lampID, 0),
		})))
		require.NoError(t, errorOf(b.RunCommand(t.Context(), agent, control.CommandRequest{
			Command: "on", Controlled: control.Controlled{Device: lampID, Timeout: 10},
		})))
		time.Sleep(time.Minute)
		frames := b.received(lampID)
		require.Equal(t, "cc2333", frames[len(frames)-1])
	})
}

func TestAStopDoesNotWaitForARequestThatWaitsForAnotherProcess(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		require.NoError(t, errorOf(b.shell.SetStrength(t.Context(), owner, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(twinID, 60),
		})))
		b.set("", 20, 60)
		time.Sleep(time.Second)
		refused := make(chan error)
		go func() {
			refused <- errorOf(b.SetStrength(t.Context(), agent, control.StrengthRequest{
				PrimaryPercent: new(20.0), Driving: drivingFor(twinID, 60),
			}))
		}()
		synctest.Wait()
		asked := time.Since(b.began).Seconds()
		b.stop(motorID)
		require.Equal(t, []float64{asked}, b.timesOf(motorStop[0]))
		require.ErrorContains(t, <-refused, "another Gattkeeper process")
	})
}
