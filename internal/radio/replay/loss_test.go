package replay_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/tosim"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

const (
	readBattery = "read, characteristic: 2a19"
	lost        = string(ble.DeviceUnavailable)
	miss        = string(ble.ReplayMiss)
)

func listenFor(seconds float64, more string) string {
	return fmt.Sprintf("subscribe, characteristic: 2a19, duration: %v, %s", seconds, more)
}

// The times end in different fractions of a second, so that no two things happen at the same instant.
func TestAWorkflowGetsTheSameVerdictsLiveReplayedAndSimulated(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		extra := fmt.Sprintf("disconnect_after: %d50ms", 1+random.IntN(60))
		if seed%5 == 0 {
			extra = ""
		}
		device := tag(extra, fmt.Sprintf("%d00ms", 1+random.IntN(25)))
		var steps []string
		for range 8 {
			seconds, count := float64(random.IntN(30))/10+0.002, random.IntN(5)
			choices := []string{
				readBattery,
				"reconnect",
				fmt.Sprintf("sleep, duration: %v", seconds),
				listenFor(seconds, fmt.Sprintf("expect: {notifications_at_least: %d}", count)),
				listenFor(seconds, fmt.Sprintf("expect: {notifications_at_most: %d}", count)),
				listenFor(seconds, `until: {equals_hex: "62"}`),
				fmt.Sprintf("subscribe, characteristic: ffe1, duration: %v, expect: {notification_count: 0}", seconds),
				fmt.Sprintf(`wait, characteristic: 2a19, deadline: %v, until: {equals_hex: "62"}`, seconds),
				fmt.Sprintf(`wait, characteristic: ffe2, deadline: %v, until: {equals_hex: "02"}`, seconds),
			}
			steps = append(steps, choices[random.IntN(len(choices))])
		}
		synctest.Test(t, func(t *testing.T) {
			want := live(t, device).verdicts(steps...)
			c := live(t, device).record(t.Context(), 8)
			require.Equal(t, want, replayed(t, c, float64(seed%2)).verdicts(steps...), "replay of %s%q", device, steps)
			require.Equal(t, want, live(t, tosim.FromCapture(c)).verdicts(steps...), "to-sim of %s%q", device, steps)
			for _, verdict := range want {
				seen[verdict] = true
			}
		})
	}
	require.Equal(t, map[string]bool{"ok": true, lost: true, string(ble.AssertionFailed): true}, seen)
}

func TestEveryWayOfListeningMeetsARecordedLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := live(t, tag("disconnect_after: 2s", "300ms")).record(t.Context(), 5)
		l := replayed(t, c, 0)
		for range 2 { // nothing is used up
			first := l.subscribe("2a19", listen.Window{Duration: 1.1})
			require.Equal(
				t,
				[]any{stream.EndedByDuration, 4, true},
				[]any{first.EndedBy, first.NotificationCount, first.Listening},
			)
			rest := l.subscribe("2a19", listen.Window{Duration: 1, Cursor: first.Cursor})
			require.Equal(
				t,
				[]any{stream.EndedByDisconnect, 2, false},
				[]any{rest.EndedBy, rest.NotificationCount, rest.Listening},
			)
			require.Equal(t, "the connection ended: the link was lost", rest.EndReason)
			after := l.subscribe("2a19", listen.Window{Cursor: rest.Cursor})
			require.Equal(t, []any{stream.EndedByDisconnect, 0}, []any{after.EndedBy, after.NotificationCount})
		}

		observed, err := l.Observe(
			t.Context(),
			owner,
			listen.ObserveRequest{Target: onTag, Window: listen.Window{Duration: 3}},
		)
		require.NoError(t, err)
		require.Equal(
			t,
			[]any{stream.EndedByDisconnect, "complete_with_failures"},
			[]any{observed.EndedBy, observed.Status},
		)

		watched, err := watch.Device.Run(t.Context(), l.Hub.Hub, owner, watch.Request{Device: "Tag", Timeout: 10})
		require.NoError(t, err)
		require.Equal(t, []any{watch.EndedByDisconnect, 7}, []any{watched.EndedBy, watched.Readings[0].Count})

		began := time.Now()
		require.Equal(
			t,
			stream.EndedByDisconnect,
			replayed(t, c, 2).subscribe("ffe1", listen.Window{Duration: 9}).EndedBy,
		)
		require.Equal(t, time.Second, time.Since(began))
	})
}

func TestALossDuringTheReadsIsRaisedByWhatWasNotReached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := live(t, tag("latency: 1s\n    disconnect_after: 1500ms", "1s")).record(t.Context(), 5)
		require.Len(t, c.Reads, 1)
		require.Equal(t, []string{"ok", lost, lost, "ok", "ok", lost, lost}, replayed(t, c, 0).verdicts(
			readBattery, "read, characteristic: ffe2", readBattery, "reconnect", readBattery, listenFor(1, ""), readBattery),
		)
		require.Contains(t, tosim.FromCapture(c), "disconnect_after: 1.5s")
	})
}

func TestAReplayClaimsNothingBeyondWhatWasRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		interrupted, cancel := context.WithCancel(t.Context())
		time.AfterFunc(2*time.Second, cancel)
		cutShort := live(t, tag("", "300ms")).record(interrupted, 60)
		for _, c := range []*evidence.Capture{cutShort, live(t, tag("", "300ms")).record(t.Context(), 2)} {
			l := replayed(t, c, 0)
			heard := l.subscribe("2a19", listen.Window{Duration: 60})
			require.Equal(t, []any{stream.EndedByNotRecorded, "the capture listened for only 2s", 6},
				[]any{heard.EndedBy, heard.EndReason, heard.NotificationCount})
			require.Equal(t, []string{"ok", miss, "ok", miss, miss, "ok"}, l.verdicts(
				"subscribe, characteristic: ffe1, duration: 2, expect: {notifications_at_most: 0}",
				"subscribe, characteristic: ffe1, duration: 60, expect: {notifications_at_most: 0}",
				listenFor(60, "expect: {notifications_at_least: 6}"),
				listenFor(60, "expect: {notification_count: 6}"),
				listenFor(60, `expect: {final_notification: {hex: "62"}}`),
				readBattery))
			require.NotContains(t, tosim.FromCapture(c), "disconnect_after")
		}
	})
}

// losing is a radio that ends some subscriptions after a second, as a change of table does.
type losing struct {
	ble.Radio
	loses func(ble.UUID) bool
}

type losingConn struct {
	ble.Conn
	loses func(ble.UUID) bool
}

func (r losing) Connect(ctx context.Context, id string) (ble.Conn, error) {
	conn, err := r.Radio.Connect(ctx, id)
	return losingConn{conn, r.loses}, err
}

func (c losingConn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	if c.loses(char.UUID) {
		time.AfterFunc(time.Second, func() { l.Lost(ble.TableChanged()) })
	}
	return c.Conn.Subscribe(ctx, char, l)
}

func TestALostSubscriptionIsRaisedAndLeavesTheLinkUp(t *testing.T) {
	for batteryVerdict, loses := range map[string]func(ble.UUID) bool{
		"ok":             func(uuid ble.UUID) bool { return uuid == ble.ShortUUID(0xffe1) },
		"protocol_error": func(ble.UUID) bool { return true },
	} {
		synctest.Test(t, func(t *testing.T) {
			radio := losing{bletest.NewPeripheral(t, tag("", "300ms")), loses}
			c := on(t, radio, store.New(t.TempDir())).record(t.Context(), 3)
			require.Equal(t, evidence.CompleteWithFailures, c.Status)
			require.Equal(t, []string{"ok", "protocol_error", batteryVerdict, "ok"}, replayed(t, c, 0).verdicts(
				"subscribe, characteristic: ffe1, duration: 0.5", "subscribe, characteristic: ffe1, duration: 2",
				listenFor(2, ""), readBattery))
			require.Len(t, tosim.Lacks(c), 1)
		})
	}
}

func TestALinkThatGattkeeperClosedIsNoLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := withFailure(t, evidence.Failure{Operation: "observe", Err: ble.Closed("it was closed on request")})
		require.Nil(t, c.Link.Loss)
		require.Equal(
			t,
			stream.EndedByNotRecorded,
			replayed(t, c, 0).subscribe("2a19", listen.Window{Duration: 4}).EndedBy,
		)
	})
}

func TestBLEAShowsALossByFailingToUnsubscribe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := ble.Errorf(ble.ProtocolError, "BLE unsubscribe failed: Not connected").
			With("backend_error", "BleakError")
		c := withFailure(t, evidence.Failure{Operation: "unsubscribe", Key: &battery, Err: failure})
		require.Equal(t, []string{"ok", lost, lost}, replayed(t, c, 0).verdicts(
			listenFor(0.5, "expect: {cleanup: {ok: true}}"), listenFor(2, ""), readBattery))
		require.Contains(t, tosim.FromCapture(c), "disconnect_after: 1s")
	})
}

func TestMissingNotificationsAreNotClaimedAbsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := ble.Errorf(ble.ProtocolError, "the log holds only the beginning of some notifications")
		c := withFailure(t, evidence.Failure{Operation: "observe", Key: &battery, Err: failure})
		require.Equal(t, []string{miss}, replayed(t, c, 0).verdicts(listenFor(1, "expect: {notification_count: 1}")))
	})
}

var battery = evidence.Key{UUID: ble.ShortUUID(0x2a19)}

// withFailure is a capture, with none of our own keys, that was to last 5 s. It has a value at 1 s, and fails at 3 s.
func withFailure(t *testing.T, failure evidence.Failure) *evidence.Capture {
	path := filepath.Join(t.TempDir(), "tag.blea.jsonl")
	w, err := evidence.Create(files.Anywhere(), path)
	require.NoError(t, err)
	defer w.Discard()
	w.Manifest(time.Now(), "test", map[string]any{})
	w.Advertisement(ble.Advertisement{ID: "C0:00:00:00:00:01", Name: "Tag"})
	w.Reads([]evidence.Read{{Key: battery, Value: []byte{100}}})
	w.Notification(battery, time.Now().Add(time.Second), []byte{99})
	time.Sleep(3 * time.Second)
	w.Failure(failure)
	_, _, err = w.Finish(false, map[string]any{"observation": map[string]any{"sample_duration_seconds": 5}})
	require.NoError(t, err)
	return load(t, path)
}

// The file was written by the first release, of a device that dropped its link after 2 s.
func TestTheFirstReleasesCaptureKeepsItsLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := load(t, "testdata/lost.blea.jsonl")
		steps := []string{listenFor(1.5, ""), listenFor(1.5, ""), readBattery, "reconnect", readBattery}
		want := []string{"ok", lost, lost, "ok", "ok"}
		require.Equal(t, want, replayed(t, c, 0).verdicts(steps...))
		require.Equal(t, want, live(t, tosim.FromCapture(c)).verdicts(steps...))
	})
}

func TestASimulationPlaysEachNotificationWhole(t *testing.T) {
	long := strings.Replace(tag("mtu: unknown", "1s"), `"63"`, strings.Repeat("ab", 300), 1)
	synctest.Test(t, func(t *testing.T) {
		c := live(t, long).record(t.Context(), 1.5)
		for _, recordedMTU := range []int{0, 23, 517} {
			c.Profile.MTU = recordedMTU
			heard := live(t, tosim.FromCapture(c)).subscribe("2a19", listen.Window{Duration: 2})
			require.Equal(t, []int{1, 300}, []int{heard.NotificationCount, heard.Notifications[0].Data.Length})
		}
	})
}

func TestAReplayShowsAStreamThatWentSilentAsFarAsItWasRecorded(t *testing.T) {
	device := strings.Replace(tag("", "100ms"), `repeat: true, hex: ["63", "62"]`, "counter: 5", 1)
	synctest.Test(t, func(t *testing.T) {
		l := replayed(t, live(t, device).record(t.Context(), 3), 0)
		require.Equal(t, new(2500.0), l.subscribe("2a19", listen.Window{Duration: 60}).Summary[0].SilentForMS)
		require.Nil(t, l.subscribe("2a19", listen.Window{Duration: 1}).Summary[0].SilentForMS)
	})
}
