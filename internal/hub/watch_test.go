package hub_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
)

const (
	bandID   = "C0:00:00:00:00:21"
	roomID   = "C0:00:00:00:00:22"
	hybridID = "C0:00:00:00:00:23"
)

// home has a band that notifies these heart rates, one a second, a beacon, a device that has readings of each kind, and
// the devices of motorWith. setting is a line for the band.
func home(setting string, rates ...int) string {
	values := make([]string, len(rates))
	for i, rate := range rates {
		values[i] = fmt.Sprintf(`"00%02x"`, rate)
	}
	return motorWith("") + `
  - id: ` + bandID + `
    name: Band
    rssi: -60
    ` + setting + `
    services:
      - uuid: 180d
        characteristics: [{uuid: 2a37, properties: [notify], notify: {every: 1s, hex: [` + strings.Join(values, ",") + `]}}]
      - {uuid: 180f, characteristics: [{uuid: 2a19, properties: [read, write], hex: "57"}]}
      - {uuid: 180a, characteristics: [{uuid: 2a26, properties: [read], text: 1.4.2}]}
  - id: ` + roomID + `
    name: Room
    connectable: false
    service_data: {fcd2: "40 0001 026608"}
    advertisement_changes:
      - {after: 70s, rssi: -80}
      - {after: 100s, service_data: {fcd2: "40 0002 02b80b"}}
      - {after: 101s, service_data: {fcd2: "40 0003 026608"}}
      - {after: 200s, service_data: {fcd2: "40 0004 026608 3a01"}}
  - id: ` + hybridID + `
    name: Hybrid
    service_data: {fcd2: "40 03d412"}
    advertisement_changes: [{after: 20s, service_data: {fcd2: "40 03e803"}}]
    services:
      - uuid: 181a
        characteristics:
          - {uuid: 2a6e, properties: [read], hex: "6608"}
          - {uuid: 2a6e, properties: [read], hex: "0080"}
          - {uuid: 2a6d, properties: [notify], notify: {every: 1s, repeat: true, hex: "02760f00"}}
          - {uuid: 2a9d, properties: [indicate]}
          - {uuid: 2a76, properties: [read], hex: "01", requires_pairing: true}
`
}

func atHome(t *testing.T, simulation string, test func(*testing.T, bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, simulation)
		b.grant(motorID, "control")
		test(t, b)
	})
}

func above(reading string, limit float64) measure.Condition {
	return measure.Condition{Reading: reading, Above: &limit}
}

func named(reading string) measure.Condition { return measure.Condition{Reading: reading} }

func (l lab) tryWatch(req watch.Request) (*watch.Result, error) {
	req.Timeout = 10
	return asAgent(l, watch.Device, req)
}

func (l lab) watch(req watch.Request) *watch.Result {
	l.t.Helper()
	result, err := l.tryWatch(req)
	require.NoError(l.t, err)
	return result
}

// shown gives each reading as its name, value and unit.
func shown(r *watch.Result) (readings []string) {
	for _, reading := range r.Readings {
		readings = append(readings, reading.Name+" "+reading.Field().Text())
	}
	return readings
}

// statistics gives a reading's count, min, max and mean.
func statistics(r watch.Reading) []float64 {
	return []float64{float64(r.Count), *r.Min, *r.Max, *r.Mean}
}

func (l lab) pressIn(wait time.Duration, on *hubtest.Hub, name string) {
	time.AfterFunc(wait, func() {
		_, err := control.PressSignal.Run(l.t.Context(), on.Hub, owner, control.SignalRequest{Name: name})
		assert.NoError(l.t, err)
	})
}

func TestWatchingGivesThePresentValuesHoweverTheyCome(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		result := b.watch(watch.Request{Device: "Band"})
		require.Equal(t, []string{"heart_rate 70 bpm", "battery_level 87 %"}, shown(result))
		require.Equal(t, watch.EndedByDuration, result.EndedBy)
		require.EqualValues(t, 1000, result.DurationMS, "it returns as soon as it has them all")
		require.Zero(t, b.watch(watch.Request{Device: "Band"}).DurationMS, "the notified value still stands")

		require.Equal(t, []string{"battery_level 87 %"}, shown(b.watch(watch.Request{Condition: named(" Battery")})))
		require.Equal(
			t,
			[]string{"firmware_revision 1.4.2"},
			shown(b.watch(watch.Request{Condition: named("firmware_revision")})),
		)
		require.Equal(t, []string{"temperature 21.5 °C"}, shown(b.watch(watch.Request{Device: "Room"})))

		result = b.watch(watch.Request{Device: "Hybrid"})
		require.Equal(t,
			[]string{"humidity 48.2 %", "temperature 21.5 °C", "temperature_2 not available", "pressure 101325 Pa"},
			shown(result))
		require.Nil(t, result.Readings[2].Min, "a missing value is no number")
		notes := strings.Join(result.Notes, " ")
		require.Contains(t, notes, "No value has come yet for weight")
		require.Regexp(t, "For uv_index: .*pair", notes)
		require.Empty(t, b.device.Writes())
	})
}

func TestAnAdvertisingDeviceIsLeftUnconnectedUnlessALinkAddsAReading(t *testing.T) {
	sameBothWays := tagWith("", "")
	inLab(t, sameBothWays, func(t *testing.T, l lab) {
		require.Equal(
			t,
			[]string{"battery 100 %"},
			shown(l.watch(watch.Request{Device: tagID, Condition: named("battery_level")})),
		)
		require.Zero(t, l.activity().Connects)
		require.Equal(t, []string{"battery 100 %"}, shown(l.watch(watch.Request{Device: tagID})))
		require.Zero(t, l.activity().Connections)
	})
}

func TestAConnectedDevicesOldAdvertisementIsNotTakenForNew(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		b.read(hybridID, "2a6e#1")
		time.Sleep(10 * time.Second)
		result := b.watch(watch.Request{Device: hybridID, Condition: named("humidity")})
		require.Equal(t, []string{"humidity 48.2 %"}, shown(result))
		require.Equal(t, new(10.0), result.Readings[0].AgeSeconds, "it was last surely heard when the link was made")
		require.Contains(t, result.Notes[0], "may be old")

		time.Sleep(15 * time.Second)
		for _, reading := range []string{"humidity", ""} {
			result = b.watch(watch.Request{Device: hybridID, Condition: named(reading)})
			require.Equal(t, []float64{1, 10, 10, 10}, statistics(result.Readings[0]))
		}
	})
}

func TestAWatchEndsWhenItsConditionHolds(t *testing.T) {
	for _, tc := range []struct {
		condition measure.Condition
		seconds   int64
	}{
		{measure.Condition{Above: new(150.0)}, 4},
		{measure.Condition{Above: new(60.0)}, 1},
		{measure.Condition{Below: new(100.0)}, 5},
		{measure.Condition{Above: new(160.0), Below: new(95.0)}, 5},
		{measure.Condition{Above: new(110.0), Below: new(130.0)}, 2},
		{measure.Condition{Equals: "150"}, 3},
	} {
		atHome(t, home("", 100, 120, 150, 151, 90), func(t *testing.T, b bench) {
			tc.condition.Reading = "heart_rate"
			result := b.watch(watch.Request{Device: bandID, Condition: tc.condition})
			require.Equal(t, watch.EndedByCondition, result.EndedBy)
			require.Equal(t, 1000*tc.seconds, result.DurationMS)
			require.EqualValues(t, tc.seconds, result.Readings[0].Count)
			require.Zero(t, b.device.Activity(bandID).Reads, "only that reading is fetched")
		})
	}
}

func TestNoWatchOutlastsFiftySecondsUnlessAskedTo(t *testing.T) {
	atHome(t, home("latency: 4s", 100, 120), func(t *testing.T, b bench) {
		result := b.watch(watch.Request{Device: bandID, Condition: above("heart_rate", 150)})
		require.Equal(t, watch.EndedByDuration, result.EndedBy)
		require.EqualValues(t, 50_000, result.DurationMS)
		require.Equal(t, []float64{2, 100, 120, 110}, statistics(result.Readings[0]))

		result = b.watch(watch.Request{Cursor: result.Cursor, Seconds: new(90.0)})
		require.EqualValues(t, 90_000, result.DurationMS)
		require.Equal(t, []string{"heart_rate 120 bpm"}, shown(result))
		require.Zero(t, result.Readings[0].Count)
		require.Greater(t, *result.Readings[0].AgeSeconds, 120.0)
	})
}

func TestACursorMissesNothingAndEachSpellEndsOneCall(t *testing.T) {
	atHome(t, home("", 100, 100, 160, 170, 100, 155, 90), func(t *testing.T, b bench) {
		req := watch.Request{Device: bandID, Condition: above("heart_rate", 150), Seconds: new(1.5)}
		req.Cursor = b.watch(req).Cursor
		time.Sleep(9 * time.Minute) // far past the idle time of a connection

		result := b.watch(req)
		require.Equal(t, watch.EndedByCondition, result.EndedBy)
		require.Equal(t, []float64{3, 100, 170, 143.333}, statistics(result.Readings[0]))
		require.Equal(t, 3, result.WaitingCount)
		require.Equal(t, result.Readings, b.watch(req).Readings, "a repeated call gets the same")

		req.Cursor = result.Cursor
		result = b.watch(req)
		require.Equal(t, []string{"heart_rate 155 bpm"}, shown(result))
		req.Cursor = result.Cursor
		result = b.watch(req)
		require.Equal(t, watch.EndedByDuration, result.EndedBy)
		require.Equal(t, []string{"heart_rate 90 bpm"}, shown(result))
		require.Equal(t, 1, b.device.Activity(bandID).Connects)

		time.Sleep(10*time.Minute + time.Second)
		_, err := b.tryWatch(req)
		require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, "has expired")
		require.Zero(t, b.device.Activity(bandID).Subscriptions)
	})
}

func TestAdvertisedAndReadValuesAreFollowedBetweenCalls(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		hot := watch.Request{Device: "Room", Condition: above("temperature", 25), Seconds: new(1.0)}
		hot.Cursor = b.watch(hot).Cursor
		full := watch.Request{Device: "Band", Condition: above("battery", 90), Seconds: new(1.0)}
		full.Cursor = b.watch(full).Cursor
		b.grant(bandID, "write")
		for _, level := range []string{"64", "57"} {
			write := diagnose.WriteValueRequest{ValueHex: level}
			write.Device, write.Characteristic = bandID, "2a19"
			_, err := asAgent(b.lab, diagnose.WriteValue, write)
			require.NoError(t, err)
			time.Sleep(time.Minute)
		}
		result := b.watch(hot)
		require.Equal(t, watch.EndedByCondition, result.EndedBy)
		require.Equal(t, []float64{1, 30, 30, 30}, statistics(result.Readings[0]), "a repeat is no new value")
		require.Equal(t, watch.EndedByCondition, b.watch(full).EndedBy)

		press := watch.Request{Device: "Room", Seconds: new(100.0)}
		press.Reading, press.Equals = "button", "Press"
		result = b.watch(press)
		require.Equal(t, watch.EndedByCondition, result.EndedBy)
		require.Empty(t, result.Notes, "a press that has just come is not called old")
		for _, press.Cursor = range []string{"", result.Cursor} {
			require.Equal(t, watch.EndedByDuration, b.watch(press).EndedBy, "one press ends one call")
		}
	})
}

func TestAWatchTellsOfALostLinkAndReconnects(t *testing.T) {
	atHome(t, home("disconnect_after: 2500ms", 70, 80), func(t *testing.T, b bench) {
		req := watch.Request{Device: bandID, Condition: above("heart_rate", 150)}
		for range 2 {
			result := b.watch(req)
			require.Equal(t, watch.EndedByDisconnect, result.EndedBy)
			require.Contains(t, result.EndReason, "the connection ended")
			require.Contains(t, result.Notes, "There are too few losses to show a pattern.")
			require.Equal(t, []float64{2, 70, 80, 75}, statistics(result.Readings[0]))
			req.Cursor = result.Cursor
		}
		time.Sleep(6 * time.Second)
		result := b.watch(watch.Request{Cursor: req.Cursor})
		require.Equal(t, watch.EndedByDuration, result.EndedBy)
		require.Equal(t, 4, result.Readings[0].Count)
		require.Contains(t, strings.Join(result.Notes, " "), "The link was down 2 times")

		b.radio.outOfRange.Store(true)
		time.Sleep(5 * time.Second)
		req.Cursor = result.Cursor
		result = b.watch(req)
		require.Equal(t, []any{watch.EndedByDisconnect, int64(0)}, []any{result.EndedBy, result.DurationMS})
		req.Cursor = result.Cursor
		result = b.watch(req)
		require.Equal(t, []any{watch.EndedByDisconnect, int64(50_000)}, []any{result.EndedBy, result.DurationMS},
			"once told, a caller can wait for the device to come back")
		require.Equal(t, "out of range", result.EndReason)

		time.AfterFunc(20*time.Second, func() { b.radio.outOfRange.Store(false) })
		req.Cursor, req.Condition = result.Cursor, above("heart_rate", 75)
		result = b.watch(req)
		require.Equal(t, watch.EndedByCondition, result.EndedBy)
		require.Greater(t, result.DurationMS, int64(20_000), "the value from before the loss does not count")
	})
}

func TestAReleasedDeviceIsLeftAloneUntilItIsWatchedAgain(t *testing.T) {
	for _, release := range []func(b bench) error{
		func(b bench) error {
			_, err := b.SessionClose(b.t.Context(), agent, diagnose.SessionCloseRequest{Device: bandID})
			return err
		},
		func(b bench) error {
			result, err := b.DisconnectDevice(b.t.Context(), agent, hub.StopDeviceRequest{Device: bandID})
			require.Equal(b.t, []string{bandID}, result.Disconnected)
			return err
		},
	} {
		atHome(t, home("", 70), func(t *testing.T, b bench) {
			req := watch.Request{Device: bandID, Condition: named("heart_rate"), Seconds: new(2.0)}
			req.Cursor = b.watch(req).Cursor
			require.NoError(t, release(b))
			time.Sleep(time.Minute)
			require.Zero(t, b.device.Activity(bandID).Connections)
			result := b.watch(req)
			require.Equal(t, watch.EndedByDuration, result.EndedBy)
			require.Equal(t, 1, result.Readings[0].Count)
			require.Contains(t, result.Notes[0], "closed on request")
		})
	}
}

func TestASignalEndsAWaitOnceWhicheverProcessTookIt(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		req := watch.Request{Device: bandID, Seconds: new(30.0)}
		b.pressIn(5*time.Second, b.shell, "less")
		result := b.watch(req)
		require.Equal(t, watch.EndedBySignal, result.EndedBy)
		require.InDelta(t, 5025, result.DurationMS, 25)
		require.Equal(t, []any{"less", 1}, []any{result.Signals[0].Name, result.Signals[0].NewCount})

		req.Cursor = result.Cursor
		require.Equal(t, watch.EndedByDuration, b.watch(req).EndedBy)
		b.pressIn(0, b.Hub, "more")
		time.Sleep(time.Second)
		require.Equal(t, "the owner signalled more", b.watch(req).EndReason, "a press between calls is not missed")

		check := func() *control.SignalsResult {
			told, err := asAgent(b.lab, control.CheckSignals, control.SignalsRequest{WaitSeconds: 20})
			assert.NoError(t, err)
			return told
		}
		require.EqualValues(t, 20_000, check().DurationMS)
		b.pressIn(3*time.Second+time.Millisecond, b.Hub, "please")
		beside := make(chan *control.SignalsResult)
		go func() { beside <- check() }()
		for _, told := range []*control.SignalsResult{check(), <-beside} {
			require.Equal(t, []any{"please", int64(3001)}, []any{told.Signals[0].Name, told.DurationMS})
		}

		b.set("vibrate", 20, 60)
		time.AfterFunc(time.Second, func() { _, _ = b.shell.Stop(t.Context(), owner, hub.NoParameters{}) })
		told := check()
		require.True(t, told.OwnerStopped)
		require.Less(t, told.DurationMS, int64(1100))
		time.Sleep(5 * time.Second)
	})
}

func TestEasingARunEndsAWait(t *testing.T) {
	onStrongBench(t, func(t *testing.T, b bench) {
		b.set("vibrate", 80, 60)
		time.AfterFunc(time.Second, func() { b.ease(70) })
		told, err := asAgent(b.lab, control.CheckSignals, control.SignalsRequest{WaitSeconds: 20})
		require.NoError(t, err)
		require.InDelta(t, 70, told.Eased[0].MaxPercent, 0)

		time.AfterFunc(time.Second, func() { b.ease(50) })
		result := b.watch(watch.Request{Seconds: new(20.0)})
		require.Equal(t, watch.EndedBySignal, result.EndedBy)
		require.InDelta(t, 50, result.Eased[0].MaxPercent, 0)

		req := watch.Request{Cursor: result.Cursor, Seconds: new(2.0)}
		require.Equal(t, watch.EndedByDuration, b.watch(req).EndedBy)
		b.ease(30)
		require.Equal(t, watch.EndedBySignal, b.watch(req).EndedBy, "an easing between calls is not missed")
	})
}

func TestAWatchWorksWhileAnOutputRunsAndEndsWhenItStops(t *testing.T) {
	atHome(t, home("", 70, 80), func(t *testing.T, b bench) {
		b.set("vibrate", 20, 5)
		time.AfterFunc(time.Second, func() { b.set("vibrate", 20, 5) })
		req := watch.Request{Condition: above("heart_rate", 150), Device: "Band"}
		result := b.watch(req)
		require.Equal(t, watch.EndedByOutputStopped, result.EndedBy)
		require.InDelta(t, 6000, result.DurationMS, 50, "a run that replaces another is no stop")
		require.Equal(t, []any{motorID, "its time was up", true},
			[]any{result.Stopped[0].Device, result.Stopped[0].Reason, result.Stopped[0].Confirmed})
		require.Equal(t, 2, result.Readings[0].Count)
		b.requireStopped()

		req.Cursor = result.Cursor
		b.set("vibrate", 20, 1)
		time.Sleep(5 * time.Second)
		result = b.watch(req)
		require.Equal(t, []any{watch.EndedByOutputStopped, 1}, []any{result.EndedBy, len(result.Stopped)})

		_, err := b.shell.SetStrength(
			t.Context(),
			owner,
			control.StrengthRequest{PrimaryPercent: new(20.0), Driving: drivingFor(twinID, 2)},
		)
		require.NoError(t, err)
		result = b.watch(watch.Request{Device: motorID, Seconds: new(30.0)})
		require.Equal(
			t,
			twinID,
			result.Stopped[0].Device,
			"another process's stop counts, and so does a device with no readings",
		)
	})
}

func TestAWatchNeverGetsInFrontOfAStop(t *testing.T) {
	const sensors = `
          - {uuid: 2a19, properties: [read], hex: "57", latency: 5s}
          - {uuid: 2a37, properties: [notify], notify: {every: 1s, repeat: true, hex: "0046"}}`
	onBench(t, sensors, func(t *testing.T, b bench) {
		before := watch.Request{Device: motorID, Condition: named("heart_rate")}
		before.Cursor = b.watch(before).Cursor
		b.set("vibrate", 20, 10)
		started := time.Since(b.began).Seconds()

		_, err := b.tryWatch(watch.Request{Device: motorID, Condition: above("battery", 1)})
		require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Message, "an output is running")
		before.Seconds = new(3.5)
		require.Equal(t, 3, b.watch(before).Readings[0].Count, "what was subscribed to before goes on")

		all := b.watch(watch.Request{Device: motorID, Seconds: new(30.0)})
		require.Equal(t, watch.EndedByOutputStopped, all.EndedBy)
		require.Equal(t, []string{"heart_rate 70 bpm"}, shown(all))
		require.InDelta(t, started+10, b.timesOf(vibrate0)[0], 0.01)
		require.Contains(t, shown(b.watch(watch.Request{Cursor: all.Cursor})), "battery_level 87 %")
	})
}

func TestAProfilesOwnReadingIsPolledDuringARunOnlyIfThatIsQuickAndACallWaits(t *testing.T) {
	pearl := func(latency string) string {
		return `
devices:
  - id: ` + motorID + `
    name: Pearl2.1
    services:
      - uuid: "1900"
        characteristics:
          - {uuid: "1901", properties: [read], hex: "0000000000500000000000000000000000000000", latency: ` + latency + `}
          - {uuid: "1902", properties: [write, write-without-response]}
`
	}
	for latency, polls := range map[string]int{"4s": 0, "50ms": 5} {
		atHome(t, pearl(latency), func(t *testing.T, b bench) {
			req := watch.Request{Device: motorID}
			req.Cursor = b.watch(req).Cursor
			b.set("", 20, 60)
			reads := b.device.Activity(motorID).Reads
			time.Sleep(20 * time.Second)
			require.Equal(t, reads, b.device.Activity(motorID).Reads)

			req.Seconds = new(5.0)
			require.Equal(t, polls > 0, len(b.watch(req).Notes) == 0)
			require.Equal(t, reads+polls, b.device.Activity(motorID).Reads)
			require.Zero(t, b.stop(motorID).DurationMS)
		})
	}
}

func TestAnOldValueMeetsNoCondition(t *testing.T) {
	const once = `- {uuid: 2a37, properties: [notify, write], replies: [{hex: "00b4"}]}`
	high := watch.Request{Device: tagID, Condition: above("heart_rate", 150), Seconds: new(2.0)}
	for name, age := range map[string]func(l lab){
		"from an earlier link": func(l lab) {
			_, err := l.SessionClose(l.t.Context(), agent, diagnose.SessionCloseRequest{Device: "Tag"})
			require.NoError(l.t, err)
			time.Sleep(time.Second)
		},
		"from a device that has gone quiet": func(lab) { time.Sleep(35 * time.Second) },
	} {
		inLab(t, tagWith("", once), func(t *testing.T, l lab) {
			time.AfterFunc(time.Second, func() { assert.NoError(t, l.write(owner, "2a37", "01")) })
			require.Equal(t, watch.EndedByCondition, l.watch(high).EndedBy)
			require.Equal(t, watch.EndedByCondition, l.watch(high).EndedBy, "a recent value still stands")
			age(l)
			result := l.watch(high)
			require.Equal(t, []any{watch.EndedByDuration, 0}, []any{result.EndedBy, result.Readings[0].Count}, name)
			require.Contains(t, result.Notes[0], "nothing new lately")
		})
	}
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		time.Sleep(time.Minute)
		b.read(hybridID, "2a6e#1")
		time.Sleep(40 * time.Second)
		result := b.watch(watch.Request{Device: hybridID, Condition: above("humidity", 1), Seconds: new(1.0)})
		require.Equal(t, []any{watch.EndedByDuration, new(41.0)}, []any{result.EndedBy, result.Readings[0].AgeSeconds})

		cursor := b.watch(watch.Request{Device: bandID, Condition: named("battery")}).Cursor
		write := diagnose.WriteValueRequest{ValueHex: "0a"}
		write.Device, write.Characteristic = bandID, "2a19"
		_, err := diagnose.WriteValue.Run(t.Context(), b.Hub.Hub, owner, write)
		require.NoError(t, err)
		result = b.watch(watch.Request{Cursor: cursor, Condition: above("battery", 50), Seconds: new(1.0)})
		require.Equal(t, watch.EndedByDuration, result.EndedBy, "it is read again before it is judged")
	})
}

func TestAReleaseHoldsWhileALinkIsBeingMade(t *testing.T) {
	atHome(t, home("latency: 2s\n    disconnect_after: 8s", 70), func(t *testing.T, b bench) {
		req := watch.Request{Device: "Band", Condition: above("heart_rate", 150)}
		require.Equal(t, watch.EndedByDisconnect, b.watch(req).EndedBy)
		time.Sleep(time.Second)
		_, err := b.SessionClose(t.Context(), agent, diagnose.SessionCloseRequest{Device: "Band"})
		require.NoError(t, err)
		for range 30 {
			require.Zero(t, b.device.Activity(bandID).Connections)
			time.Sleep(time.Second)
		}
	})
}

func TestASlowDeviceGivesWhatItHasInTimeAndSaysWhatIsMissing(t *testing.T) {
	var slow strings.Builder
	for _, uuid := range []string{"2a6e", "2a6f", "2a76", "2a77", "2a78", "2a79", "2a7a"} {
		slow.WriteString(`- {uuid: ` + uuid + `, properties: [read], hex: "01", latency: 9s}` + "\n          ")
	}
	inLab(t, tagWith("", slow.String()), func(t *testing.T, l lab) {
		result := l.watch(watch.Request{Device: tagID})
		require.EqualValues(t, 10_000, result.DurationMS)
		require.Contains(t, strings.Join(result.Notes, " "), "No value has come yet for humidity")
	})
	inLab(
		t,
		tagWith("latency: 3500ms", `- {uuid: 2a6e, properties: [read], hex: "6608", latency: 1ms}`),
		func(t *testing.T, l lab) {
			result := l.watch(watch.Request{Device: tagID})
			require.Equal(t, []string{"battery 100 %"}, shown(result))
			require.Contains(t, result.Notes[0], "these are its advertised readings")
			require.Zero(t, l.linkOf(tagID).FailedAttempts, "a beacon need not take a link")
			l.read(tagID, "temperature")
			require.Contains(t, shown(l.watch(watch.Request{Device: tagID})), "temperature 21.5 °C")
		},
	)
}

func TestWatchingNeedsReadAccessToTheEnd(t *testing.T) {
	for _, id := range []string{bandID, roomID} {
		atHome(t, home("", 70), func(t *testing.T, b bench) {
			req := watch.Request{Device: id, Seconds: new(30.0)}
			cursor := b.watch(req).Cursor
			other := hub.Caller{Credential: "other", ResultBytes: 14_000, KeepListening: true}
			_, err := watch.Device.Run(t.Context(), b.Hub.Hub, other, watch.Request{Cursor: cursor, Timeout: 10})
			bletest.RequireReason(t, err, ble.ConfigError)

			time.AfterFunc(time.Second, func() { b.grant(id, "none") })
			began := time.Now()
			_, err = b.tryWatch(req)
			bletest.RequireReason(t, err, ble.GuardDenied)
			require.Less(t, time.Since(began), 1300*time.Millisecond)
			_, err = b.tryWatch(req)
			bletest.RequireReason(t, err, ble.GuardDenied)
			time.Sleep(time.Minute)
			require.Zero(t, b.device.Activity(id).Connections)

			b.grant(id, "read")
			_, err = b.tryWatch(watch.Request{Cursor: cursor})
			require.Error(t, err, "what was gathered is gone")
		})
	}
}

func TestABadWatchSaysWhatIsWrong(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		cursor := b.watch(watch.Request{Device: bandID, Condition: named("heart_rate")}).Cursor
		for want, req := range map[string]watch.Request{
			"It has: heart_rate, sensor_contact":     {Device: bandID, Condition: named("pulse")},
			"It has: temperature.":                   {Device: roomID, Condition: named("humidity")},
			"none in a known format":                 {Device: lampID, Condition: named("humidity")},
			"needs the name of a reading":            {Device: bandID, Condition: above("", 1)},
			"sensor_contact is true or false":        {Device: bandID, Condition: above("sensor_contact", 1)},
			"firmware_revision is text":              {Device: bandID, Condition: above("firmware_revision", 1)},
			"heart_rate is a number":                 {Device: bandID, Condition: measure.Condition{Reading: "heart_rate", Equals: "high"}},
			"equals cannot be combined":              {Device: bandID, Condition: measure.Condition{Above: new(1.0), Equals: "1"}},
			"seconds is 601":                         {Device: bandID, Seconds: new(601.0)},
			"unknown or has expired":                 {Cursor: "nonsense"},
			"the cursor belongs to " + bandID:        {Cursor: cursor, Device: "Room"},
			"the cursor follows heart_rate, not":     {Cursor: cursor, Condition: named("battery")},
			`the cursor "abc.0.0.0" is unknown or h`: {Cursor: "abc.0.0.0"},
		} {
			_, err := b.tryWatch(req)
			failure := bletest.RequireReason(t, err, ble.ConfigError)
			require.Contains(t, failure.Message+" "+failure.Hint, want)
		}
		require.Equal(
			t,
			[]string{"heart_rate 70 bpm"},
			shown(b.watch(watch.Request{Cursor: cursor})),
			"no mistake loses it",
		)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := watch.Device.Run(ctx, b.Hub.Hub, agent, watch.Request{Cursor: cursor, Seconds: new(9.0), Timeout: 10})
		require.Error(t, err)
		b.watch(watch.Request{Cursor: cursor})
	})
}

func TestAnAdvertisementThatNeedsAKeySaysSo(t *testing.T) {
	const sealed = `devices: [{id: "54:48:E6:8F:80:A5", name: S, connectable: false, service_data: {fcd2: "41a47266c95f730011223378237214"}}]`
	inLab(t, sealed, func(t *testing.T, l lab) {
		_, err := l.tryWatch(watch.Request{Device: "S", Condition: named("temperature")})
		require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, "needs the owner's key")
		require.Contains(t, l.watch(watch.Request{Device: "S"}).Notes[0], "needs the owner's key")
	})
}

func TestALookAtThePresentValuesHoldsNothingForLong(t *testing.T) {
	atHome(t, home("", 70), func(t *testing.T, b bench) {
		b.watch(watch.Request{Device: bandID})
		time.Sleep(125 * time.Second)
		reads := b.device.Activity(bandID).Reads
		require.Zero(t, b.device.Activity(bandID).Connections)
		time.Sleep(time.Minute)
		require.Equal(t, reads, b.device.Activity(bandID).Reads)
	})
}

func TestValuesThatOverflowBetweenCallsAreCounted(t *testing.T) {
	flood := tagWith("", `- {uuid: 2a6e, properties: [notify], notify: {every: 1ms, repeat: true, hex: "6608"}}`)
	inLab(t, flood, func(t *testing.T, l lab) {
		first := l.watch(watch.Request{Device: tagID, Condition: named("temperature")})
		time.Sleep(20*time.Second + time.Microsecond)
		later := l.watch(watch.Request{Cursor: first.Cursor})
		require.Positive(t, later.DroppedCount)
		require.Equal(t, 20_000, later.DroppedCount+later.Readings[0].Count)
	})
}

func TestACaptureIsWatchedWhole(t *testing.T) {
	flood := tagWith(
		"",
		`- {uuid: 2a6e, properties: [notify], notify: {every: 100us, repeat: true, hex: ["6608", "b80b"]}}`,
	)
	inLab(t, flood, func(t *testing.T, l lab) {
		path := t.TempDir() + "/a.blea.jsonl"
		recorded := capture.Request{Target: on(tagID), Output: path, MaxReads: 9, ObserveDuration: 2.00005}
		_, err := l.Capture(t.Context(), owner, recorded)
		require.NoError(t, err)
		opened, err := l.Replay(t.Context(), owner, capture.ReplayRequest{Evidence: path})
		require.NoError(t, err)

		result := l.watch(watch.Request{Device: opened.Device, Condition: named("temperature")})
		require.Equal(t, []float64{20_000, 21.5, 30, 25.75}, statistics(result.Readings[0]))
		require.NotNil(t, result.Replay)
		require.Nil(t, result.Readings[0].AgeSeconds)
		result = l.watch(watch.Request{Device: opened.Device, Condition: above("temperature", 25)})
		require.Equal(t, []any{watch.EndedByCondition, 2}, []any{result.EndedBy, result.Readings[0].Count})
	})
}

// A press that another process takes is found by looking in the database.
func BenchmarkASignalFromAnotherProcess(b *testing.B) {
	l := newLab(b, tag, nil)
	var delays []time.Duration
	for b.Loop() {
		wait := time.Duration(30+len(delays)%25) * time.Millisecond
		pressedAt := time.Now().Add(wait)
		l.pressIn(wait, l.shell, "less")
		told, err := asAgent(l, control.CheckSignals, control.SignalsRequest{WaitSeconds: 5})
		delays = append(delays, time.Since(pressedAt))
		require.NoError(b, err)
		require.True(b, told.HasNewSignal())
	}
	time.Sleep(100 * time.Millisecond) // for the last press to finish
	reportSpread(b, delays)
}
