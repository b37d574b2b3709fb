package corebluetooth

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

func TestMacOSErrorsBecomeOurs(t *testing.T) {
	require.NoError(t, stateError(statePoweredOn))
	for state, problem := range []string{"no_permission", "powered_off", "no_adapter", "no_permission", "powered_off"} {
		require.Equal(t, problem, ble.AsError(stateError(state)).Details["problem"])
	}
	require.Equal(
		t,
		3,
		bletest.RequireReason(t, systemError("CBATTErrorDomain", 3, ""), ble.ProtocolError).Details["att_error"],
	)
	require.Contains(
		t,
		bletest.RequireReason(t, systemError("CBATTErrorDomain", 15, ""), ble.PermissionDenied).Hint,
		"macOS shows",
	)
	require.ErrorIs(t, systemError("CBErrorDomain", 6, "timed out"), native.ErrUnreachable)
	require.ErrorIs(t, systemError("CBErrorDomain", 8, ""), native.ErrReserved)
	require.Contains(t, ble.AsError(systemError("CBErrorDomain", 14, "")).Hint, "Forget the device")
	bletest.RequireReason(t, systemError("NSOSStatusErrorDomain", 6, ""), ble.ProtocolError)
}
