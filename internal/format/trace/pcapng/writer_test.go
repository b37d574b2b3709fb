package pcapng_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/logfile"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/pcapng"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

var (
	start  = time.Date(2026, 5, 6, 7, 8, 9, 0, time.UTC)
	custom = ble.MustParseUUID("a0b10001-0000-4000-8000-00c0ffee0000")
	all    = ble.PropertiesOf(0x3e)
)

// lamp has handles, with gaps, and two characteristics that share a UUID.
func lamp() (d *trace.Device, first, twin *ble.Characteristic) {
	configuration := &ble.Descriptor{UUID: ble.ClientConfiguration, Handle: 0x13}
	first = &ble.Characteristic{
		UUID:        custom,
		Handle:      0x11,
		Properties:  all,
		Descriptors: []*ble.Descriptor{configuration},
	}
	twin = &ble.Characteristic{UUID: custom, Handle: 0x20, Properties: all}
	service := &ble.Service{
		UUID:            ble.ShortUUID(0xffe0),
		Handle:          0x10,
		Characteristics: []*ble.Characteristic{first, twin},
	}
	table := &ble.Table{Services: []*ble.Service{service}}
	return &trace.Device{Advertisement: ble.Advertisement{ID: "C0:00:00:00:00:01"}, Table: table}, first, twin
}

// inBrowser has no address, no handles, and no descriptor by which to subscribe.
func inBrowser() (d *trace.Device, first, twin *ble.Characteristic) {
	first = &ble.Characteristic{UUID: ble.ShortUUID(0xfff1), Properties: all}
	twin = &ble.Characteristic{UUID: ble.ShortUUID(0xfff1), Properties: all}
	service := &ble.Service{UUID: custom, Characteristics: []*ble.Characteristic{first, twin}}
	table := &ble.Table{Services: []*ble.Service{service}, Partial: true}
	return &trace.Device{Advertisement: ble.Advertisement{ID: "q1w2e3==@tab"}, Table: table}, first, twin
}

// save writes events a second apart, on link 1 unless they say otherwise.
func save(t require.TestingT, dir string, events []trace.Event) string {
	var out bytes.Buffer
	w := pcapng.NewWriter(&out, "")
	for i := range events {
		e := &events[i]
		e.Time = start.Add(time.Duration(i) * time.Second)
		if e.Kind != trace.Advertisement {
			e.Link = max(e.Link, 1)
		}
		require.NoError(t, w.Write(e))
	}
	require.NoError(t, w.Flush())
	path := filepath.Join(dir, "log.pcapng")
	require.NoError(t, os.WriteFile(path, out.Bytes(), 0o600))
	return path
}

func readBack(t *testing.T, path string) (log *trace.Log, events []trace.Event) {
	log, err := logfile.Open(t.Context(), files.Anywhere(), path, logfile.Options{})
	require.NoError(t, err)
	defer log.Close()
	require.NoError(t, log.Events(t.Context(), nil, func(e *trace.Event) error {
		events = append(events, e.Clone())
		return nil
	}))
	return log, events
}

// describe has all that an event must keep, in a form that does not depend on which table it points into.
func describe(events []trace.Event) (lines []string) {
	for _, e := range events {
		attribute := fmt.Sprint(e.Handle)
		if c := e.Characteristic; c != nil {
			attribute = fmt.Sprint(
				c.UUID,
				c.Properties,
				slices.Index(slices.Collect(e.Device.Table.Characteristics()), c),
			)
		}
		if e.Descriptor != nil {
			attribute += e.Descriptor.UUID.Compact()
		}
		lines = append(lines, fmt.Sprintf("%v link %d %s %s %x+%d response %t host %t mtu %d %s %d", e.Time.Sub(start),
			e.Link, e.Kind, attribute, e.Value, e.Missing, e.Response, e.OnHost, e.MTU, e.Refused, e.Code))
	}
	return lines
}

func counting(size int) (value []byte) {
	for i := range size {
		value = append(value, byte(i))
	}
	return value
}

// conversation has every kind of event, on two devices at once whose handles overlap.
func conversation() []trace.Event {
	a, first, twin := lamp()
	b, hidden, hiddenTwin := inBrowser()
	subscribing := &ble.Descriptor{UUID: ble.ClientConfiguration}
	return []trace.Event{
		{Device: a, Kind: trace.Advertisement, Value: []byte("\x05\x09Lamp")},
		{Device: a, Kind: trace.Connect},
		{Device: a, Kind: trace.MTU, MTU: 23},
		{Device: a, Kind: trace.Write, Characteristic: first, Value: []byte{0xa1}},
		{Device: b, Kind: trace.Connect},
		{
			Device:         b,
			Kind:           trace.Write,
			Characteristic: hidden,
			Descriptor:     subscribing,
			Value:          []byte{1, 0},
			Response:       true,
		},
		{Device: b, Kind: trace.Notification, Characteristic: hiddenTwin, Value: counting(100)},
		{Device: a, Kind: trace.Write, Characteristic: twin, Value: []byte{0xa2}, Response: true},
		{Device: a, Kind: trace.Error, Characteristic: twin, Refused: trace.Write, Code: 0x80},
		{Device: a, Kind: trace.Write, Characteristic: first, Value: counting(50), Response: true},
		{Device: a, Kind: trace.Read, Characteristic: first, Value: counting(44)},
		{Device: a, Kind: trace.Error, Characteristic: first, Refused: trace.Read, Code: 0x05},
		{Device: a, Kind: trace.Read, Characteristic: first, Descriptor: first.Descriptors[0], Value: []byte{2, 0}},
		{Device: a, Kind: trace.Indication, Characteristic: twin, Value: []byte{0xa3}},
		{Device: a, Kind: trace.Write, Characteristic: first, Value: []byte{1, 2, 3}, Truncated: true, Missing: 9},
		{Device: a, Kind: trace.Write, Handle: 0x50, Value: []byte{0xa4}},
		{Device: a, Kind: trace.Write, Handle: 0x12, Value: []byte{0xa5}, OnHost: true},
		{Device: a, Kind: trace.Read, Characteristic: twin},
		{Device: a, Kind: trace.Write, Characteristic: twin},
		{Device: a, Kind: trace.Notification, Characteristic: twin},
		{Device: a, Kind: trace.Read, Characteristic: twin, Value: counting(30), Truncated: true, Missing: 30},
		{
			Device:         a,
			Kind:           trace.Write,
			Characteristic: twin,
			Value:          counting(3),
			Truncated:      true,
			Missing:        40,
			Response:       true,
		},
		{Device: a, Kind: trace.Disconnect, Code: 0x13, Lost: true},
		{Device: a, Kind: trace.Connect, Link: 2},
		{Device: a, Kind: trace.Notification, Characteristic: first, Value: []byte{0xa6}, Link: 2},
		{Device: b, Kind: trace.Disconnect},
	}
}

func TestOurReaderGivesBackTheEvents(t *testing.T) {
	written := conversation()
	log, read := readBack(t, save(t, t.TempDir(), written))
	require.Equal(t, describe(written), describe(read))
	require.Equal(t, "C0:00:00:00:00:01", log.Devices[0].ID)
	require.Equal(t, 3, log.Devices[0].Truncated)
	require.Equal(t, "made_up_address", log.Notes[0].Problem)
	require.False(t, log.Devices[0].Table.Partial)
	require.True(t, log.Devices[1].Table.Partial)
	require.Equal(t, 0x12, read[3].Handle, "a value's handle follows that of its declaration")
}

func TestWiresharkReadsTheSameValuesAndUUIDs(t *testing.T) {
	a, _, _ := lamp()
	crowded := &ble.Advertisement{
		Name: "Crowded", RSSI: new(-60), TxPower: new(4), ServiceUUIDs: []ble.UUID{custom, ble.ShortUUID(0x180f)},
		ManufacturerData: map[uint16][]byte{0xffff: counting(20)}, ServiceData: map[ble.UUID][]byte{custom: {9}},
	}
	// Wireshark finds fault with the length of any truncated packet, as it does in Android's own logs.
	events := slices.DeleteFunc(conversation(), func(e trace.Event) bool { return e.Truncated })
	events = append(events, trace.Event{Device: a, Kind: trace.Advertisement, Advertised: crowded})
	path := save(t, t.TempDir(), events)
	rows := testenv.Tshark(t, path, "btatt.opcode", "btatt.handle", "btatt.uuid16", "btatt.uuid128", "btatt.value",
		"btcommon.eir_ad.entry.device_name", "frame.comment")
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(strings.Fields(strings.Join(row, " ")), " "))
	}
	long := hex.EncodeToString(custom[:])
	require.Subset(t, lines, []string{
		"Lamp",
		"Crowded",
		"0x52 0x0012 " + long + " a1",
		"0x12 0x0021 " + long + " a2",
		"0x16 0x0012 " + long + " " + hex.EncodeToString(counting(50)[36:]),
		"0x1d 0x0021 " + long + " a3",
		"0x1b 0x0012 " + long + " a6",
		"0x1b 0x0006 0xfff1 " + hex.EncodeToString(counting(100)),
		"The address is made up, since none is known. The device's id is q1w2e3==@tab.",
	})
	require.False(t, slices.ContainsFunc(rows, func(row []string) bool { return row[0] == "0x13" }),
		"nothing said that a write was acknowledged")

	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(content), "This is not a radio capture.")
	_, read := readBack(t, path)
	crowded.ID = a.ID
	heard := *read[len(read)-1].Advertised
	heard.ID = a.ID
	require.ElementsMatch(t, crowded.ServiceUUIDs, heard.ServiceUUIDs)
	heard.ServiceUUIDs = crowded.ServiceUUIDs
	require.Equal(t, *crowded, heard)
}

func TestACharacteristicThatNoTableListsKeepsItsUUID(t *testing.T) {
	d := &trace.Device{Advertisement: ble.Advertisement{ID: "C0:00:00:00:00:01"}}
	ref := ble.NewRef()
	assumed := func() *ble.Characteristic {
		return &ble.Characteristic{Ref: ref, UUID: custom, Service: ble.ShortUUID(0xffe0), Properties: all}
	}
	other := &ble.Characteristic{UUID: ble.ShortUUID(0xffe2), Service: ble.ShortUUID(0xffe0), Properties: all}
	_, read := readBack(t, save(t, t.TempDir(), []trace.Event{
		{Device: d, Kind: trace.Connect},
		{Device: d, Kind: trace.Write, Characteristic: assumed(), Value: []byte{1}},
		{Device: d, Kind: trace.Write, Characteristic: other, Value: []byte{2}, Truncated: true},
		{Device: d, Kind: trace.Write, Characteristic: assumed(), Value: []byte{3}},
	}))
	require.Len(t, read, 4)
	require.Equal(t, custom, read[1].Characteristic.UUID)
	require.Equal(t, other.UUID, read[2].Characteristic.UUID)
	require.True(t, read[2].Truncated, "though it is not known by how much")
	require.Equal(t, read[1].Handle, read[3].Handle)
}

func TestADeviceThatIsNamedByItsLinkKeepsOnlyANameThatIsAHandle(t *testing.T) {
	for id, isKept := range map[string]bool{"link-0x0040": true, "link-0xe5c2df55": false, "link-0x0000f001": false} {
		d := &trace.Device{Advertisement: ble.Advertisement{ID: id}}
		log, read := readBack(
			t,
			save(t, t.TempDir(), []trace.Event{{Device: d, Kind: trace.Write, Handle: 9, Value: []byte{1}}}),
		)
		require.Equal(t, isKept, log.Devices[0].ID == id, id)
		require.Equal(t, !isKept, read[0].Kind == trace.Connect, id)
		require.Equal(t, []byte{1}, read[len(read)-1].Value, id)
	}
}

func TestValuesOfAnyLengthComeBackAtAnyMTU(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		d, char, _ := lamp()
		events := []trace.Event{{Device: d, Kind: trace.Connect}}
		if mtu := rapid.SampledFrom([]int{0, 23, 24, 185, 517}).Draw(r, "mtu"); mtu > 0 {
			events = append(events, trace.Event{Device: d, Kind: trace.MTU, MTU: mtu})
		}
		for range 4 {
			value := counting(rapid.IntRange(0, ble.MaxValueLength).Draw(r, "size"))
			kind := rapid.SampledFrom([]trace.Kind{trace.Write, trace.Read, trace.Notification}).Draw(r, "kind")
			e := trace.Event{Device: d, Kind: kind, Characteristic: char, Value: value, Response: kind == trace.Write}
			if rapid.Bool().Draw(r, "is cut") {
				e.Missing = rapid.IntRange(0, len(value)).Draw(r, "missing")
				e.Value, e.Truncated = value[:len(value)-e.Missing], e.Missing > 0
			}
			events = append(events, e)
		}
		_, read := readBack(t, save(r, dir, events))
		require.ElementsMatch(r, describe(events), describe(read))
	})
}
