package hub_test

import (
	"context"
	"os"
	"path/filepath"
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
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/safety/datadirs"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Ticks follow the real clock, so this needs real time to pass. It asserts nothing about how much.
func TestARequestThatWasHeldBackDoesNotOutrunAnotherProcesssStop(t *testing.T) {
	b, ctx := newBench(t, motorWith("")), t.Context()
	b.grant(motorID, "control")
	heldBack := func(caller hub.Caller, meanwhile func()) hub.Caller {
		caller.Tick = hub.Tick()
		time.Sleep(2 * time.Millisecond)
		meanwhile()
		return caller
	}
	start := control.StrengthRequest{PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 0)}
	for _, stop := range []func(){
		func() {
			require.NoError(t, errorOf(b.shell.StopDevice(ctx, owner, hub.StopDeviceRequest{Device: motorID})))
		},
		func() { b.press(); require.NoError(t, errorOf(b.shell.Arm(ctx, owner, admin.ArmRequest{}))) },
	} {
		bletest.RequireReason(t, errorOf(b.SetStrength(ctx, heldBack(agent, stop), start)), ble.Cancelled)
	}
	require.NotContains(t, b.received(motorID), vibrate1)
	time.Sleep(2 * time.Millisecond)
	require.NoError(t, errorOf(b.SetStrength(ctx, heldBack(agent, func() {}), start)), "earlier stops do not count")

	overtaken := heldBack(owner, func() { b.press() })
	bletest.RequireReason(t, errorOf(b.Arm(ctx, overtaken, admin.ArmRequest{})), ble.Cancelled)
	require.True(t, b.status().OwnerStopped)
}

func TestAStopFromAnotherDataDirectoryOvertakesARequest(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		elsewhere := hubtest.New(b.device, store.New(t.TempDir()), hub.DefaultTenant, hub.Settings{
			OtherDataDirs: func() ([]datadirs.Dir, error) {
				return []datadirs.Dir{{Path: b.dataDir, InUse: true}}, nil
			},
		})
		defer elsewhere.Close()
		slow := agent
		slow.OnStep = func(step string) {
			if strings.HasPrefix(step, "Connecting") {
				time.Sleep(8 * time.Second)
			}
		}
		var call sync.WaitGroup
		call.Go(func() {
			_, err := b.SetStrength(t.Context(), slow, control.StrengthRequest{
				PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 0),
			})
			bletest.RequireReason(t, err, ble.Cancelled)
		})
		time.Sleep(3 * time.Second)
		require.NoError(t, errorOf(elsewhere.StopDevice(t.Context(), owner, hub.StopDeviceRequest{Device: motorID})))
		call.Wait()
		require.Equal(t, profileStop, b.received(motorID))
	})
}

func TestDeletingTheLatchDoesNotArmAProcessThatIsIdle(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.Stops().KeepRecovering()
		b.press()
		time.Sleep(2 * time.Second)
		synctest.Wait()
		require.NoError(t, os.RemoveAll(filepath.Join(b.dataDir, "outputs")))
		bletest.RequireReason(t, errorOf(b.trySet("", 20, 0)), ble.GuardDenied)
		require.Empty(t, b.received(motorID))
	})
}

func TestTheOwnersWordIsNoStopAndLeavesOtherDevicesOnRecord(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(twinID, "write", "raw")
		require.NoError(t, rawWrite(t.Context(), b.Hub, agent, twinID, "ffe1"))
		b.set("", 20, 0)
		b.radio.outOfRange.Store(true)
		b.radio.loseLinks()
		time.Sleep(time.Second)
		require.NoError(t, errorOf(b.shell.Arm(t.Context(), owner, admin.ArmRequest{TurnedOffByHand: true})))
		time.Sleep(30 * time.Second)
		require.False(t, b.status().StopUnconfirmed)
		require.Nil(t, b.status().LastStop)

		b.press()
		require.Equal(t, slices.Concat([]string{fullSuck}, profileStop), b.received(twinID))
		require.Equal(t, []string{vibrate1}, b.received(motorID))
	})
}

func TestAStopThatIsStillConnectingDoesNotAnswerForTheNextProgram(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.leaveRunning("")
		b.restart(hub.Settings{Radio: "another", OpenRadio: func(ctx context.Context, _ string) (ble.Radio, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}})
		var stopping sync.WaitGroup
		stopping.Go(func() { require.False(t, b.stop("").OK) })
		time.Sleep(time.Second)
		require.NoError(t, errorOf(b.Acknowledge(t.Context(), owner, admin.OneDevice{ID: motorID})))
		b.set("", 20, 60)
		stopping.Wait()
		require.NotNil(t, b.status().ActiveControl)
		require.True(t, b.stop(motorID).OK)
		b.requireStopped()
	})
}

func TestACommandThatCarriesTheCallersBytesIsRecordedAsARawWrite(t *testing.T) {
	inLab(t, model{"Board", uartService, uartControl}.simulation(), func(t *testing.T, l lab) {
		db, ctx := store.New(l.dataDir), t.Context()
		defer db.Close()
		require.NoError(t, db.Remember(ctx, hub.DefaultTenant, motorID, "LVS-A", ""))
		require.NoError(t, db.SetProfile(ctx, hub.DefaultTenant, motorID, "lovense"))
		l.grant(motorID, "write", "raw")
		send := control.CommandRequest{
			Command:    "send",
			Arguments:  map[string]any{"text": "Vibrate:20;"},
			Controlled: drivingFor(motorID, 0).Controlled,
		}
		require.NoError(t, errorOf(l.RunCommand(ctx, agent, send)))
		require.Len(t, l.received(motorID), 1)
		require.Contains(t, l.press().Error.Message, "stop unconfirmed")
	})
}

func TestASecondStopOfADeviceThatCannotAnswerLeavesNothingOwed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, strings.Replace(motorWith(""), "[write]", "[write-without-response]", 1))
		b.grant(motorID, "control")
		b.set("", 20, 0)
		b.stop(motorID)
		require.NoError(t, errorOf(b.DisconnectDevice(t.Context(), agent, hub.StopDeviceRequest{Device: motorID})))
		time.Sleep(time.Minute)
		require.Empty(t, b.running())
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop, profileStop), b.received(motorID))
	})
}

func TestALightsStopDoesNotPassForOneThatIsNotKnown(t *testing.T) {
	light := model{"Triones-1", "ffd5", "ffd9"}
	inLab(t, light.simulation(), func(t *testing.T, l lab) {
		db := store.New(l.dataDir)
		defer db.Close()
		require.NoError(t, db.Remember(t.Context(), hub.DefaultTenant, motorID, "LVS-A", ""))
		require.NoError(t, db.SetProfile(t.Context(), hub.DefaultTenant, motorID, "lovense"))
		l.grant(motorID, "write", "raw")
		require.NoError(t, l.writeTo(light, agent, "07"))
		_, err := l.Pulse(t.Context(), agent, control.PulseRequest{
			LowPercent: 10, HighPercent: 90, IntervalMS: 500, Driving: drivingFor(motorID, 1),
		})
		require.ErrorContains(t, err, "cannot stop")
		require.False(t, l.stop(motorID).OK)
		require.False(t, l.press().OK)
		require.Equal(t, []string{"07"}, l.received(motorID))
	})
}
