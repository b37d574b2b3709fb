// Package replay is a read-only radio that plays a capture back. A request does not use up what was recorded, so the
// same request always gets the same answer.
package replay

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// Radio is a radio whose only device is the one in a capture.
type Radio struct {
	capture *evidence.Capture
	id      string
	speed   float64
	reads   map[evidence.Key]evidence.Read
	// order has the indexes of the notifications, sorted by time. Those with the same time keep the file's order.
	order []uint32
	// lead is how long the capture had listened when its first notification came.
	lead time.Duration
}

var _ ble.Recording = (*Radio)(nil)

// CheckSpeed refuses a speed that New cannot take.
func CheckSpeed(speed float64) error {
	if speed >= 0 && !math.IsInf(speed, 0) { // false for NaN
		return nil
	}
	return ble.Errorf(ble.ConfigError, "the speed is %v, and must be a number from 0", speed).
		WithHint("Use 0 for no waiting, 1 for the recorded pace, or 2 for twice that.")
}

// New returns a radio that plays capture. Its device has the given id, or the recorded identifier if id is empty.
// The gaps between notifications are divided by speed, and a speed of 0 removes them.
func New(capture *evidence.Capture, id string, speed float64) *Radio {
	r := &Radio{capture: capture, id: cmp.Or(id, capture.Device.Identifier), speed: speed, reads: capture.ReadsByKey()}
	values := &capture.Notifications
	r.order = make([]uint32, values.Len())
	for i := range r.order {
		r.order[i] = uint32(i)
	}
	slices.SortStableFunc(r.order, func(a, b uint32) int { return values.Time(int(a)).Compare(values.Time(int(b))) })
	if len(r.order) > 0 && !capture.Link.ListenedFrom.IsZero() {
		r.lead = values.Time(int(r.order[0])).Sub(capture.Link.ListenedFrom)
	}
	return r
}

// Name implements ble.Radio.
func (r *Radio) Name() string { return "replay" }

// Close implements ble.Radio.
func (r *Radio) Close() error { return nil }

// DeviceID implements ble.Recording.
func (r *Radio) DeviceID() string { return r.id }

// Provenance implements ble.Recording.
func (r *Radio) Provenance() ble.Provenance {
	timing := "scaled"
	if r.speed == 0 {
		timing = "instant"
	}
	return ble.Provenance{
		SchemaVersion:         "1.0",
		EvidenceSchemaVersion: evidence.SchemaVersion,
		Evidence:              r.capture.Path,
		CaptureID:             r.capture.ID,
		CaptureStatus:         r.capture.Status,
		Timing:                timing,
		Speed:                 r.speed,
		ReadOnly:              true,
	}
}

// Scan implements ble.Radio. It passes on every recorded advertisement, in order, and never waits.
func (r *Radio) Scan(_ context.Context, found func(ble.Advertisement)) error {
	found(r.advertisement(r.capture.Device))
	for _, change := range r.capture.Changes {
		found(r.advertisement(change.Device))
	}
	return nil
}

func (r *Radio) advertisement(d evidence.Device) ble.Advertisement {
	adv := d.Advertisement()
	adv.ID = r.id
	return adv
}

// Connect implements ble.Radio.
func (r *Radio) Connect(_ context.Context, id string) (ble.Conn, error) {
	if ble.CanonicalID(id) != ble.CanonicalID(r.id) {
		return nil, ble.Errorf(ble.DeviceUnavailable, "the capture is not of %s", ble.Quote(id)).
			WithHint("Leave the device out, or give %s.", r.id)
	}
	if err := r.recordedFailure(nil, "connect", "service_discovery"); err != nil {
		return nil, err
	}
	return newConn(r), nil
}

// recordedFailure returns the first recorded error of any of the operations, or nil. If key is not nil, the error must
// be of that characteristic.
func (r *Radio) recordedFailure(key *evidence.Key, operations ...string) error {
	for _, f := range r.capture.Failures {
		keyMatches := key == nil || f.Key != nil && *f.Key == *key
		if keyMatches && slices.Contains(operations, f.Operation) {
			return f.Err
		}
	}
	return nil
}

func (r *Radio) notRecorded(what string, key evidence.Key) *ble.Error {
	return ble.Errorf(ble.ReplayMiss, "the capture has no %s of %s", what, key).
		With("characteristic", key.UUID).
		With("evidence", r.capture.Path)
}
