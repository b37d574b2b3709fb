package bluez

import (
	"cmp"
	"context"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Pair implements ble.Pairer.
func (r *Radio) Pair(ctx context.Context, id string, prompts ble.PairingPrompts) (ble.Pairing, error) {
	v, err := r.view(ctx)
	if err != nil {
		return ble.Pairing{}, err
	}
	path, before, err := v.device(id)
	if err != nil {
		return ble.Pairing{}, err
	}
	if get[bool](before, "Paired") {
		return ble.Pairing{ID: get[string](before, "Address")}, nil
	}
	v.guard.standDown()
	method, began, err := r.bond(ctx, path, prompts)
	// The bond may have been made just as the caller gave up.
	after := v.settledState(path)
	if began && !get[bool](before, "Connected") {
		_ = v.tidy(path, deviceInterface+".Disconnect") // pairing opens a link, unless it fails first
	}
	if get[bool](after, "Paired") {
		return ble.Pairing{ID: get[string](after, "Address"), Method: method}, nil
	}
	return ble.Pairing{}, cmp.Or(err, error(ble.PairingFailed("the device kept no bond")))
}

// settledState is deviceState for a caller that may have given up. It is nil on any failure.
func (d *daemon) settledState(device dbus.ObjectPath) properties {
	ctx, cancel := context.WithTimeout(context.Background(), housekeepingTimeout)
	defer cancel()
	state, _, _ := d.deviceState(ctx, device)
	return state
}

// bond uses a bus connection of its own, since bluetoothd allows each one agent,
// and asks the agent of whoever began the pairing. It reports whether that was us.
func (r *Radio) bond(ctx context.Context, device dbus.ObjectPath, prompts ble.PairingPrompts) (_ ble.PairingMethod, began bool, _ error) {
	d, err := dial(ctx, r.options)
	if err != nil {
		return "", false, err
	}
	defer d.close()
	asking, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	a := &agent{daemon: d, device: device, prompts: prompts, asking: asking, fail: fail, method: ble.JustWorks}

	// Claiming less than a keyboard would quietly settle for an unauthenticated bond.
	capability := keyboardDisplay
	if prompts.Enter != nil && prompts.Compare == nil {
		capability = keyboardOnly
	}
	if err := a.register(capability); err != nil {
		return "", false, err
	}
	var last error
	err = retryAborted(asking, func() error {
		last = d.call(asking, device, deviceInterface+".Pair").Err
		began = began || !isBusy(last)
		return last
	})
	// Just leaving would also cut the link, which may be another program's. But with
	// no pairing under way, CancelPairing removes the bond.
	if isContextError(last) && !get[bool](d.settledState(device), "Paired") {
		_ = d.tidy(device, deviceInterface+".CancelPairing")
	}
	if err != nil && ctx.Err() == nil && asking.Err() != nil {
		err = context.Cause(asking)
	}
	return a.methodUsed(), began, err
}

// Unpair implements ble.Pairer.
func (r *Radio) Unpair(ctx context.Context, id string) (bool, error) {
	v, err := r.view(ctx)
	if err != nil {
		return false, err
	}
	path, device, _ := v.device(id) // a device that bluetoothd does not know has no bond
	if !get[bool](device, "Paired") {
		return false, nil
	}
	return true, translate(v.call(ctx, v.adapter, adapterInterface+".RemoveDevice", path).Err)
}
