package guarded

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// Discover returns the device's current table.
func (d *Device) Discover(ctx context.Context) (*ble.Table, error) {
	if err := d.Connect(ctx); err != nil {
		return nil, err
	}
	table, err := step(ctx, d, "service discovery", d.link.Discover)
	if err != nil {
		return nil, err
	}
	d.table = table
	d.session.NoteDiscovered(table)
	return table, nil
}

// DiscoverWhole is Discover for an operation that goes through the whole table. It refuses a recording that has none.
func (d *Device) DiscoverWhole(ctx context.Context) (*ble.Table, error) {
	table, err := d.Discover(ctx)
	if err == nil && table.NotRecorded {
		return nil, ble.Errorf(ble.ReplayMiss, "the capture has no GATT table").
			With("evidence", d.found.Recording.Provenance().Evidence).
			WithHint("Read or subscribe by UUID, or capture the device again.")
	}
	return table, err
}

// NoteShown records that the caller has seen all of a table that Discover returned. Later selectors are assumed to
// refer to that table.
func (d *Device) NoteShown(table *ble.Table) {
	d.hold()
	d.session.NoteShown(table)
}

// Find returns the characteristic that a selector names in the current table.
func (d *Device) Find(ctx context.Context, selector target.CharacteristicSelector) (*ble.Characteristic, error) {
	table, err := d.Discover(ctx)
	if err != nil {
		return nil, err
	}
	return d.FindIn(table, selector)
}

// FindIn is Find in a table that Discover returned. It refuses a selector that would now reach something other than it
// did when the caller last saw the table.
func (d *Device) FindIn(table *ble.Table, selector target.CharacteristicSelector) (*ble.Characteristic, error) {
	if table.Assume != nil {
		return selector.AssumeIn(table)
	}
	char, err := selector.Resolve(table)
	if err != nil && d.IsRecording() && ble.AsError(err).Reason == ble.ProtocolError {
		return d.findUnlisted(table, selector, ble.AsError(err))
	}
	if err != nil {
		return nil, err
	}
	d.hold()
	if shown := d.session.Shown(); shown != nil && shown != table && selector.MovedBetween(shown, table, char) {
		return nil, ble.TableChanged().With("characteristic", selector.Text)
	}
	return char, nil
}

// findUnlisted finishes the search of a recording, which may have values of a characteristic that its table lacks. A
// characteristic that is missing may exist on the real device, so the error differs from a live device's.
func (d *Device) findUnlisted(
	table *ble.Table, selector target.CharacteristicSelector, absent *ble.Error,
) (*ble.Characteristic, error) {
	unlisted := &ble.Table{Services: []*ble.Service{{Characteristics: table.Unlisted}}}
	if char, err := selector.Resolve(unlisted); err == nil {
		return char, nil
	}
	miss := ble.Errorf(ble.ReplayMiss, "the capture has no characteristic %s", ble.Quote(selector.Text))
	miss.Details = absent.Details
	if uuid := selector.UUID(); uuid != nil {
		miss = miss.With("characteristic", *uuid)
	}
	return nil, miss.With("evidence", d.found.Recording.Provenance().Evidence)
}

// FindAgain takes a characteristic of an earlier table, and finds the same one in the current link's table.
func (d *Device) FindAgain(ctx context.Context, old *ble.Table, char *ble.Characteristic) (*ble.Characteristic, error) {
	table, err := d.Discover(ctx)
	if err != nil {
		return nil, err
	}
	return target.Counterpart(old, table, char)
}
