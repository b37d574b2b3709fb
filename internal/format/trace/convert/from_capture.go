package convert

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
)

// FromCapture returns a capture as a log of one device, for ToPcapng. Whatever has no time of its own in a Capture gets
// that of its start.
func FromCapture(capture *evidence.Capture) *trace.Log {
	device := &trace.Device{Advertisement: capture.Device.Advertisement()}
	if profile := capture.Profile; profile != nil {
		device.Table, device.MTU = profile.Table, profile.MTU
		if profile.SyntheticHandles {
			device.Table = withoutServiceHandles(profile.Table)
		}
	}
	return &trace.Log{Format: "capture", Devices: []*trace.Device{device}, Source: captureSource{capture, device}}
}

// withoutServiceHandles makes the writer number a table afresh. Synthetic handles leave no room for the values.
func withoutServiceHandles(table *ble.Table) *ble.Table {
	bare := &ble.Table{Partial: table.Partial}
	for _, s := range table.Services {
		bare.Services = append(bare.Services, &ble.Service{UUID: s.UUID, Characteristics: s.Characteristics})
	}
	return bare
}

type captureSource struct {
	*evidence.Capture
	device *trace.Device
}

func (captureSource) Close() error { return nil }

func (s captureSource) Events(ctx context.Context, _ *trace.Device, yield func(*trace.Event) error) (err error) {
	now := s.Started
	emit := func(e trace.Event) {
		if err = cmp.Or(err, ctx.Err()); err == nil {
			e.Time, e.Device = now, s.device
			err = yield(&e)
		}
	}
	emit(trace.Event{Kind: trace.Advertisement, Advertised: &s.device.Advertisement})
	for _, change := range s.Changes {
		now = s.Started.Add(change.After)
		emit(trace.Event{Kind: trace.Advertisement, Advertised: new(change.Advertisement())})
	}
	if s.Profile == nil && len(s.Reads)+s.Notifications.Len() == 0 {
		return err
	}

	emit(trace.Event{Kind: trace.Connect, Link: 1})
	if s.device.MTU > 0 {
		emit(trace.Event{Kind: trace.MTU, Link: 1, MTU: s.device.MTU})
	}
	find := s.finder()
	for _, read := range s.Reads {
		e := trace.Event{Kind: trace.Read, Link: 1, Characteristic: find(read.Key), Value: read.Value}
		if read.Err == nil {
			emit(e)
		} else if code, wasRefused := read.Err.ATTCode(); wasRefused {
			e.Kind, e.Refused, e.Code = trace.Error, trace.Read, code
			emit(e)
		}
	}
	for i := range s.Notifications.Len() {
		now = s.Notifications.Time(i)
		char := find(s.Notifications.Sources[s.Notifications.Source(i)])
		emit(trace.Event{Kind: trace.KindFrom(char), Link: 1, Characteristic: char, Value: s.Notifications.Value(i)})
	}
	if loss := s.Link.Loss; loss != nil && s.Link.ListenedFrom.Add(loss.After).After(now) {
		now = s.Link.ListenedFrom.Add(loss.After)
	}
	emit(trace.Event{Kind: trace.Disconnect, Link: 1, Lost: s.Link.Loss != nil})
	return err
}

// finder returns a function that gives each key's characteristic, even if the table lacks it.
func (s captureSource) finder() func(evidence.Key) *ble.Characteristic {
	table := cmp.Or(s.device.Table, &ble.Table{})
	keys := evidence.Keys(table)
	byKey := map[evidence.Key]*ble.Characteristic{}
	for c := range table.Characteristics() {
		byKey[keys[c.Ref]] = c
	}
	return func(key evidence.Key) *ble.Characteristic {
		if byKey[key] == nil {
			byKey[key] = &ble.Characteristic{UUID: key.UUID}
		}
		return byKey[key]
	}
}
