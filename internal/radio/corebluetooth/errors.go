// Package corebluetooth makes the system calls of the macOS radio, as a native.System. It has not been run on a Mac.
package corebluetooth

import (
	"errors"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// The values of CBManagerState.
const (
	stateUnknown = iota
	stateResetting
	stateUnsupported
	stateUnauthorized
	statePoweredOff
	statePoweredOn
)

// The values of CBError.
const (
	notConnected           = 3
	connectionTimeout      = 6
	peripheralDisconnected = 7
	uuidNotAllowed         = 8
	connectionFailed       = 10
	peerRemovedPairing     = 14
	encryptionTimedOut     = 15
)

// stateError is the error for a CBManagerState. It is nil if the radio can be used.
func stateError(state int) error {
	const allow = "Allow the app that runs Gattkeeper, such as Terminal, " +
		"under System Settings > Privacy & Security > Bluetooth, and restart it; over SSH it cannot be allowed."
	switch state {
	case statePoweredOn:
		return nil
	case statePoweredOff:
		return native.Problem("powered_off", "Bluetooth is turned off", "Turn it on in Control Centre.")
	case stateUnauthorized:
		return native.Problem("no_permission", "macOS does not let this program use Bluetooth", allow)
	case stateUnsupported:
		return native.Problem("no_adapter", "this Mac has no Bluetooth LE adapter",
			"Use a gateway or the console's browser bridge instead.")
	case stateResetting:
		return native.Problem("powered_off", "the system's Bluetooth service is restarting",
			"Try again in a few seconds.").Retry()
	}
	return native.Problem("no_permission",
		"macOS has not said whether this program may use Bluetooth, and may be asking on screen", allow).Retry()
}

// systemError is the error for the fields of an NSError.
func systemError(domain string, code int, description string) error {
	failure := ble.Errorf(ble.ProtocolError, "macOS reports: %s", description).CausedBy(ble.ErrUnanswered)
	switch {
	case domain == "CBATTErrorDomain" && code > 0 && code <= 0xff:
		failure = ble.ATTError(byte(code))
		if failure.Message == ble.NeedsPairing().Message {
			failure.Hint = "Accept the pairing request that macOS shows, and try again."
		}
	case domain != "CBErrorDomain":
	case code == notConnected, code == connectionTimeout, code == peripheralDisconnected, code == connectionFailed:
		failure = ble.Errorf(ble.DeviceUnavailable, "%s", failure.Message).
			Retry().
			CausedBy(errors.Join(native.ErrUnreachable, ble.ErrUnanswered))
	case code == uuidNotAllowed:
		failure = failure.CausedBy(native.ErrReserved)
	case code == peerRemovedPairing || code == encryptionTimedOut:
		failure = ble.Errorf(ble.PermissionDenied, "%s", failure.Message).
			WithHint("Forget the device under System Settings > Bluetooth, and try again.")
	}
	return failure.With("backend_error", fmt.Sprint(domain, " ", code))
}
