package bluez

import (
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
	if !get[bool](before, "Connected") {
		defer func() { _ = v.tidy(path, deviceInterface+".Disconnect") }() // pairing opens a link, unless it fails first
	}
	method, err := r.bond(ctx, path, prompts)
	if err != nil {
		return ble.Pairing{}, err
	}
	after, _, err := v.deviceState(ctx, path)
	return ble.Pairing{ID: get[string](after, "Address"), Method: method}, err
}

// bond uses a bus connection of its own, since bluetoothd allows each one agent,
// and asks the agent of whoever began the pairing.
func (r *Radio) bond(ctx context.Context, device dbus.ObjectPath, prompts ble.PairingPrompts) (ble.PairingMethod, error) {
	d, err := dial(ctx, r.options)
	if err != nil {
		return "", err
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
		return "", err
	}
	err = retryAborted(asking, func() error { return d.call(asking, device, deviceInterface+".Pair").Err })
	if err != nil && asking.Err() != nil {
		// Just leaving would also cut the link, which may be another program's.
		_ = d.tidy(device, deviceInterface+".CancelPairing")
		if ctx.Err() == nil {
			err = context.Cause(asking)
		}
	}
	return a.methodUsed(), err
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
