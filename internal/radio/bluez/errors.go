package bluez

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	accessDenied = "org.freedesktop.DBus.Error.AccessDenied"
	bluezError   = "org.bluez.Error."
)

// errObjectGone is the cause when bluetoothd has dropped the object that was called.
var errObjectGone = errors.New("object gone")

// busError returns the name and text of a D-Bus error. Both are empty for any other error.
func busError(err error) (name, text string) {
	if e, ok := errors.AsType[dbus.Error](err); ok {
		return e.Name, e.Error()
	}
	return "", ""
}

// attCode recovers the ATT error code from the text that bluetoothd's create_gatt_dbus_error replaces it with.
func attCode(name, text string) (code byte, ok bool) {
	if _, err := fmt.Sscanf(text, "Operation failed with ATT error: 0x%x", &code); err == nil {
		return code, true
	}
	if name == bluezError+"NotAuthorized" {
		return 0x08, true
	}
	code, ok = map[string]byte{
		"Read not permitted": 0x02, "Write not permitted": 0x03, "Not paired": 0x05,
		"Invalid offset": 0x07, "Invalid Length": 0x0d,
	}[text]
	return code, ok
}

// translate turns the error of a D-Bus call into a *ble.Error. It leaves a context's error as it is.
func translate(err error) error {
	if err == nil || isContextError(err) {
		return err
	}
	name, text := busError(err)
	if code, ok := attCode(name, text); ok {
		return ble.ATTError(code)
	}
	var failure *ble.Error
	switch short := name[strings.LastIndex(name, ".")+1:]; short {
	case "AccessDenied":
		return noPermission(err)
	case "", "ServiceUnknown", "NameHasNoOwner", "NoReply":
		return daemonGone().With("backend_message", err.Error())
	case "UnknownObject", "UnknownMethod", "DoesNotExist":
		failure = ble.Errorf(ble.DeviceUnavailable, "bluetoothd no longer knows the device").
			CausedBy(errObjectGone).
			Retry()
	case "NotReady":
		failure = ble.Errorf(ble.DeviceUnavailable, "the adapter is not ready").
			Retry().
			WithHint("Run `gattkeeper doctor`.")
	case "InProgress":
		failure = ble.Errorf(ble.ProtocolError, "another request is under way: %s", text).
			Retry().
			WithHint("Wait a moment, and try again.")
	case "NotPermitted":
		failure = ble.Errorf(ble.ProtocolError, "bluetoothd refused: %s", text).
			WithHint("Close other programs that are using this device.")
	case "AuthenticationFailed", "AuthenticationRejected", "AuthenticationCanceled", "AuthenticationTimeout":
		failure = ble.PairingFailed(strings.ToLower(text))
	default:
		failure = ble.Errorf(ble.ProtocolError, "bluetoothd reports: %s", text)
	}
	return failure.With("backend_error", name).With("backend_message", text)
}

func daemonGone() *ble.Error {
	return ble.Disconnected("bluetoothd stopped").WithHint("Try again, and run `gattkeeper doctor` if that fails.")
}

// isGone reports whether err means that the object or the link no longer exists, so that there is nothing to undo.
func isGone(err error) bool { return errors.Is(err, errObjectGone) || errors.Is(err, ble.ErrLinkEnded) }

func isContextError(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}
