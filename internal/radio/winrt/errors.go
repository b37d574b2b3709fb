package winrt

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

func noAdapter() *ble.Error {
	return native.Problem("no_adapter", "Windows has no Bluetooth LE adapter",
		"Plug one in, or enable it in Device Manager; it needs Windows 10 version 1709 or later.")
}

func noPermission() *ble.Error {
	return native.Problem("no_permission", "Windows does not let this program use Bluetooth",
		"Allow it under Settings > Privacy & security, in Radios and Other devices; "+
			"a service account may need an administrator.")
}

// radioError is the error for a value of the BluetoothError enum.
func radioError(code int32) *ble.Error {
	switch code {
	case bluetoothError_RadioNotAvailable:
		return native.Problem("powered_off", "Bluetooth is turned off",
			"Turn it on under Settings > Bluetooth & devices, and turn airplane mode off.")
	case bluetoothError_DisabledByPolicy:
		return native.Problem("blocked", "Bluetooth is disabled by a policy or a switch",
			"Check the computer's wireless switch and firmware settings, or ask its administrator.")
	case bluetoothError_DisabledByUser, bluetoothError_ConsentRequired:
		return noPermission()
	case bluetoothError_NotSupported, bluetoothError_TransportNotSupported:
		return noAdapter()
	}
	return ble.Errorf(ble.DeviceUnavailable, "Windows reports Bluetooth error %d", code).
		Retry().
		WithHint("Turn Bluetooth off and on, and try again.")
}

// whyClosed describes the BluetoothError with which a GattSession ended.
func whyClosed(code int32) string {
	if code == bluetoothError_Success || code == bluetoothError_DeviceNotConnected {
		return "the link was lost"
	}
	return radioError(code).Message
}

// statusError is the error for a GattCommunicationStatus, or nil for success.
func statusError(status int32, attCode byte) error {
	switch status {
	case gattCommunicationStatus_Success:
		return nil
	case gattCommunicationStatus_ProtocolError:
		return ble.ATTError(attCode)
	case gattCommunicationStatus_AccessDenied:
		return ble.Errorf(ble.PermissionDenied, "Windows, or another program, keeps this service for itself").
			CausedBy(native.ErrReserved).
			WithHint("Close other programs that use the device; Windows never shares HID.")
	}
	return unreachable()
}

// unreachable is the error when Windows cannot reach the device. A write that fails with it may still have arrived.
func unreachable() error {
	return ble.Errorf(ble.DeviceUnavailable, "Windows cannot reach the device").
		Retry().
		CausedBy(errors.Join(native.ErrUnreachable, ble.ErrUnanswered))
}

// HRESULT codes, from winerror.h.
const (
	// attErrors is the first of a range whose low byte is an ATT error code.
	attErrors = 0x80650000

	noInterface        = 0x80004002
	classNotRegistered = 0x80040154
	accessDenied       = 0x80070005
	notReady           = 0x80070015
	deviceNotAvailable = 0x800710df
	objectClosed       = 0x80000013
	illegalCall        = 0x8000000e
	badCommand         = 0x80070016
	semaphoreTimeout   = 0x80070079
	notConnected       = 0x8007048f
)

// callError is the error for a call that failed with an HRESULT.
func callError(name string, result uint32) error {
	var failure error
	switch result {
	case noInterface, classNotRegistered:
		failure = noAdapter()
	case accessDenied:
		failure = noPermission().CausedBy(native.ErrReserved)
	case notReady, deviceNotAvailable:
		failure = radioError(bluetoothError_RadioNotAvailable).CausedBy(ble.ErrUnanswered)
	case objectClosed, illegalCall, badCommand, semaphoreTimeout, notConnected:
		failure = unreachable()
	default:
		if result&^0xff == attErrors {
			failure = ble.ATTError(byte(result))
		} else {
			failure = ble.Errorf(ble.ProtocolError, "Windows failed in %s with 0x%08X", name, result).
				CausedBy(ble.ErrUnanswered)
		}
	}
	return ble.AsError(failure).With("backend_error", fmt.Sprintf("%s: 0x%08X", name, result))
}

// pairingError is the error for a DevicePairingResultStatus, or nil if the device is paired.
func pairingError(status int32) error {
	if status == devicePairingResultStatus_Paired || status == devicePairingResultStatus_AlreadyPaired {
		return nil
	}
	return ble.PairingFailed(cmp.Or(map[int32]string{
		devicePairingResultStatus_NotReadyToPair:             "the device is not ready to pair",
		devicePairingResultStatus_ConnectionRejected:         "the device refused the connection",
		devicePairingResultStatus_AuthenticationTimeout:      "it timed out",
		devicePairingResultStatus_AuthenticationFailure:      "authentication failed",
		devicePairingResultStatus_AccessDenied:               "Windows does not allow this account to pair",
		devicePairingResultStatus_OperationAlreadyInProgress: "another pairing is under way",
		devicePairingResultStatus_RemoteDeviceHasAssociation: "the device is paired with something else",
	}[status], fmt.Sprint("Windows gives the status ", status)))
}
