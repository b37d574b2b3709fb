package hub_test

import (
	"context"
	"strings"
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
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

const fullSuck = "5504000001ffaa"

func rawWrite(ctx context.Context, h *hubtest.Hub, caller hub.Caller, id, characteristic string) error {
	payload := diagnose.Payload{
		HexValue: new(fullSuck), Response: true, Confirmation: access.Confirmation{AllowWrite: true, ConfirmDevice: id},
	}
	return errorOf(h.Write(ctx, caller, diagnose.WriteRequest{
		Target: on(id), Characteristic: characteristic, Payload: payload,
	}))
}

func TestHalfPowerIsNeverMoreThan127ByAnyRoute(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.limit(admin.GrantRequest{Level: "write", MaxPercent: new(50.0)})
		driving := drivingFor(motorID, 0)
		driving.Output = "suck"
		for _, caller := range []hub.Caller{agent, owner} {
			denied := bletest.RequireReason(t, rawWrite(t.Context(), b.Hub, caller, motorID, "ffe1"), ble.GuardDenied)
			require.Equal(t, "raw", denied.Details["lock"])
			_, err := b.SetStrength(t.Context(), caller, control.StrengthRequest{
				PrimaryPercent: new(50.1), Driving: driving,
			})
			require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Message, "cap of 50%")
		}
		b.set("suck", 50, 1)
		require.Equal(t, []string{"55040000017faa"}, b.received(motorID))
	})
}

func TestOnlyAGrantThatNamesTheDeviceOpensWhatMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device := bletest.NewPeripheral(t, motorWith(""))
		h := hubtest.New(device, store.New(t.TempDir()), hub.DefaultTenant, hub.Settings{DefaultAccess: access.Write})
		defer h.Close()
		_, err := h.SetStrength(t.Context(), agent, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 0),
		})
		require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Hint, "gattkeeper grant "+motorID+" control")
		require.NoError(t, errorOf(h.SetStrength(t.Context(), agent, control.StrengthRequest{
			PrimaryPercent: new(100.0), Driving: drivingFor(lampID, 0),
		})))
		require.Equal(t, []string{"56000000ff0faa"}, device.WrittenHex())
	})
}

func TestAHazardRunsOnlyWhileItIsUnlocked(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.limit(admin.GrantRequest{MaxPercent: new(40.0)})
		require.Contains(t, bletest.RequireReason(t, errorOf(b.trySet("suck_steps", 40, 0)), ble.GuardDenied).Hint,
			"--unlock suck_steps")
		b.grant(motorID, "control", "suck_steps")
		b.set("suck_steps", 40, 0)
		require.Equal(t, []string{"55090000010000"}, b.received(motorID))
		b.grant(motorID, "control")
		time.Sleep(201 * time.Millisecond)
		b.requireStopped()
	})
}

func TestRenewalsEndAtTheCeiling(t *testing.T) {
	for output, ceiling := range map[string]float64{"vibrate": 60, "suck_steps": 20} {
		t.Run(output, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				b.Hub = hubtest.New(b.device, store.New(b.dataDir), hub.DefaultTenant, hub.Settings{
					OutputLimits: access.OutputLimits{MaxContinuous: time.Minute},
				})
				defer b.Close()
				b.limit(admin.GrantRequest{
					MaxPercent: new(40.0), MaxDurationSeconds: new(20.0), Unlock: []string{"suck_steps"},
				})
				for time.Since(b.began).Seconds() < ceiling {
					b.set(output, 40, 20)
					time.Sleep(7 * time.Second)
				}
				require.Equal(t, []float64{ceiling}, b.timesOf(vibrate0))
				require.Contains(t, b.status().LastStop.Reason, "continuous")

				b.stop(motorID)
				bletest.RequireReason(t, errorOf(b.trySet(output, 40, 20)), ble.GuardDenied)
				time.Sleep(30 * time.Second)
				require.InDelta(t, 20, *b.set(output, 40, 20).DurationSeconds, 0)
			})
		})
	}
}

func TestRawWritesNeedTheirUnlockAndNeverReachWhatIsForbidden(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(motorID, "write", "raw", "firmware")
		for _, caller := range []hub.Caller{agent, owner} {
			denied := bletest.RequireReason(t, rawWrite(t.Context(), b.Hub, caller, motorID, "ae01"), ble.GuardDenied)
			require.Contains(t, denied.Message, "forbids")
		}
		require.NoError(t, rawWrite(t.Context(), b.Hub, agent, motorID, "ffe1"))
		require.Equal(t, []string{fullSuck}, b.received(motorID))
	})
}

func TestADeviceStaysLockedUnderAnotherName(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(motorID, "write")
		b.read(motorID, "2a26")
		renamed := bletest.NewPeripheral(t, strings.ReplaceAll(motorWith(""), "ST462A", "Desk lamp"))
		h := hubtest.New(renamed, store.New(b.dataDir), hub.DefaultTenant, hub.Settings{})
		defer h.Close()
		require.Equal(t, "raw",
			bletest.RequireReason(t, rawWrite(t.Context(), h, agent, motorID, "ffe1"), ble.GuardDenied).Details["lock"])
		require.Empty(t, renamed.Writes())
	})
}

func TestARunningDeviceTakesNothingElseFromAnyProcess(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(motorID, "write", "raw")
		b.set("", 20, 1)
		for _, h := range []*hubtest.Hub{b.Hub, b.shell} {
			bletest.RequireReason(t, rawWrite(t.Context(), h, owner, motorID, "ffe1"), ble.GuardDenied)
			bletest.RequireReason(t, errorOf(h.Read(t.Context(), owner, diagnose.ReadRequest{
				Target: on(motorID), Characteristic: "2a26",
			})), ble.GuardDenied)
		}
		_, err := b.shell.SetStrength(t.Context(), owner, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 0),
		})
		require.ErrorContains(t, err, "another Gattkeeper process")
		require.Equal(t, []string{vibrate1}, b.received(motorID))
		require.Zero(t, b.device.Activity(motorID).Reads)

		time.Sleep(2 * time.Second)
		b.read(motorID, "2a26")
	})
}
