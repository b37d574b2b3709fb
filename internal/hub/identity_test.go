package hub_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

// afterAChangeOfAddress has the motor used with limits of 40% and a minute. The twin then stands for the same motor at
// a new address. leave is what happens in between.
func afterAChangeOfAddress(t *testing.T, leave func(bench), test func(*testing.T, bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, motorWith(""))
		b.limit(admin.GrantRequest{Level: "write", MaxPercent: new(40.0), MaxDurationSeconds: new(60.0)})
		b.set("vibrate", 20, 30)
		b.change(admin.Change{ID: motorID, Nickname: new(" Blue  one ")})
		leave(b)
		time.Sleep(5 * time.Minute)
		_, err := b.driveTwin(20)
		require.Equal(t, ble.GuardDenied, ble.AsError(err).Reason, "no access passes without an answer")
		test(t, b)
	})
}

func (l lab) change(req admin.Change) *admin.DeviceResult {
	l.t.Helper()
	result, err := admin.ChangeSettings.Run(l.t.Context(), l.Hub.Hub, owner, req)
	require.NoError(l.t, err)
	return result
}

func (l lab) driveTwin(percent float64) (*control.OutputResult, error) {
	request := control.StrengthRequest{PrimaryPercent: &percent, Driving: drivingFor(twinID, 0)}
	return l.SetStrength(l.t.Context(), agent, request)
}

func (l lab) cards() []admin.RegisteredDevice {
	list, err := l.ListDevices(l.t.Context(), owner, admin.ListDevicesRequest{})
	require.NoError(l.t, err)
	return list.Devices
}

func (l lab) answer(sameAs string) {
	l.t.Helper()
	_, err := admin.Identify.Run(l.t.Context(), l.Hub.Hub, owner, admin.IdentityAnswer{ID: twinID, SameAs: sameAs})
	require.NoError(l.t, err)
}

func TestAYesCarriesOverLimitsNameAndHistoryAndLeavesOneCard(t *testing.T) {
	afterAChangeOfAddress(t, func(bench) {}, func(t *testing.T, b bench) {
		require.Empty(t, b.cards()[0].MayBe)
		require.Equal(t, "Blue one", b.cards()[1].MayBe[0].Nickname)
		b.answer(motorID)
		b.answer(motorID)
		require.Len(t, b.cards(), 1)
		card := b.cards()[0]
		require.Equal(t, []any{twinID, "Blue one", "control", 40.0, 60.0},
			[]any{card.ID, card.Nickname, string(card.Access), card.MaxPercent, card.MaxDurationSeconds})
		require.Empty(t, card.Requests)

		byName := control.StrengthRequest{PrimaryPercent: new(40.0), Driving: drivingFor("blue ONE", 0)}
		result, err := b.SetStrength(t.Context(), agent, byName)
		require.NoError(t, err)
		require.InDelta(t, 60, *result.DurationSeconds, 0)
		require.Equal(t, vibrate2, b.received(twinID)[0])
		log, err := b.Audit(t.Context(), owner, activity.Request{Filter: activity.Filter{Device: twinID}, Limit: 99})
		require.NoError(t, err)
		first := log.Entries[len(log.Entries)-1]
		require.Equal(t, []string{motorID, "Blue one"}, []string{first.Device, first.DeviceName})
	})
}

func TestANoLeavesBothDevicesAsTheyAre(t *testing.T) {
	afterAChangeOfAddress(t, func(bench) {}, func(t *testing.T, b bench) {
		b.answer("")
		cards := b.cards()
		require.Equal(t, []float64{40, 20}, []float64{cards[0].MaxPercent, cards[1].MaxPercent})
		require.Empty(t, cards[1].MayBe)
		_, err := admin.Identify.Run(t.Context(), b.Hub.Hub, owner, admin.IdentityAnswer{ID: twinID, SameAs: motorID})
		require.ErrorContains(t, err, "nothing was changed")
		_, err = admin.ChangeSettings.Run(
			t.Context(),
			b.Hub.Hub,
			owner,
			admin.Change{ID: twinID, Nickname: new("BLUE one")},
		)
		require.ErrorContains(t, err, "already called")
	})
}

func TestAGrantWithoutAnAnswerNeverLoosensTheEarlierLimits(t *testing.T) {
	afterAChangeOfAddress(t, func(bench) {}, func(t *testing.T, b bench) {
		b.grant(twinID, "control")
		result, err := b.driveTwin(20)
		require.NoError(t, err)
		require.Equal(t, []float64{20, 60}, []float64{result.MaxPercent, *result.DurationSeconds})
	})
}

func TestNoAccessIsCarriedOverToo(t *testing.T) {
	afterAChangeOfAddress(t, func(b bench) { b.grant(motorID, "none") }, func(t *testing.T, b bench) {
		b.answer(motorID)
		require.Equal(t, "none", string(b.cards()[0].Access))
		require.Len(t, b.cards()[0].Requests, 1, "the request still waits for its own answer")
	})
}

func TestAnOwedStopFollowsADeviceOnlyAtTheOwnersWord(t *testing.T) {
	goOutOfRange := func(b bench) {
		b.radio.outOfRange.Store(true)
		b.radio.loseLinks()
	}
	afterAChangeOfAddress(t, goOutOfRange, func(t *testing.T, b bench) {
		owed := func() (devices []string) {
			status, err := b.Status(t.Context(), owner, hub.NoParameters{})
			require.NoError(t, err)
			for _, running := range status.Running {
				require.True(t, running.StopUnconfirmed)
				devices = append(devices, running.Device)
			}
			return devices
		}
		require.True(t, b.cards()[1].MayBe[0].MayBeRunning)
		require.Equal(t, []string{motorID}, owed())
		b.answer(motorID)
		require.Equal(t, []string{twinID}, owed(), "it is still owed, since the device is out of range")
		b.radio.outOfRange.Store(false)
		time.Sleep(time.Minute)
		require.Empty(t, owed())
		require.Equal(t, motorStop, b.received(twinID))
	})
}

func TestARemovedDeviceComesBackWithoutItsOldLimits(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.limit(admin.GrantRequest{MaxPercent: new(100.0), MaxDurationSeconds: new(3600.0)})
		_, err := admin.Remove.Run(t.Context(), b.Hub.Hub, owner, admin.OneDevice{ID: motorID})
		require.NoError(t, err)
		added, err := admin.Register.Run(t.Context(), b.Hub.Hub, owner, admin.RegisterRequest{ID: motorID})
		require.NoError(t, err)
		require.Equal(
			t,
			[]any{"none", 20.0, 900.0},
			[]any{string(added.Access), added.MaxPercent, added.MaxDurationSeconds},
		)
	})
}
