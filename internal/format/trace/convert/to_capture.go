package convert

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// capturer is one conversion to a capture. A capture has its reads before its notifications, so it goes through the log
// twice.
type capturer struct {
	Report
	device *trace.Device
	writer *evidence.Writer
	// beacon is the writer, unless the capture is being made in memory.
	beacon beaconWriter
	// now is the writer's clock.
	now  time.Time
	keys map[ble.Ref]evidence.Key

	// named counts the values whose characteristic is known.
	named int
	// reads has each characteristic's first whole value, or else its first failure.
	reads       map[evidence.Key]timedRead
	descriptors map[ble.Ref][]byte
	subscribed  map[evidence.Key]bool
	links       links
	// truncated counts each characteristic's truncated notifications.
	truncated map[evidence.Key]int
	// advertised is what a beacon has advertised so far. It is nil until the capture has its advertisement.
	advertised *ble.Advertisement
}

// beaconWriter is the part of an evidence.Writer that takes advertisements.
type beaconWriter interface {
	Advertisement(ble.Advertisement)
	Change(ble.Advertisement) bool
}

func newCapturer(device *trace.Device, beacon beaconWriter) *capturer {
	return &capturer{
		Report: newReport(), device: device, beacon: beacon, now: device.First,
		keys:  evidence.Keys(cmp.Or(device.Table, &ble.Table{})),
		reads: map[evidence.Key]timedRead{}, descriptors: map[ble.Ref][]byte{},
		subscribed: map[evidence.Key]bool{}, truncated: map[evidence.Key]int{},
	}
}

type timedRead struct {
	evidence.Read
	at time.Time
}

// ToCapture saves a device's advertisement, table, reads and notifications at path, or leaves that as it was.
func ToCapture(
	ctx context.Context, log *trace.Log, device *trace.Device, folder files.Folder, path string,
) (Report, error) {
	writer, err := evidence.Create(folder, path)
	if err != nil {
		return Report{}, err
	}
	defer writer.Discard()
	c := newCapturer(device, writer)
	c.writer = writer
	writer.Now = func() time.Time { return c.now }
	writer.Manifest(device.First, "log", map[string]any{"selector": device.ID, "log_format": log.Format})
	if err := log.Events(ctx, device, c.collect); err != nil {
		return c.Report, err
	}
	if c.named == 0 && device.Traffic() > 0 && device.Table == nil {
		return c.Report, ble.Errorf(ble.ConfigError,
			"a capture needs UUIDs, and the log has only handles for %s, since it lacks the discovery", device.ID).
			WithHint("Capture the device, and give that file as --capture; or convert to .pcapng, which needs no UUIDs.")
	}
	c.writeDeviceAndReads()
	if err := log.Events(ctx, device, c.writeNotification); err != nil {
		return c.Report, err
	}
	return c.Report, c.finish(notesOn(log, device))
}

// isBeacon reports whether the capture is one without a link, which follows how the advertisement changes.
func (c *capturer) isBeacon() bool { return c.device.Table == nil && c.device.Traffic() == 0 }

// keyOf names an event's characteristic. One that is not in the device's table is taken to be the first with its UUID.
func (c *capturer) keyOf(e *trace.Event) evidence.Key {
	return cmp.Or(c.keys[e.Characteristic.Ref], evidence.Key{UUID: e.Characteristic.UUID})
}

// collect is the first pass.
func (c *capturer) collect(e *trace.Event) error {
	isRefusedRead := e.Kind == trace.Error && e.Refused == trace.Read
	c.links.add(e)
	if e.Characteristic != nil && !e.OnHost {
		c.named++
	}
	switch {
	case e.Kind == trace.Advertisement:
		c.followBeacon(e)
	case !e.HasValue() && !isRefusedRead:
	case e.OnHost:
		c.LeftOut[OnHost]++
	case e.Kind == trace.Write:
		c.LeftOut[Writes]++
		if subscribes(e) && e.Characteristic != nil {
			c.subscribed[c.keyOf(e)] = true
		}
	case e.Characteristic == nil:
		c.LeftOut[WithoutUUID]++
	case e.Descriptor != nil:
		c.collectDescriptor(e)
	case e.Kind == trace.Read || isRefusedRead:
		c.collectRead(e)
	}
	return nil
}

func (c *capturer) collectDescriptor(e *trace.Event) {
	switch _, isKnown := c.descriptors[e.Descriptor.Ref]; {
	case e.Kind != trace.Read:
	case e.Truncated:
		c.LeftOut[Truncated]++
	case isKnown:
		c.LeftOut[RepeatedReads]++
	default:
		c.Counts[trace.Read]++
		c.descriptors[e.Descriptor.Ref] = slices.Clone(e.Value)
	}
}

func (c *capturer) collectRead(e *trace.Event) {
	read := evidence.Read{Key: c.keyOf(e)}
	earlier, isRepeat := c.reads[read.Key]
	switch {
	case e.Truncated:
		read.Err = truncatedError("the value")
		c.LeftOut[Truncated]++
	case e.Kind == trace.Error:
		read.Err = ble.ATTError(e.Code)
	case isRepeat && earlier.Err == nil:
		c.LeftOut[RepeatedReads]++
	default:
		read.Value = slices.Clone(e.Value)
		c.Counts[trace.Read]++
	}
	if !isRepeat || earlier.Err != nil && read.Err == nil {
		c.reads[read.Key] = timedRead{read, e.Time}
	}
}

func truncatedError(what string) *ble.Error {
	return ble.Errorf(ble.ProtocolError, "the log holds only the beginning of %s", what).
		WithHint("Make a new log, with full logging turned on.")
}

// followBeacon writes a beacon's first data as the advertisement, and each later packet that alters it as a change.
func (c *capturer) followBeacon(e *trace.Event) {
	news := e.Advertised
	if !c.isBeacon() || news == nil || len(news.ManufacturerData)+len(news.ServiceData) == 0 {
		return
	}
	if e.Truncated {
		c.LeftOut[Truncated]++
		return
	}
	last := cmp.Or(c.advertised, new(c.device.WithoutReadings()))
	next := *last
	next.RSSI = news.RSSI
	next.ManufacturerData = ble.MergeManufacturerData(last.ManufacturerData, news.ManufacturerData)
	next.ServiceData = map[ble.UUID][]byte{}
	maps.Copy(next.ServiceData, last.ServiceData)
	maps.Copy(next.ServiceData, news.ServiceData)
	c.now = e.Time
	switch {
	case c.advertised == nil:
		c.beacon.Advertisement(next)
		c.Counts[trace.Advertisement]++
	case next.HasSameReadings(*last):
	case c.beacon.Change(next):
		c.Counts[trace.Advertisement]++
	default:
		c.LeftOut[NoRoom]++
	}
	c.advertised = &next
}

func (c *capturer) writeDeviceAndReads() {
	if c.advertised == nil {
		// A capture names its device in this way, even if the log has no advertisement of it.
		c.writer.Advertisement(c.device.Advertisement)
		if c.device.Counts[trace.Advertisement] > 0 {
			c.Counts[trace.Advertisement] = 1
		}
	}
	if c.device.Table != nil {
		c.writer.Profile(evidence.Profile{Table: c.device.Table, MTU: c.device.MTU, Descriptors: c.descriptors})
	}
	var sameUUID []evidence.Read
	keys := slices.SortedFunc(maps.Keys(c.reads), compareKeys)
	for i, key := range keys {
		sameUUID = append(sameUUID, c.reads[key].Read)
		if i+1 == len(keys) || keys[i+1].UUID != key.UUID {
			c.now = c.reads[sameUUID[0].Key].at
			c.writer.Reads(sameUUID)
			sameUUID = nil
		}
	}
}

func compareKeys(a, b evidence.Key) int {
	return cmp.Or(bytes.Compare(a.UUID[:], b.UUID[:]), cmp.Compare(a.Instance, b.Instance))
}

// writeNotification is the second pass.
func (c *capturer) writeNotification(e *trace.Event) error {
	switch {
	case e.Kind != trace.Notification && e.Kind != trace.Indication:
	case e.OnHost || e.Characteristic == nil || e.Descriptor != nil:
	case e.Truncated:
		c.LeftOut[Truncated]++
		c.truncated[c.keyOf(e)]++
	case c.writer.Full():
		c.LeftOut[NoRoom]++
	default:
		c.Counts[e.Kind]++
		c.subscribed[c.keyOf(e)] = true
		c.writer.Notification(c.keyOf(e), e.Time, e.Value)
	}
	return nil
}

func (c *capturer) finish(notes []trace.Note) error {
	c.now = c.device.Last
	for _, key := range slices.SortedFunc(maps.Keys(c.truncated), compareKeys) {
		failure := truncatedError("some notifications, which are left out").With("count", c.truncated[key])
		c.writer.Failure(evidence.Failure{Operation: "observe", Key: &key, Err: failure})
	}
	subscriptions := []map[string]any{}
	for _, key := range slices.SortedFunc(maps.Keys(c.subscribed), compareKeys) {
		subscriptions = append(
			subscriptions,
			map[string]any{"characteristic": key.UUID, "selector": key.String(), "ok": true},
		)
	}
	seconds := c.links.write(c.writer)
	_, _, err := c.writer.Finish(false, map[string]any{
		"observation": map[string]any{"subscriptions": subscriptions, "sample_duration_seconds": seconds},
		"left_out":    c.LeftOut,
		"log_notes":   notes,
	})
	return err
}
