package bluez

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Adapter implements ble.Inspector.
func (r *Radio) Adapter(ctx context.Context) (ble.Adapter, error) {
	v, err := r.view(ctx)
	if err != nil {
		return ble.Adapter{}, err
	}
	return describeAdapter(v.adapter, v.objects[v.adapter][adapterInterface]), nil
}

func describeAdapter(at dbus.ObjectPath, p properties) ble.Adapter {
	return ble.Adapter{Name: path.Base(string(at)), Address: get[string](p, "Address")}
}

// chooseAdapter returns the first powered adapter that fits the options, or an error that says why there is none.
func (r *Radio) chooseAdapter(all objects) (dbus.ObjectPath, error) {
	wanted := r.options.Adapter
	var present, unpowered []string
	for at, p := range all.below("", adapterInterface) {
		adapter := describeAdapter(at, p)
		present = append(present, adapter.Name)
		if wanted != "" && !strings.EqualFold(wanted, adapter.Name) && ble.CanonicalID(wanted) != adapter.Address {
			continue
		}
		if get[bool](p, "Powered") {
			return at, nil
		}
		unpowered = append(unpowered, adapter.Name)
	}
	switch {
	case len(unpowered) > 0:
		return "", diagnoseUnpowered(unpowered[0], r.options.Sysfs)
	case len(present) > 0:
		return "", problem(ble.DeviceUnavailable, "no_adapter", "there is no adapter "+ble.Quote(wanted),
			"Choose one that exists, as in", "gattkeeper doctor --radio bluez:"+present[0]).With("adapters", present)
	default:
		return "", noAdapter()
	}
}

// problem is the error for something wrong with the machine. Its hint is advice, followed by the command that fixes it.
func problem(reason ble.Reason, code, message, advice, command string) *ble.Error {
	return ble.Errorf(reason, "%s", message).
		With("problem", code).
		With("command", command).
		WithHint("%s `%s`.", advice, command)
}

func noAdapter() *ble.Error {
	return problem(ble.DeviceUnavailable, "no_adapter", "this machine has no Bluetooth adapter",
		"To try without one, use --radio demo; otherwise plug one in and load its driver with", "sudo modprobe btusb")
}

func noPermission(cause error) *ble.Error {
	return problem(ble.PermissionDenied, "no_permission", "this user may not talk to bluetoothd",
		"Join the bluetooth group, and then log in again:", "sudo usermod -aG bluetooth $USER").CausedBy(cause)
}

func diagnoseDial(err error, sysfs fs.FS) error {
	switch name, _ := busError(err); {
	case errors.Is(err, fs.ErrPermission) || name == accessDenied:
		return noPermission(err)
	case name != "org.freedesktop.DBus.Error.NameHasNoOwner":
		return problem(ble.ProtocolError, "no_dbus", "cannot reach the system D-Bus: "+err.Error(),
			"To try without Bluetooth, use --radio demo; in a container, mount /run/dbus; otherwise run",
			"sudo systemctl start dbus")
	}
	stopped := problem(ble.DeviceUnavailable, "no_bluetoothd", "bluetoothd is not running",
		"Install the bluez package if it is missing, and run", "sudo systemctl enable --now bluetooth")
	// systemd does not start bluetoothd on a machine with no adapter.
	if adapters, _ := fs.Glob(sysfs, "class/bluetooth/hci*"); len(adapters) == 0 {
		stopped.Message += ", and the kernel shows no adapter either"
	}
	return stopped
}

func diagnoseUnpowered(adapter string, sysfs fs.FS) error {
	const unblock = "sudo rfkill unblock bluetooth"
	switch {
	case isBlocked(sysfs, adapter, "hard"):
		return problem(ble.DeviceUnavailable, "blocked", adapter+" is blocked by a hardware switch",
			"Turn on the wireless switch or the firmware setting, and run", unblock)
	case isBlocked(sysfs, adapter, "soft"):
		return problem(ble.DeviceUnavailable, "blocked", adapter+" is blocked, as in flight mode",
			"Unblock it with", unblock)
	default:
		return problem(ble.DeviceUnavailable, "powered_off", adapter+" is powered off",
			"Turn it on with", "bluetoothctl power on")
	}
}

func isBlocked(sysfs fs.FS, adapter, kind string) bool {
	switches, _ := fs.Glob(sysfs, path.Join("class/bluetooth", adapter, "rfkill*", kind))
	for _, file := range switches {
		if state, _ := fs.ReadFile(sysfs, file); strings.TrimSpace(string(state)) == "1" {
			return true
		}
	}
	return false
}
