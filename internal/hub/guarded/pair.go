package guarded

import (
	"cmp"
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
)

// Pair bonds with the device, within timeout. A bond can give the device a new id, and its grant then moves to that id.
// If that fails, the pairing is returned along with the error.
func (d *Device) Pair(
	ctx context.Context, confirmation access.Confirmation, prompts ble.PairingPrompts, timeout time.Duration,
) (ble.Pairing, error) {
	pairer, err := d.beginBonding(ctx, confirmation)
	if err != nil {
		return ble.Pairing{}, err
	}
	d.hold()
	d.asker.Announce("Pairing with %s", d.ID())
	patient := *d
	patient.asker.Timeout = timeout
	pairing, err := step(ctx, &patient, "pair", func(ctx context.Context) (ble.Pairing, error) {
		return pairer.Pair(ctx, d.ID(), prompts)
	})
	if err != nil {
		return ble.Pairing{}, err
	}
	// The bond exists now, so the grant must move even if the caller has gone.
	err = d.parts.Sessions.Rename(context.WithoutCancel(ctx), d.ID(), pairing.ID)
	d.found.Device.ID = pairing.ID
	d.setPaired(true)
	return pairing, err
}

// Unpair removes the device's bond, and reports whether it had one. Its grant stays.
func (d *Device) Unpair(ctx context.Context, confirmation access.Confirmation) (wasPaired bool, err error) {
	pairer, err := d.beginBonding(ctx, confirmation)
	if err != nil {
		return false, err
	}
	unpair := func(ctx context.Context) (bool, error) { return pairer.Unpair(ctx, d.ID()) }
	wasPaired, err = step(ctx, d, "unpair", unpair)
	if err != nil {
		return false, err
	}
	d.setPaired(false)
	return wasPaired, nil
}

// beginBonding checks and logs a change to the device's bond.
func (d *Device) beginBonding(ctx context.Context, confirmation access.Confirmation) (ble.Pairer, error) {
	if err := d.requireConfirmedWrite(ctx, confirmation); err != nil {
		return nil, err
	}
	d.mayRead = true
	if err := cmp.Or(d.supervisor().CheckFree(), d.supervisor().CheckNotHeld(nil)); err != nil {
		return nil, err
	}
	pairer, ok := d.parts.Radios.Of(d.ID()).(ble.Pairer)
	if !ok {
		return nil, ble.Errorf(ble.ConfigError, "pairing is unsupported on the radio %q", d.parts.Radios.Name()).
			With("unsupported", "pairing").
			WithHint("macOS and browsers ask to pair by themselves, when a device wants it; " +
				"unpair in the system's Bluetooth settings.")
	}
	d.parts.Radios.Recorder.Note("The bond with %s is to be changed. Pairing is never recorded.", d.ID())
	return pairer, d.asker.Entry.Begin(ctx)
}

func (d *Device) setPaired(paired bool) {
	d.found.Device.Paired = paired
	if s := d.parts.Sessions.Of(d.ID()); s != nil {
		s.SetPaired(paired)
	}
}
