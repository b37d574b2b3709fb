package bluez

import (
	"context"
	"sync"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	agentPath             = dbus.ObjectPath("/org/gattkeeper/agent")
	agentManagerPath      = "/org/bluez"
	agentManagerInterface = "org.bluez.AgentManager1"

	keyboardDisplay = "KeyboardDisplay"
	keyboardOnly    = "KeyboardOnly"
	noInputNoOutput = "NoInputNoOutput"
)

var errRejected = dbus.NewError(bluezError+"Rejected", nil)

// agent answers bluetoothd's pairing questions about one device, and refuses them for any other. Its exported methods
// implement the D-Bus interface org.bluez.Agent1.
type agent struct {
	daemon *daemon
	// device is empty for an agent that refuses everything.
	device dbus.ObjectPath
	// onOtherDevice, if it is set, is called when a question about any other device is refused.
	onOtherDevice func(dbus.ObjectPath)

	prompts ble.PairingPrompts
	// asking is the context of the prompts. fail cancels it, which ends the pairing with the given reason.
	asking context.Context
	fail   context.CancelCauseFunc

	mu     sync.Mutex
	method ble.PairingMethod
}

func (a *agent) register(capability string) error {
	if err := a.daemon.bus.Export(a, agentPath, "org.bluez.Agent1"); err != nil {
		return ble.AsError(err)
	}
	err := a.daemon.callDetached(agentManagerPath, agentManagerInterface+".RegisterAgent", agentPath, capability)
	return translate(err)
}

// accepts reports whether the question comes from bluetoothd and is about our device. If so, it records method as the
// one in use.
func (a *agent) accepts(sender dbus.Sender, device dbus.ObjectPath, method ble.PairingMethod) bool {
	if string(sender) != a.daemon.ownerName() {
		return false
	}
	if device != a.device {
		if a.onOtherDevice != nil {
			a.onOtherDevice(device)
		}
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.method = method
	return true
}

func (a *agent) methodUsed() ble.PairingMethod {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.method
}

func (a *agent) refuse(cause error) *dbus.Error {
	a.fail(cause)
	return errRejected
}

func (a *agent) RequestAuthorization(sender dbus.Sender, device dbus.ObjectPath) *dbus.Error {
	if !a.accepts(sender, device, ble.JustWorks) {
		return errRejected
	}
	return nil
}

func (a *agent) RequestPasskey(sender dbus.Sender, device dbus.ObjectPath) (uint32, *dbus.Error) {
	if !a.accepts(sender, device, ble.PasskeyEntry) {
		return 0, errRejected
	}
	if a.prompts.Enter == nil {
		return 0, a.refuse(ble.PromptUnanswered(ble.PasskeyEntry))
	}
	passkey, err := a.prompts.Enter(a.asking)
	if err != nil {
		return 0, a.refuse(err)
	}
	return uint32(passkey), nil
}

// DisplayPasskey is called again for each digit that is typed.
func (a *agent) DisplayPasskey(sender dbus.Sender, device dbus.ObjectPath, passkey uint32, typed uint16) *dbus.Error {
	if !a.accepts(sender, device, ble.PasskeyEntry) {
		return errRejected
	}
	if a.prompts.Show == nil {
		return a.refuse(ble.PromptUnanswered(ble.PasskeyEntry))
	}
	if typed == 0 {
		a.prompts.Show(ble.Passkey(passkey))
	}
	return nil
}

func (a *agent) RequestConfirmation(sender dbus.Sender, device dbus.ObjectPath, passkey uint32) *dbus.Error {
	if !a.accepts(sender, device, ble.NumericComparison) {
		return errRejected
	}
	if a.prompts.Compare == nil {
		return a.refuse(ble.PromptUnanswered(ble.NumericComparison))
	}
	switch same, err := a.prompts.Compare(a.asking, ble.Passkey(passkey)); {
	case err != nil:
		return a.refuse(err)
	case !same:
		return a.refuse(ble.PairingFailed("the numbers did not match"))
	}
	return nil
}

func (a *agent) Cancel() *dbus.Error  { return nil }
func (a *agent) Release() *dbus.Error { return nil }
