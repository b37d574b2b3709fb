package record

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/pcapng"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// tap records one connection. It passes each call on unchanged, and makes none of its own that reaches the radio.
type tap struct {
	ble.Conn
	recorder *Recorder
	number   int
	// Only the methods that must not run at the same time use mtu and subscribed.
	mtu        int
	subscribed map[ble.Ref]bool
	closeOnce  sync.Once

	mu sync.Mutex
	// device is replaced when the table changes, and never modified, since queued events point to it.
	device *trace.Device
	// request is the write that is under way, or nil. It waits here until it is known to have been sent, and what
	// arrives meanwhile waits in behind.
	request entry
	behind  []entry
}

var _ link.Tap = (*tap)(nil)

// Tap records a new connection. The result is only for link.New, which knows what lies behind it.
func (r *Recorder) Tap(conn ble.Conn) ble.Conn {
	if r == nil {
		return conn
	}
	r.hasReached.Store(true)
	t := &tap{
		Conn: conn, recorder: r, number: int(r.links.Add(1)), subscribed: map[ble.Ref]bool{},
		device: &trace.Device{Advertisement: ble.Advertisement{ID: conn.ID()}},
	}
	t.record(trace.Event{Kind: trace.Connect})
	return t
}

// Tapping returns a radio whose connections are recorded. It has none of radio's optional interfaces, so it is only
// for link.Reach and link.Open.
func (r *Recorder) Tapping(radio ble.Radio) ble.Radio {
	if r == nil {
		return radio
	}
	return tappingRadio{radio, r}
}

type tappingRadio struct {
	ble.Radio
	recorder *Recorder
}

func (r tappingRadio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	conn, err := r.Radio.Connect(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.recorder.Tap(conn), nil
}

// Tapped implements link.Tap.
func (t *tap) Tapped() ble.Conn { return t.Conn }

// stamp makes e an event of this link. It happens now, unless it has a time.
func (t *tap) stamp(e trace.Event) *trace.Event {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	e.Device, e.Link = t.device, t.number
	return &e
}

func (t *tap) record(e trace.Event) { t.recorder.add(limitOfRest, writing(t.stamp(e))) }

func (t *tap) note(format string, args ...any) {
	t.recorder.Note(format+" The device is %s.", append(args, t.ID())...)
}

func (t *tap) Discover(ctx context.Context) (*ble.Table, error) {
	table, err := t.Conn.Discover(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil && table != t.device.Table {
		t.device = &trace.Device{Advertisement: t.device.Advertisement, Table: table}
		e := &trace.Event{Time: time.Now(), Device: t.device, Link: t.number}
		t.recorder.add(limitOfRest, func(w *pcapng.Writer) { w.Discover(e) })
	}
	return table, err
}

func (t *tap) MTU(ctx context.Context) int {
	mtu := t.Conn.MTU(ctx)
	if mtu != 0 && mtu != t.mtu {
		t.mtu = mtu
		t.record(trace.Event{Kind: trace.MTU, MTU: mtu})
	}
	return mtu
}

func (t *tap) Read(ctx context.Context, c *ble.Characteristic) ([]byte, error) {
	value, err := t.Conn.Read(ctx, c)
	t.recordRead(trace.Event{Characteristic: c}, value, err)
	return value, err
}

func (t *tap) ReadDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	value, err := t.Conn.ReadDescriptor(ctx, d)
	t.recordRead(trace.Event{Characteristic: t.ownerOf(d), Descriptor: d}, value, err)
	return value, err
}

// ownerOf returns the characteristic that has a descriptor, or nil.
func (t *tap) ownerOf(d *ble.Descriptor) *ble.Characteristic {
	t.mu.Lock()
	table := t.device.Table
	t.mu.Unlock()
	if table == nil {
		return nil
	}
	return table.OwnerOf(d)
}

func (t *tap) recordRead(e trace.Event, value []byte, err error) {
	code, wasRefused := attCode(err)
	switch {
	case err == nil:
		e.Kind, e.Value = trace.Read, slices.Clone(value)
		t.record(e)
	case wasRefused:
		e.Kind, e.Refused, e.Code = trace.Error, trace.Read, code
		t.record(e)
	default:
		t.note("A read failed: %v.", err)
	}
}

// attCode is ble.Error.ATTCode for any error, or nil.
func attCode(err error) (code byte, found bool) {
	if err == nil {
		return 0, false
	}
	return ble.AsError(err).ATTCode()
}

func (t *tap) Write(ctx context.Context, c *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	e := trace.Event{Kind: trace.Write, Characteristic: c, Value: slices.Clone(value), Response: bool(kind)}
	return t.recordWrite(e, func() error { return t.Conn.Write(ctx, c, value, kind) })
}

func (t *tap) WriteDescriptor(ctx context.Context, d *ble.Descriptor, value []byte) error {
	e := trace.Event{
		Kind: trace.Write, Characteristic: t.ownerOf(d), Descriptor: d, Value: slices.Clone(value), Response: true,
	}
	return t.recordWrite(e, func() error { return t.Conn.WriteDescriptor(ctx, d, value) })
}

// recordWrite calls send, and records a write as it turns out. One that was never sent becomes a comment, and one that
// has failed gets no response.
func (t *tap) recordWrite(e trace.Event, send func() error) error {
	write := t.stamp(e)
	isInFile := false // only entries use this, so that a dropped write gets no response
	t.mu.Lock()
	t.request = func(w *pcapng.Writer) { isInFile = w.Write(write) == nil }
	t.mu.Unlock()

	wasUp := t.Err() == nil
	err := send()
	ended := time.Now()
	code, wasRefused := attCode(err)
	mayHaveBeenSent := err == nil || wasRefused || wasUp && !wasHeldBack(err)

	t.mu.Lock()
	t.releaseLocked(mayHaveBeenSent)
	t.mu.Unlock()
	switch {
	case err == nil && write.Response:
		t.recorder.add(limitOfRest, func(w *pcapng.Writer) {
			if isInFile {
				w.Acknowledge(write, ended)
			}
		})
	case err == nil:
	case wasRefused && write.Response:
		e.Kind, e.Refused, e.Code, e.Value = trace.Error, trace.Write, code, nil
		t.record(e)
	case mayHaveBeenSent:
		t.note("The write of %x failed, and may or may not have arrived: %v.", write.Value, err)
	default:
		t.note("A write was not sent: %v.", err)
	}
	return err
}

// wasHeldBack reports whether an error comes from a check that is made before a write is sent.
func wasHeldBack(err error) bool {
	failure := ble.AsError(err)
	lacksAbility := failure.Details["properties"] != nil
	isCheck := failure.Reason == ble.ConfigError || failure.Reason == ble.GuardDenied ||
		failure.Reason == ble.ReplayMiss
	return !failure.TellsOfWrite() && (isCheck || lacksAbility || errors.Is(err, ble.ErrTableChanged))
}

// releaseLocked queues the write that is under way, if withRequest is set, and then what has waited behind it.
func (t *tap) releaseLocked(withRequest bool) {
	if t.request != nil && withRequest {
		t.recorder.add(limitOfRest, t.request)
	}
	for _, waiting := range t.behind {
		t.recorder.add(limitOfUnasked, waiting)
	}
	t.request, t.behind = nil, nil
}

func (t *tap) Close(ctx context.Context) error {
	t.closeOnce.Do(func() {
		e := trace.Event{Kind: trace.Disconnect, Code: trace.EndedByLocalHost}
		if lost := t.Err(); lost != nil {
			t.note("The link was lost: %v.", lost)
			e.Code, e.Lost = 0, !ble.EndedHere(lost)
		}
		t.record(e)
	})
	return t.Conn.Close(ctx)
}
