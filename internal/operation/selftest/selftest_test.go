package selftest_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/selftest"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

const device = `
devices:
  - id: C0:00:00:00:00:01
    name: Tag
    %s
    services:
      - uuid: 180f
        characteristics:
          - {uuid: 2a19, properties: [read, notify], hex: "64", %s}
          - {uuid: ffe1, properties: [read, notify], hex: "01", %s}
`

// quirky is a radio with the faults of a system.
type quirky struct {
	ble.Radio
	// dropsForPairing ends the link at a request that needs pairing, as BlueZ does.
	dropsForPairing, cannotUnsubscribe bool
}

type quirkyConn struct {
	ble.Conn
	radio quirky
}

func (r quirky) Connect(ctx context.Context, id string) (ble.Conn, error) {
	conn, err := r.Radio.Connect(ctx, id)
	return quirkyConn{conn, r}, err
}

func (c quirkyConn) after(ctx context.Context, err error) error {
	if err != nil && c.radio.dropsForPairing && ble.AsError(err).Reason == ble.PermissionDenied {
		_ = c.Close(ctx)
	}
	return err
}

func (c quirkyConn) Read(ctx context.Context, char *ble.Characteristic) ([]byte, error) {
	value, err := c.Conn.Read(ctx, char)
	return value, c.after(ctx, err)
}

func (c quirkyConn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	return c.after(ctx, c.Conn.Subscribe(ctx, char, l))
}

func (c quirkyConn) Unsubscribe(ctx context.Context, char *ble.Characteristic) error {
	if c.radio.cannotUnsubscribe {
		return ble.Errorf(ble.ProtocolError, "it cannot be done")
	}
	return c.Conn.Unsubscribe(ctx, char)
}

func TestOnlyWhatWorkedPasses(t *testing.T) {
	const notifies = "notify: {every: 1s, counter: 9}"
	for name, each := range map[string]struct {
		device, battery, other string
		radio                  quirky
		// notPassed has the status of each step that must not pass.
		notPassed map[string]string
		exitCode  int
	}{
		"a healthy device": {battery: notifies},
		"a refusal":        {battery: notifies, other: "read_error: 0x80, subscribe_error: 0x80"},
		"a link that ends for want of pairing": {
			battery: notifies, other: "requires_pairing: true", radio: quirky{dropsForPairing: true},
		},
		"a link lost while listening": {
			device: "disconnect_after: 2s", battery: notifies, notPassed: map[string]string{"subscribe": "failed"}, exitCode: 4,
		},
		"a link lost while reading": {
			device: "disconnect_after: 5s", battery: notifies, other: "latency: 6s",
			notPassed: map[string]string{"read": "failed", "subscribe": "failed"}, exitCode: 4,
		},
		"a request that is never answered": {
			battery: notifies, other: "latency: 11s",
			notPassed: map[string]string{"read": "failed", "subscribe": "failed"}, exitCode: 5,
		},
		"no notification": {notPassed: map[string]string{"subscribe": "untested"}},
		"unsubscribing fails": {
			battery: notifies, radio: quirky{cannotUnsubscribe: true},
			notPassed: map[string]string{"subscribe": "failed"}, exitCode: 6,
		},
		"a scan that hears nothing": {
			device: "appears_after: 2s", battery: notifies, notPassed: map[string]string{"scan": "untested"},
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			each.radio.Radio = bletest.NewPeripheral(t, fmt.Sprintf(device, each.device, each.battery, each.other))
			h := hubtest.New(each.radio, store.New(t.TempDir()), hub.DefaultTenant, hub.Settings{})
			defer h.Close()
			owner := hub.Caller{Owner: true, ResultBytes: 1 << 20}
			result, err := selftest.Device.Run(t.Context(), h.Hub, owner, hub.Target{Device: "Tag", Timeout: 10})
			require.NoError(t, err, name)
			require.Len(t, result.Checks, 6, name)
			for _, check := range result.Checks {
				want, isListed := each.notPassed[check.Name]
				if !isListed {
					want = "passed"
				}
				require.Equal(t, want, check.Status, "%s: %+v", name, check)
			}
			require.Equal(t, []any{each.exitCode, each.exitCode == 0}, []any{result.ExitCode, result.OK}, name)
		})
	}
}
