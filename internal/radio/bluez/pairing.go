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
	v.guard.unregisterIfIdle()
	method, began, err := r.bond(ctx, path, prompts)
	// The bond may have been made just as the caller gave up.
	after := v.detachedState(path)
	if began && !get[bool](before, "Connected") {
		_ = v.callDetached(path, deviceInterface+".Disconnect") // pairing opens a link, unless it fails first
	}
	if get[bool](after, "Paired") {
		return ble.Pairing{ID: get[string](after, "Address"), Method: method}, nil
	}
	return ble.Pairing{}, cmp.Or(err, error(ble.PairingFailed("the device kept no bond")))
}

// detachedState is deviceState with a time limit of its own, for a caller that may have given up. It returns nil on any
// failure.
func (d *daemon) detachedState(device dbus.ObjectPath) properties {
	ctx, cancel := context.WithTimeout(context.Background(), housekeepingTimeout)
	defer cancel()
	state, _, _ := d.deviceState(ctx, device)
	return state
}

// bond pairs with a device. began is true if we started the pairing, and false if another program already had. It dials
// a bus connection of its own, because bluetoothd allows one agent per connection, and puts its questions to the agent
// of the connection that started the pairing.
func (r *Radio) bond(
	ctx context.Context,
	device dbus.ObjectPath,
	prompts ble.PairingPrompts,
) (_ ble.PairingMethod, began bool, _ error) {
	d, err := dial(ctx, r.options)
	if err != nil {
		return "", false, err
	}
	defer d.close()
	asking, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	a := &agent{daemon: d, device: device, prompts: prompts, asking: asking, fail: fail, method: ble.JustWorks}

	// Without the keyboard capability, pairing would silently fall back to an unauthenticated bond.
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
	// Cancel an unfinished pairing explicitly, because just closing the bus connection would also cut the link, which
	// may be another program's. Check first that it is unfinished: with no pairing under way, CancelPairing removes the
	// bond.
	if isContextError(last) && !get[bool](d.detachedState(device), "Paired") {
		_ = d.callDetached(device, deviceInterface+".CancelPairing")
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
