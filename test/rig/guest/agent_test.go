//go:build rigguest

package guest

import (
	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// agent is the peripheral's side of pairing. One bluetoothd owns both adapters, so it
// is also the central's default agent: a desktop that agrees to everything.
type agent struct {
	// display receives the number that the peripheral shows. typed is what is keyed into it.
	display, typed chan ble.Passkey
}

func newAgent() *agent { return &agent{make(chan ble.Passkey, 1), make(chan ble.Passkey, 1)} }

func (p *peripheral) pairAs(capability string, a *agent) {
	const manager, path = "org.bluez.AgentManager1.", dbus.ObjectPath("/agent")
	p.call("/org/bluez", manager+"UnregisterAgent", path)
	require.NoError(p.t, p.bus.Export(a, path, "org.bluez.Agent1"))
	p.must("/org/bluez", manager+"RegisterAgent", path, capability)
	p.must("/org/bluez", manager+"RequestDefaultAgent", path)
}

func (a *agent) show(passkey uint32) *dbus.Error {
	select {
	case a.display <- ble.Passkey(passkey):
	default:
	}
	return nil
}

func (a *agent) DisplayPasskey(_ dbus.ObjectPath, passkey uint32, _ uint16) *dbus.Error {
	return a.show(passkey)
}

func (a *agent) RequestConfirmation(_ dbus.ObjectPath, passkey uint32) *dbus.Error {
	return a.show(passkey)
}

func (a *agent) RequestPasskey(dbus.ObjectPath) (uint32, *dbus.Error) { return uint32(<-a.typed), nil }
func (a *agent) RequestAuthorization(dbus.ObjectPath) *dbus.Error     { return nil }
func (a *agent) Cancel() *dbus.Error                                  { return nil }
