package hub_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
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
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func (l lab) press() *stops.Result {
	l.t.Helper()
	result, err := l.shell.Stop(l.t.Context(), owner, hub.NoParameters{})
	require.NoError(l.t, err)
	return result
}

func (l lab) running() []stops.RunningDevice {
	l.t.Helper()
	result, err := l.shell.Status(l.t.Context(), owner, hub.NoParameters{})
	require.NoError(l.t, err)
	return result.Running
}

func (l lab) theRecord() string {
	l.t.Helper()
	paths, err := filepath.Glob(filepath.Join(journalIn(l.dataDir), "*.json"))
	require.NoError(l.t, err)
	require.Len(l.t, paths, 1)
	return paths[0]
}

// leaveRunning leaves the motor on, with its stop owed and no process to send it.
func (b *bench) leaveRunning(output string) {
	b.set(output, 20, 5)
	b.radio.outOfRange.Store(true)
	b.radio.loseLinks()
	require.NoError(b.t, b.Close())
	b.radio.outOfRange.Store(false)
}

func (b *bench) restart(settings hub.Settings) {
	h := hubtest.New(b.radio, store.New(b.dataDir), hub.DefaultTenant, settings)
	b.t.Cleanup(func() { require.NoError(b.t, h.Close()) })
	b.Hub = h
}

func TestAJournalThatFailsEndsWhatRunsAndStartsNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot move a folder that has a locked file in it")
	}
	for name, c := range map[string]struct {
		fail  func(dir string) error
		lasts bool
	}{
		"deleted": {fail: os.RemoveAll},
		"restored from a copy": {fail: func(dir string) error {
			return errors.Join(os.Rename(dir, dir+".old"), os.CopyFS(dir, os.DirFS(dir+".old")))
		}},
		"unusable": {lasts: true, fail: func(dir string) error {
			return errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				b.set("", 20, 0)
				require.NoError(t, c.fail(journalIn(b.dataDir)))
				time.Sleep(26 * time.Millisecond)
				b.requireStopped()
				if c.lasts {
					require.Error(t, errorOf(b.trySet("", 20, 0)))
					require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), b.received(motorID))
					stopped := b.press()
					require.False(t, stopped.OwnerStopped)
					require.Contains(t, stopped.Error.Message, "stop unconfirmed", "it cannot tell what runs")
				}
			})
		})
	}
}

func TestARecordThatCannotBeReadIsAStopThatIsOwed(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		ctx := t.Context()
		b.leaveRunning("")
		require.NoError(t, os.WriteFile(b.theRecord(), []byte(`{"tok`), 0o600))
		b.restart(hub.Settings{DefaultAccess: access.Read})
		require.True(t, b.running()[0].StopUnconfirmed)
		require.ErrorContains(t, errorOf(b.trySet("", 20, 0)), "stop unconfirmed")
		require.Equal(t, []string{vibrate1}, b.received(motorID))

		require.NoError(t, errorOf(b.SetStrength(ctx, agent, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(twinID, 0),
		})))
		stopped := b.press()
		require.True(t, stopped.OwnerStopped)
		require.Len(t, stopped.Stopped, 2, "the record hides no other report")
		require.Equal(t, []any{false, twinID, true},
			[]any{stopped.Stopped[0].Confirmed, stopped.Stopped[1].Device, stopped.Stopped[1].Confirmed})

		require.True(t, b.stop(motorID).Stopped[0].Confirmed)
		require.Equal(t, slices.Concat([]string{vibrate1}, profileStop), b.received(motorID))
		require.Empty(t, b.running())
	})
}

func TestARecordThatCannotBeReadForAWhileIsStillRetried(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.set("", 20, 0)
		b.radio.outOfRange.Store(true)
		b.radio.loseLinks()
		time.Sleep(time.Second)
		require.NoError(t, os.WriteFile(b.theRecord(), nil, 0o600))
		time.Sleep(time.Minute)
		b.radio.outOfRange.Store(false)
		time.Sleep(time.Minute)
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), b.received(motorID))
		require.Empty(t, b.running())
	})
}

func TestOnlyTheOwnersWordForgetsAStopThatIsOwed(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.leaveRunning("")
		require.NoError(t, os.WriteFile(filepath.Join(journalIn(b.dataDir), "0.json"), nil, 0o600))
		time.Sleep(24 * time.Hour)
		require.NoError(t, errorOf(b.shell.Arm(t.Context(), owner, admin.ArmRequest{})))
		require.Len(t, b.running(), 2)
		require.NoError(t, errorOf(b.shell.Arm(t.Context(), owner, admin.ArmRequest{TurnedOffByHand: true})))
		require.Empty(t, b.running())
	})
}

func TestASlowDeviceGetsItsWholeStopWithTheRunningOutputFirst(t *testing.T) {
	onBench(t, "latency: 1500ms", func(t *testing.T, b bench) {
		b.leaveRunning("suck")
		before := len(b.received(motorID))
		require.True(t, b.press().Stopped[0].Confirmed)
		require.Equal(t, suckStop, b.received(motorID)[before:])
	})
}

func TestTheRestBeginsWhenTheStopIsDelivered(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.leaveRunning("")
		time.Sleep(2 * time.Minute)
		b.restart(hub.Settings{OutputLimits: access.OutputLimits{MaxContinuous: time.Minute}})
		require.ErrorContains(t, errorOf(b.trySet("", 20, 0)), "limit on continuous running")
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), b.received(motorID))
		time.Sleep(30 * time.Second)
		b.set("", 20, 0)
	})
}

func TestAStopWaitsForNoDatabaseOrDisk(t *testing.T) {
	for name, stop := range map[string]func(bench){
		"stop_device": func(b bench) { b.stop(motorID) },
		"the owner's Stop": func(b bench) {
			require.NoError(b.t, errorOf(b.Stop(b.t.Context(), owner, hub.NoParameters{})))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				// A guardian that is slow to answer holds the device's part of the journal, as a slow disk would.
				guardian := &fakeGuardian{}
				b.Hub = hubtest.New(b.radio, slowStore(b.dataDir, b.queryTakes), hub.DefaultTenant, hub.Settings{
					Guardian: slowGuardian{guardian},
				})
				defer b.Close()
				b.set("", 20, 0)
				var renewal sync.WaitGroup
				defer renewal.Wait()
				if name == "stop_device" {
					b.queryTakes.Store(int64(time.Minute))
					b.grant(motorID, "control")
					time.Sleep(5 * time.Second) // the next keepalive now waits for the database
				} else {
					guardian.frozen.Store(true)
					renewal.Go(func() { _, _ = b.trySet("", 20, 0) })
					synctest.Wait()
				}
				asked := time.Since(b.began).Seconds()
				stop(b)
				require.Equal(t, []float64{asked}, b.timesOf(vibrate0))
				time.Sleep(5 * time.Minute) // for the queries that have begun
			})
		})
	}
}

// slowGuardian takes its time while it is frozen, and never fails.
type slowGuardian struct{ *fakeGuardian }

func (slowGuardian) Err() error { return nil }

func TestARawWriteThatAStopOvertookIsNeverSent(t *testing.T) {
	for name, stopper := range map[string]func(bench) *hubtest.Hub{
		"in this process": func(b bench) *hubtest.Hub { return b.Hub },
		"in another":      func(b bench) *hubtest.Hub { return b.shell },
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				b.grant(motorID, "write", "raw")
				b.queryTakes.Store(int64(10 * time.Second))
				var writing sync.WaitGroup
				writing.Go(func() {
					payload := diagnose.Payload{
						HexValue:     new(fullSuck),
						Response:     true,
						Confirmation: access.Confirmation{AllowWrite: true, ConfirmDevice: motorID},
					}
					_, err := b.Write(t.Context(), agent, diagnose.WriteRequest{
						Target: hub.Target{Device: motorID, Timeout: 600}, Characteristic: "ffe1", Payload: payload,
					})
					bletest.RequireReason(t, err, ble.Cancelled)
				})
				time.Sleep(time.Second)
				b.queryTakes.Store(0)
				require.NoError(t, errorOf(stopper(b).StopDevice(t.Context(), owner, hub.StopDeviceRequest{
					Device: motorID,
				})))
				writing.Wait()
				require.NotContains(t, b.received(motorID), fullSuck)
			})
		})
	}
}

const motorWithALight = `id: mine
name: A motor with a light
match: {name: Workbench motor}
endpoints:
  control: {service: a0b10100-0000-4000-8000-00c0ffee0000, characteristic: a0b10001-0000-4000-8000-00c0ffee0000}
outputs:
  - {name: motor, class: body, steps: 100, send: "A0 {motor}"}
  - {name: light, class: benign, steps: 100, send: "B0 {light}"}
commands:
  - {name: kick, class: body, momentary: true, lasts: 1s, send: C0}
stop: [A0 00, B0 00]
tests: {device: {name: Workbench motor}, expect: {percent: 20, sends: A0 14}}
`

func onWorkbench(t *testing.T, test func(*testing.T, bench, model)) {
	m := model{"Workbench motor", "a0b10100-0000-4000-8000-00c0ffee0000", "a0b10001-0000-4000-8000-00c0ffee0000"}
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, m.simulation())
		b.installProfile(motorWithALight)
		b.grant(motorID, "write", "raw")
		test(t, b, m)
	})
}

func TestAHarmlessSequenceDoesNotDropARawWritesStop(t *testing.T) {
	onWorkbench(t, func(t *testing.T, b bench, m model) {
		require.NoError(t, b.writeTo(m, agent, "a064"))
		require.True(t, b.running()[0].Untimed)
		driving := drivingFor(motorID, 0)
		driving.Output = "light"
		require.NoError(t, errorOf(b.PlaySequence(t.Context(), agent, control.SequenceRequest{
			PrimaryValuesPercent: []float64{50, 60}, StepDurationSeconds: 1, Driving: driving,
		})))
		time.Sleep(time.Minute)
		b.press()
		require.Equal(t, []string{"a064", "b032", "b03c", "b000", "a000"}, b.received(motorID))
	})
}

func TestCommandsThatMoveCountTowardsTheCeiling(t *testing.T) {
	onWorkbench(t, func(t *testing.T, b bench, _ model) {
		b.restart(hub.Settings{OutputLimits: access.OutputLimits{MaxContinuous: 10 * time.Second}})
		kick := func() error {
			return errorOf(b.RunCommand(t.Context(), agent, control.CommandRequest{
				Command: "kick", Controlled: drivingFor(motorID, 0).Controlled,
			}))
		}
		for range 150 {
			_ = kick()
			time.Sleep(100 * time.Millisecond)
		}
		require.LessOrEqual(t, slices.Max(b.timesOf("c0")), 9.0, "the last one ends within 10 s")
		require.ErrorContains(t, kick(), "limit on continuous running")
		time.Sleep(30 * time.Second)
		require.NoError(t, kick())
	})
}

func TestARawWriteThatNothingIsKnownToStopIsReportedUntilTheOwnersWord(t *testing.T) {
	m := model{"SuoYinQiu", "6000", "6001"}
	inLab(t, m.simulation(), func(t *testing.T, l lab) {
		l.grant(motorID, "write", "raw")
		require.NoError(t, l.writeTo(m, agent, "cc036467"))
		require.True(t, l.running()[0].Untimed)
		require.Contains(t, l.press().Error.Message, "no profile says how to stop it")

		require.NoError(t, errorOf(l.shell.Arm(t.Context(), owner, admin.ArmRequest{})))
		require.NoError(t, l.writeTo(m, agent, "cc036467"), "its user may know how")
		require.NoError(t, errorOf(l.shell.Acknowledge(t.Context(), owner, admin.OneDevice{ID: motorID})))
		require.Empty(t, l.running())
		require.True(t, l.press().OK)
		require.Equal(t, []string{"cc036467", "cc036467"}, l.received(motorID))
	})
}

func TestDeletingTheJournalDoesNotForgetARawWriteWithNoKnownStop(t *testing.T) {
	m := model{"SuoYinQiu", "6000", "6001"}
	inLab(t, m.simulation(), func(t *testing.T, l lab) {
		l.grant(motorID, "write", "raw")
		require.NoError(t, l.writeTo(m, agent, "cc036467"))
		require.NoError(t, os.RemoveAll(filepath.Join(l.dataDir, "outputs")))

		status, err := l.Status(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		require.Len(t, status.Running, 1)
		stopped, err := l.Stop(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		require.False(t, stopped.OK)

		l.Stops().KeepRecovering()
		time.Sleep(2 * time.Second)
		require.NoError(t, errorOf(l.shell.Acknowledge(t.Context(), owner, admin.OneDevice{ID: motorID})))
		time.Sleep(2 * time.Second)
		status, err = l.Status(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		require.Empty(t, status.Running, "another process finds the record again, and takes the owner's word")
		require.Equal(t, []string{"cc036467"}, l.received(motorID))
	})
}

func TestTheLevelReadWritesOnlyToWhatGattkeeperHasDriven(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		ctx, request := t.Context(), hub.StopDeviceRequest{Device: motorID}
		b.grant(motorID, "read")
		denied := bletest.RequireReason(t, errorOf(b.StopDevice(ctx, agent, request)), ble.GuardDenied)
		require.Contains(t, denied.Message, "nothing was sent")
		require.Empty(t, b.stop("").Stopped)
		require.NoError(t, errorOf(b.DisconnectDevice(ctx, agent, request)))
		require.Zero(t, b.device.Activity(motorID).Connections)
		require.Empty(t, b.received(motorID))

		require.NoError(t, errorOf(b.SetStrength(ctx, owner, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 1),
		})))
		time.Sleep(time.Minute)
		b.stop(motorID)
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop, profileStop), b.received(motorID))
	})
}

func TestAResultSaysThatAPatternCameOutFlat(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		for output, flat := range map[string]bool{"vibrate": true, "suck": false} {
			driving := drivingFor(motorID, 1)
			driving.Output = output
			result, err := b.PlayWave(t.Context(), agent, control.WaveRequest{
				ValuesPercent: []float64{3, 20}, PeriodSeconds: 1, Driving: driving,
			})
			require.NoError(t, err)
			require.Equal(t, flat, result.Flat)
		}
	})
}

func TestAFailedWriteStopsTheOutputAndAHungStopIsUnconfirmed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faults := "name: ST462A\n    write_faults: [{writes: 2, error: 0x0e}, {writes: 8, hang: until_disconnect}]\n"
		b := newBench(t, strings.Replace(motorWith(""), "name: ST462A\n", faults, 1))
		b.grant(motorID, "control")
		b.set("", 20, 0)
		time.Sleep(2 * time.Second)
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), b.received(motorID))

		b.set("", 20, 0)
		require.False(t, b.stop(motorID).Stopped[0].Confirmed)
		require.True(t, b.running()[0].StopUnconfirmed)
		time.Sleep(time.Minute)
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop, []string{vibrate1}, motorStop),
			b.received(motorID))
		require.Empty(t, b.running())
	})
}
