package diagnose

import (
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// maxReadings bounds the characteristics that one call reads or follows.
const maxReadings = 64

// ReadingsRequest asks for the values of one device.
type ReadingsRequest struct {
	ID    string   `json:"id"`
	Read  bool     `json:"read,omitempty" jsonschema:"Also read each value whose format is known. The default only gives what has been notified."`
	Watch []string `json:"watch,omitempty" jsonschema:"The selectors of further characteristics to follow, whose format need not be known."`
}

// LatestValue is the latest value of one characteristic.
type LatestValue struct {
	Selector string `json:"selector"`
	// Notifies says that the characteristic is being followed, so that a later call may give a newer value.
	Notifies bool `json:"notifies"`
	// Value is nil if there is none yet, or if Problem says why it could not be had.
	Value *Value `json:"value,omitempty"`
	// Time is when the value was notified or read.
	Time    string `json:"time,omitempty"`
	Problem string `json:"problem,omitempty"`
	ValuePlace
}

// ReadingsResult lists readings in the order of the device's table.
type ReadingsResult struct {
	results.Outcome
	Readings []LatestValue `json:"readings"`
}

// Readings gives the values of a device whose format is known, and waits for no notification. The console polls it, so
// it is logged only when it reads.
var Readings = hub.DefineForOwner("readings", readings)

func readings(ctx context.Context, c *hub.OwnerCall, req ReadingsRequest) (*ReadingsResult, error) {
	if !req.Read {
		defer c.LogNothingForOwner()
	}
	d, err := c.Open(ctx, hub.Target{Device: "id:" + req.ID, Timeout: hub.DefaultTimeout})
	if err != nil {
		return nil, err
	}
	table, err := d.Discover(ctx)
	if err != nil {
		return nil, err
	}
	result := &ReadingsResult{Readings: []LatestValue{}}
	for char := range table.Characteristics() {
		reading := LatestValue{Selector: target.SelectorOf(table, char), Notifies: char.Subscribable()}
		reads := req.Read && char.Readable()
		if !reads && !reading.Notifies || len(result.Readings) == maxReadings {
			continue
		}
		if isKnown := d.DecoderFor(ctx, char)(nil) != nil; !isKnown && !slices.Contains(req.Watch, reading.Selector) {
			continue
		}
		reading.ValuePlace = placeOf(d, char)
		if got, err := latestOf(ctx, d, char, reads); err != nil {
			reading.Problem = ble.AsError(err).Message
		} else if !got.At.IsZero() {
			reading.Value = new(newValue(ctx, d, char, got))
			reading.Time = ble.Timestamp(got.At)
		}
		result.Readings = append(result.Readings, reading)
	}
	return result, d.LinkErr()
}

// latestOf follows a characteristic if it notifies, and also reads it if asked to. At is zero if there is no value yet.
func latestOf(
	ctx context.Context, d *guarded.Device, char *ble.Characteristic, reads bool,
) (got session.Notified, err error) {
	if char.Subscribable() {
		got, err = d.LastValueSoFar(ctx, char)
	}
	if reads {
		got.Value, err = d.Read(ctx, char)
		got.At = time.Now()
	}
	return got, err
}
