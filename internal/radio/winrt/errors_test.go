package winrt

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

func TestWindowsErrorsBecomeOurs(t *testing.T) {
	for result, problem := range map[uint32]string{
		0x80040154: "no_adapter", 0x80070005: "no_permission", 0x800710df: "powered_off",
	} {
		require.Equal(t, problem, ble.AsError(callError("Start", result)).Details["problem"])
	}
	require.Equal(t, "blocked", radioError(bluetoothError_DisabledByPolicy).Details["problem"])
	require.Equal(t, "the link was lost", whyClosed(bluetoothError_Success))
	require.Equal(t, "Bluetooth is turned off", whyClosed(bluetoothError_RadioNotAvailable))

	require.NoError(t, statusError(gattCommunicationStatus_Success, 0))
	require.Equal(
		t,
		0x80,
		bletest.RequireReason(t, statusError(gattCommunicationStatus_ProtocolError, 0x80), ble.ProtocolError).Details["att_error"],
	)
	bletest.RequireReason(t, callError("Read", 0x80650005), ble.PermissionDenied)
	require.ErrorIs(t, statusError(gattCommunicationStatus_AccessDenied, 0), native.ErrReserved)
	for _, err := range []error{
		statusError(gattCommunicationStatus_Unreachable, 0),
		callError("Write", 0x80000013), callError("Write", 0x80070015), callError("Write", 0x8000ffff),
	} {
		require.ErrorIs(t, err, ble.ErrUnanswered, "the write may have arrived")
	}

	require.NoError(t, pairingError(devicePairingResultStatus_AlreadyPaired))
	require.ErrorContains(t, pairingError(devicePairingResultStatus_Failed), "status 19")
}
