package convert_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/convert"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/tracetest"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

var start = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)

// logOf makes a log of one device, whose events are a second apart unless they have a time.
func logOf(table *ble.Table, events ...trace.Event) *trace.Log {
	device := &trace.Device{Advertisement: ble.Advertisement{ID: "C0:00:00:00:00:01", Name: "Tag"}, Table: table}
	for i := range events {
		events[i].Device = device
		if events[i].Time.IsZero() {
			events[i].Time = start.Add(time.Duration(i) * time.Second)
		}
	}
	return tracetest.Log(events...)
}

func toCapture(t *testing.T, log *trace.Log) (*evidence.Capture, convert.Report) {
	path := filepath.Join(t.TempDir(), "tag.blea.jsonl")
	report, err := convert.ToCapture(t.Context(), log, log.Devices[0], files.Anywhere(), path)
	require.NoError(t, err)
	capture, err := evidence.Load(t.Context(), files.Anywhere(), path)
	require.NoError(t, err)
	return capture, report
}

func TestACaptureHasWholeValuesAtTheLogsTimesAndCountsTheRest(t *testing.T) {
	uuid := ble.ShortUUID(0xffe1)
	first := &ble.Characteristic{Ref: ble.NewRef(), UUID: uuid, Handle: 2}
	twin := &ble.Characteristic{Ref: ble.NewRef(), UUID: uuid, Handle: 4}
	table := &ble.Table{Services: []*ble.Service{{Handle: 1, Characteristics: []*ble.Characteristic{first, twin}}}}
	capture, report := toCapture(t, logOf(table,
		trace.Event{Kind: trace.Error, Refused: trace.Read, Characteristic: first, Code: 0x05},
		trace.Event{Kind: trace.Read, Characteristic: first, Value: []byte{1}},
		trace.Event{Kind: trace.Read, Characteristic: first, Value: []byte{2}},
		trace.Event{Kind: trace.Read, Characteristic: twin, Value: []byte{3}, Truncated: true},
		trace.Event{Kind: trace.Write, Characteristic: first, Value: []byte{4}},
		trace.Event{Kind: trace.Notification, Characteristic: twin, Value: []byte{5}},
		trace.Event{Kind: trace.Notification, Characteristic: twin, Value: []byte{6}, Truncated: true},
		trace.Event{Kind: trace.Notification, Handle: 9, Value: []byte{7}},
		trace.Event{Kind: trace.Read, Handle: 3, Value: []byte{8}, OnHost: true},
	))

	require.Equal(t, map[convert.Omission]int{
		convert.Writes: 1, convert.Truncated: 2, convert.RepeatedReads: 1, convert.WithoutUUID: 1, convert.OnHost: 1,
	}, report.LeftOut)
	require.Equal(t, evidence.CompleteWithFailures, capture.Status)
	require.True(t, start.Equal(capture.Started))
	reads, twinKey := capture.ReadsByKey(), evidence.Key{UUID: uuid, Instance: 1}
	require.Equal(t, []byte{1}, reads[evidence.Key{UUID: uuid}].Value)
	require.ErrorContains(t, reads[twinKey].Err, "only the beginning")
	require.Equal(t, []evidence.Key{twinKey}, capture.Notifications.Sources)
	require.Equal(t, 1, capture.Notifications.Len())
	require.Equal(t, []byte{5}, capture.Notifications.Value(0))
	require.True(t, start.Add(5*time.Second).Equal(capture.Notifications.Time(0)))
}

func TestABeaconsCaptureFollowsItsChanges(t *testing.T) {
	saying := func(value byte) trace.Event {
		adv := &ble.Advertisement{ManufacturerData: map[uint16][]byte{0xffff: {value}}}
		return trace.Event{Kind: trace.Advertisement, Advertised: adv}
	}
	tooLate := saying(3)
	tooLate.Time = start.Add(48 * time.Hour)
	capture, report := toCapture(t, logOf(nil, saying(1), saying(1), saying(2), tooLate))

	require.Equal(t, "Tag", *capture.Device.Name)
	require.Equal(t, []byte{1}, capture.Device.ManufacturerData[0xffff])
	require.Len(t, capture.Changes, 1)
	require.Equal(t, 2*time.Second, capture.Changes[0].After)
	require.Equal(t, []byte{2}, capture.Changes[0].ManufacturerData[0xffff])
	require.Equal(t, map[convert.Omission]int{convert.NoRoom: 1}, report.LeftOut)
}

// failingSource gives its events, and then fails.
type failingSource struct{ trace.Source }

func (s failingSource) Events(ctx context.Context, d *trace.Device, yield func(*trace.Event) error) error {
	_ = s.Source.Events(ctx, d, yield) // the failure comes next
	return context.Canceled
}

func TestAFailureLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	log := logOf(nil, trace.Event{Kind: trace.Notification, Link: 1, Handle: 9, Value: []byte{7}})
	_, err := convert.ToCapture(t.Context(), log, log.Devices[0], files.Anywhere(), filepath.Join(dir, "a.blea.jsonl"))
	require.ErrorContains(t, err, "a capture needs UUIDs")
	require.Contains(t, ble.AsError(err).Hint, "--capture")

	log.Source = failingSource{log.Source}
	_, err = convert.ToPcapng(t.Context(), log, log.Devices[0], files.Anywhere(), filepath.Join(dir, "a.pcapng"))
	require.ErrorIs(t, err, context.Canceled)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestACaptureKeepsALinkThatWasLostAndNotOneThatWasClosed(t *testing.T) {
	for _, isLost := range []bool{true, false} {
		talk := tracetest.NewUnconnectedTalk("Tag")
		talk.Connect()
		talk.Add(trace.Event{Kind: trace.Disconnect, Code: 0x3e, Lost: true}) // an attempt that failed
		talk.Connect()
		talk.Wait(time.Second)
		talk.Notify(1)
		talk.Wait(2 * time.Second)
		talk.Add(trace.Event{Kind: trace.Disconnect, Lost: isLost})
		talk.Wait(time.Minute)
		talk.Connect()
		talk.Notify(2)

		capture, _ := toCapture(t, talk.Log())
		require.Equal(t, 2*time.Second, *capture.Link.Listened)
		require.Equal(t, isLost, capture.Link.Loss != nil)
		if loss := capture.Link.Loss; isLost {
			require.Equal(
				t,
				[]time.Duration{2 * time.Second, 3 * time.Second},
				[]time.Duration{loss.After, loss.LinkAge},
			)
		}

		var last trace.Event
		log := convert.FromCapture(capture)
		require.NoError(t, log.Events(t.Context(), log.Devices[0], func(e *trace.Event) error {
			last = *e
			return nil
		}))
		require.Equal(t, []any{trace.Disconnect, isLost}, []any{last.Kind, last.Lost})
	}
}
