package hub_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

func (l lab) replay(path string, speed float64) (device string) {
	l.t.Helper()
	result, err := l.Replay(l.t.Context(), filer(), capture.ReplayRequest{Evidence: path, Speed: speed})
	require.NoError(l.t, err)
	return result.Device
}

func (l lab) listenTo(device, characteristic string, window listen.Window) *listen.SubscribeResult {
	l.t.Helper()
	result, err := l.Subscribe(l.t.Context(), agent, listen.SubscribeRequest{
		Target: on(device), Characteristic: characteristic, Window: window,
	})
	require.NoError(l.t, err)
	return result
}

func (l lab) recorded(seconds float64) (path string) {
	req := l.captureRequest(seconds)
	l.capture(l.t.Context(), req)
	return req.Output
}

func TestAReplayKeepsTheGapsAtItsSpeed(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		began := time.Now()
		path := l.recorded(5)
		// The recording's time begins at its first value, 1 ms in.
		timeAtSpeed := map[float64]time.Duration{0: 0, 1: 2999 * time.Millisecond, 0.5: 5998 * time.Millisecond}
		for speed, took := range timeAtSpeed {
			device, start := l.replay(path, speed), time.Now()
			result := l.listenTo(device, "2a19", listen.Window{Duration: 3})
			require.Equal(t, []string{"63", "62", "61"}, hexOf(result.Heard))
			require.Equal(t, took, time.Since(start))
			require.Equal(t, ble.Timestamp(began.Add(time.Second)), result.Notifications[0].Timestamp)
			require.Equal(t, speed, result.Replay.Speed)
		}
		bletest.RequireReason(t, errorOf(l.Replay(t.Context(), filer(), capture.ReplayRequest{
			Evidence: path, Speed: -1,
		})), ble.ConfigError)
	})
}

func TestAReplayDropsNothingAndPagesByCursor(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		device := l.replay(l.recorded(20.0005), 0)
		all := l.listenTo(device, "ffe2", listen.Window{Duration: 600})
		require.Equal(t, []int{20_000, 0}, []int{all.NotificationCount, all.DroppedCount})

		next := 0
		page := l.listenTo(device, "ffe2", listen.Window{Duration: 0.199})
		for ; page.NotificationCount > 0; page = l.listenTo(device, "ffe2", listen.Window{Cursor: page.Cursor}) {
			for _, n := range page.Notifications {
				require.Equal(t, next, numberOf(n))
				next++
			}
		}
		require.Equal(t, 200, next)

		merged, err := l.Observe(t.Context(), owner, listen.ObserveRequest{
			Target: on(device), Window: listen.Window{Duration: 3},
		})
		require.NoError(t, err)
		require.Len(t, merged.NotificationCounts, 2)
		require.IsNonDecreasing(t, func() (times []string) {
			for _, n := range merged.Notifications {
				times = append(times, n.Timestamp)
			}
			return times
		}())
	})
}

func TestAReplayIsReadOnlyAndApartFromTheRealDevice(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		req := l.captureRequest(0)
		req.MaxReads = 1
		l.capture(t.Context(), req)
		device := l.replay(req.Output, 0)
		l.grant(tagID, "write")
		l.grant("id:"+device, "write")

		payload := hexPayload("01")
		payload.ConfirmDevice = device
		for _, caller := range []hub.Caller{agent, owner} {
			for _, err := range []error{
				errorOf(l.Write(t.Context(), caller, diagnose.WriteRequest{
					Target: on(device), Characteristic: "ffe1", Payload: payload,
				})),
				errorOf(l.Pair(t.Context(), caller, diagnose.PairRequest{
					Target: on(device), PairTimeout: 1, Confirmation: payload.Confirmation,
				})),
			} {
				require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Message, "read-only")
			}
		}
		require.Empty(t, l.device.Writes())
		for _, unrecorded := range []string{"ffe1", "2a20"} {
			require.Equal(t, 4,
				bletest.RequireReason(t, errorOf(l.tryRead(device, unrecorded)), ble.ReplayMiss).ExitCode)
		}

		require.NotNil(t, l.read(device, "2a19").Replay)
		live := l.read("Tag", "2a19")
		require.Equal(t, tagID, live.Device.Identifier)
		require.Nil(t, live.Replay)

		for range 4 {
			l.replay(req.Output, 0)
		}
		require.Contains(t, bletest.RequireReason(t, errorOf(l.tryRead(device, "2a19")), ble.DeviceUnavailable).Hint,
			"ble_replay")
	})
}
