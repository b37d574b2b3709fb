package hub_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
)

func (l lab) linkOf(device string) *history.Link {
	l.t.Helper()
	status, err := l.DeviceStatus(l.t.Context(), agent, control.DeviceStatusRequest{Device: device})
	require.NoError(l.t, err)
	return status.Link
}

func TestTheHistoryOfADeviceWithNoProfileShowsItsTimer(t *testing.T) {
	atHome(t, home("disconnect_after: 30s", 70), func(t *testing.T, b bench) {
		_, err := b.DeviceStatus(t.Context(), agent, control.DeviceStatusRequest{Device: "Band"})
		bletest.RequireReason(t, err, ble.DeviceUnavailable)
		for range 2 {
			b.read("Band", "battery")
			time.Sleep(time.Minute)
		}
		require.Equal(t, "There are too few losses to show a pattern.", b.linkOf("Band").Suggests)
		for range 20 {
			b.read("Band", "battery")
			time.Sleep(time.Minute)
		}
		b.read("Band", "battery")
		time.Sleep(5 * time.Second)

		link := b.linkOf("")
		require.Equal(t, []int{23, 22, 0}, []int{link.Connections, link.Losses, link.FailedAttempts})
		require.Equal(t, new(5.0), link.UptimeSeconds)
		require.Len(t, link.Events, 10)
		require.Equal(
			t,
			history.Event{Event: history.Lost, SecondsAgo: 35, UptimeSeconds: new(30.0), Reason: link.Events[0].Reason},
			link.Events[0],
		)
		require.NotEmpty(t, link.Events[0].Reason)
		require.Contains(t, link.Suggests, "after about 30 s")

		status, err := b.Status(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		require.Equal(t, []history.DeviceLink{{Device: bandID, Name: "Band", Link: *link}}, status.Links)
	})
}

func TestTheHistoryShowsAFadingSignalAndFailedAttempts(t *testing.T) {
	const fading = "advertisement_changes: [{after: 100s, rssi: -75}, {after: 200s, rssi: -92}]"
	atHome(t, home(fading, 70), func(t *testing.T, b bench) {
		for range 30 {
			_, err := b.Scan(t.Context(), agent, diagnose.ScanRequest{Timeout: 0.001})
			require.NoError(t, err)
			time.Sleep(10 * time.Second)
		}
		require.Regexp(t, `weak \(-92 dBm\).*watch it for a while`, b.linkOf("Band").Suggests)
		signal := b.linkOf("Band").Signal
		require.Equal(t, []int{-92, -60}, []int{signal.Min, signal.Max})
		require.Equal(t, []int{-60, -60, -75, -75, -92, -92}, signal.RSSI)
		require.Equal(t, []float64{300, 210, 200, 110, 100, 10}, signal.SecondsAgo)

		b.read("Band", "battery")
		b.radio.outOfRange.Store(true)
		b.radio.loseLinks()
		synctest.Wait()
		for range 15 {
			_, err := b.tryRead("Band", "battery")
			require.Error(t, err)
		}
		link := b.linkOf("Band")
		require.Equal(t, 15, link.FailedAttempts)
		require.Equal(t, "out of range", link.Events[0].Reason)
		require.Equal(t, history.Lost, link.Events[9].Event, "the attempts do not push out the loss")
		require.Contains(t, link.Suggests, "down to -92 dBm")
	})
}

func TestALinkThatGattkeeperClosedIsNoLoss(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		l.read(tagID, "2a19")
		time.Sleep(3 * time.Minute)
		link := l.linkOf(tagID)
		require.Zero(t, link.Losses)
		require.Equal(t, history.Closed, link.Events[0].Event)
		require.Contains(t, link.Suggests, "it was idle")
	})
}

func TestACrowdDoesNotPushADeviceOutOfTheHistory(t *testing.T) {
	var crowd strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&crowd, "  - {id: passer-%d, rssi: -70}\n", i)
	}
	atHome(t, home("disconnect_after: 1s", 70)+crowd.String(), func(t *testing.T, b bench) {
		b.read(bandID, "battery")
		time.Sleep(time.Minute)
		_, err := b.Scan(t.Context(), agent, diagnose.ScanRequest{Timeout: 1})
		require.NoError(t, err)
		require.Equal(t, 1, b.linkOf(bandID).Losses)
		remembered := 0
		for i := range 1000 {
			req := control.DeviceStatusRequest{Device: fmt.Sprint("id:passer-", i)}
			if _, err := b.DeviceStatus(t.Context(), agent, req); err == nil {
				remembered++
			}
		}
		require.Positive(t, remembered)
		require.Less(t, remembered, 256)
	})
}

func TestTheSamplesOfASignalAreSpreadOverItsWholeHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var book history.Book
		for second := range 3600 {
			book.Heard(ble.Advertisement{ID: "tag", RSSI: new(-60 - second%7)})
			time.Sleep(time.Second)
		}
		ago := book.Of("tag").Signal.SecondsAgo
		require.Len(t, ago, 10)
		require.Equal(t, []float64{3600, 1}, []float64{ago[0], ago[9]})
		for i := range 9 {
			require.Less(t, ago[i]-ago[i+1], 900.0)
		}
	})
}
