package hub_test

import (
	"context"
	"slices"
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

func TestEachOfTheseStopsARunningOutput(t *testing.T) {
	request := hub.StopDeviceRequest{Device: motorID}
	for name, c := range map[string]struct {
		act    func(context.Context, bench) error
		reason string
	}{
		"stop_device": {func(ctx context.Context, b bench) error {
			return errorOf(b.StopDevice(ctx, agent, request))
		}, "a stop was requested"},
		"a stop with no name": {func(ctx context.Context, b bench) error {
			return errorOf(b.StopDevice(ctx, agent, hub.StopDeviceRequest{Timeout: -1}))
		}, "a stop was requested"},
		"a stop from elsewhere": {func(ctx context.Context, b bench) error {
			return errorOf(b.shell.StopDevice(ctx, owner, request))
		}, "by another process"},
		"zero": {func(_ context.Context, b bench) error {
			return errorOf(b.trySet("suck", 0, 0))
		}, "a stop was requested"},
		"disconnect_device": {func(ctx context.Context, b bench) error {
			return errorOf(b.DisconnectDevice(ctx, agent, request))
		}, "a stop was requested"},
		"closing its session": {func(ctx context.Context, b bench) error {
			return errorOf(b.SessionClose(ctx, agent, diagnose.SessionCloseRequest{
				SessionID: b.set("", 20, 0).SessionID,
			}))
		}, "disconnected"},
		"the owner's Stop": {func(ctx context.Context, b bench) error {
			return errorOf(b.shell.Stop(ctx, owner, hub.NoParameters{}))
		}, "the owner pressed Stop"},
		"revoking": {func(ctx context.Context, b bench) error {
			return errorOf(b.shell.Revoke(ctx, owner, admin.RevokeRequest{Device: motorID}))
		}, "withdrew access"},
		"a lower level": {func(ctx context.Context, b bench) error {
			return errorOf(b.shell.Grant(ctx, owner, admin.GrantRequest{Device: motorID, Level: "read"}))
		}, "withdrew access"},
		"a lower cap": {func(ctx context.Context, b bench) error {
			return errorOf(b.shell.Grant(ctx, owner, admin.GrantRequest{Device: motorID, MaxPercent: new(19.0)}))
		}, "lowered the cap"},
		"a shorter maximum": {func(ctx context.Context, b bench) error {
			return errorOf(b.shell.Grant(ctx, owner, admin.GrantRequest{
				Device: motorID, MaxDurationSeconds: new(10.0),
			}))
		}, "lowered the longest run"},
		"a frame that fails": {func(_ context.Context, b bench) error {
			b.radio.refuseWrites.Store(2)
			time.Sleep(1500 * time.Millisecond)
			return nil
		}, "could not be sent"},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				b.set("", 20, 0)
				require.NoError(t, c.act(t.Context(), b))
				time.Sleep(201 * time.Millisecond)
				require.Subset(t, b.received(motorID), motorStop)
				moving := len(b.timesOf(vibrate1))
				time.Sleep(10 * time.Second)
				require.Len(t, b.timesOf(vibrate1), moving)
				require.Contains(t, b.status().LastStop.Reason, c.reason)
				require.True(t, b.status().LastStop.Confirmed)
			})
		})
	}
}

func TestClosingStopsBeforeItDisconnects(t *testing.T) {
	onBench(t, "latency: 200ms", func(t *testing.T, b bench) {
		b.set("", 20, 0)
		require.NoError(t, b.Close())
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), b.received(motorID))
		require.Zero(t, b.device.Activity(motorID).Connections)
	})
}

func TestAStopIsSentWhateverTheDeviceIsThoughtToBeDoing(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		require.NoError(t, errorOf(b.shell.Stop(t.Context(), owner, hub.NoParameters{})))
		for range 50 {
			require.True(t, b.stop(motorID).Stopped[0].Confirmed)
		}
		require.Equal(t, slices.Repeat(profileStop, 50), b.received(motorID))
	})
}

func TestNoBacklogFollowsAStop(t *testing.T) {
	onBench(t, "latency: 200ms", func(t *testing.T, b bench) {
		b.set("suck", 1, 0)
		var waiting sync.WaitGroup
		for i := range 100 {
			waiting.Go(func() { _, _ = b.trySet("suck", 1+float64(i)/10, 0) })
		}
		synctest.Wait()
		before := len(b.received(motorID))
		require.True(t, b.stop(motorID).OK)
		waiting.Wait()
		time.Sleep(time.Minute)
		require.Equal(t, suckStop, b.received(motorID)[before:])
	})
}

func TestAStuckDeviceDoesNotDelayStoppingAnother(t *testing.T) {
	onBench(t, "latency: 1h", func(t *testing.T, b bench) {
		require.NoError(t, errorOf(b.SetStrength(t.Context(), agent, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(twinID, 0),
		})))
		var calls sync.WaitGroup
		calls.Go(func() { _, _ = b.trySet("", 20, 0) })
		synctest.Wait()
		var result *stops.Result
		calls.Go(func() { result = b.stop("") })
		synctest.Wait()
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), b.received(twinID))

		calls.Wait()
		require.False(t, result.OK)
		require.Contains(t, result.Error.Message, "stop unconfirmed: "+motorID)
	})
}

func TestAStartThatIsHeldUpNeverReachesTheDevice(t *testing.T) {
	const slowRead = "\n      - {uuid: 180f, characteristics: [{uuid: 2a19, properties: [read], latency: 4s}]}"
	for name, holdUp := range map[string]func(bench){
		"past its deadline": func(bench) {},
		"until the link is lost": func(b bench) {
			time.Sleep(500 * time.Millisecond)
			b.radio.loseLinks()
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, slowRead, func(t *testing.T, b bench) {
				require.NoError(t, errorOf(b.ConnectDevice(t.Context(), agent, control.ConnectDeviceRequest{
					Device: motorID, Timeout: 10,
				})))
				var others sync.WaitGroup
				others.Go(func() { _, _ = b.tryRead(motorID, "2a19") })
				synctest.Wait()
				others.Go(func() { holdUp(b) })
				_, err := b.trySet("", 20, 1)
				require.Error(t, err)
				others.Wait()
				time.Sleep(time.Minute)
				require.Equal(t, motorStop, b.received(motorID))
			})
		})
	}
}

func TestAReconnectSendsTheStopFirstAndResumesNothing(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.set("", 20, 0)
		b.radio.outOfRange.Store(true)
		b.radio.loseLinks()
		time.Sleep(20 * time.Second)
		status := b.status()
		require.True(t, status.StopUnconfirmed)
		require.False(t, status.LastStop.Confirmed)
		require.NotNil(t, status.LastDisconnectReason)
		require.Contains(t, b.stop(motorID).Error.Message, "stop unconfirmed")
		overall, err := b.shell.Status(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		require.True(t, overall.Running[0].StopUnconfirmed)

		b.radio.outOfRange.Store(false)
		time.Sleep(time.Minute)
		require.Equal(t, slices.Concat([]string{vibrate1}, motorStop), b.received(motorID))
		require.False(t, b.status().StopUnconfirmed)
	})
}

func TestTheOwnersStopLatchesAcrossDevicesAndRestarts(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		ctx := t.Context()
		b.grant(lampID, "write")
		b.set("", 20, 0)
		stopped, err := b.shell.Stop(ctx, owner, hub.NoParameters{})
		require.NoError(t, err)
		require.True(t, stopped.Stopped[0].Confirmed)
		require.True(t, b.status().OwnerStopped)
		before := b.device.WrittenHex()

		restarted := hubtest.New(b.device, store.New(b.dataDir), hub.DefaultTenant, hub.Settings{
			DefaultAccess: access.Write,
		})
		defer restarted.Close()
		for _, caller := range []hub.Caller{agent, owner} {
			for _, err := range []error{
				errorOf(restarted.SetStrength(ctx, caller, control.StrengthRequest{
					PrimaryPercent: new(20.0), Driving: drivingFor(twinID, 0),
				})),
				errorOf(restarted.RunCommand(ctx, caller, control.CommandRequest{
					Command: "on", Controlled: control.Controlled{Device: lampID, Timeout: 10},
				})),
				rawWrite(ctx, restarted, caller, lampID, "ffd9"),
			} {
				require.Equal(t, "stop", bletest.RequireReason(t, err, ble.GuardDenied).Details["lock"])
			}
		}
		bletest.RequireReason(t, errorOf(b.Arm(ctx, agent, admin.ArmRequest{})), ble.GuardDenied)

		require.NoError(t, errorOf(b.shell.Arm(ctx, owner, admin.ArmRequest{})))
		time.Sleep(time.Minute)
		require.Equal(t, before, b.device.WrittenHex(), "nothing was sent, and nothing resumed")
		b.set("", 20, 0)
	})
}
