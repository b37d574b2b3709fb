//go:build rigguest

package guest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/bluez"
)

func newRadio(t *testing.T) *bluez.Radio {
	radio := bluez.New(bluez.Options{Adapter: "hci0"})
	t.Cleanup(func() { assert.NoError(t, radio.Close()) })
	return radio
}

func serveReference(t *testing.T) *peripheral {
	return serve(t, bletest.NewPeripheral(t, bletest.Reference))
}

func TestContract(t *testing.T) {
	bletest.Run(t, func(t *testing.T, device *bletest.Peripheral) (ble.Radio, string) {
		serve(t, device)
		return newRadio(t), peripheralAddress
	})
}

func TestOnlyTheOpenerEndsASharedLink(t *testing.T) {
	p := serveReference(t)
	opener := &bletest.Central{T: t, Radio: newRadio(t), ID: peripheralAddress}
	opener.Connect()
	require.Equal(t, 185, opener.Conn.MTU(t.Context()))
	timing := opener.Conn.(ble.Timed).Timing()
	require.NotNil(t, timing.Discovery)
	t.Logf("connected in %v, and found the services in %v", *timing.Connect, *timing.Discovery)

	guest := &bletest.Central{T: t, Radio: newRadio(t), ID: peripheralAddress}
	guest.Connect()
	require.Zero(t, guest.Conn.(ble.Timed).Timing(), "it did not make the link")
	require.Equal(t, "hello", guest.Read(guest.One(bletest.Echo)))
	require.NoError(t, guest.Conn.Close(t.Context()))
	require.Equal(t, "hello", opener.Read(opener.One(bletest.Echo)))

	require.NoError(t, opener.Conn.Close(t.Context()))
	bletest.Eventually(t, "the link is down", func() bool { return !p.sees("Connected") })
}

func TestSeveralProgramsHearEachValueOnce(t *testing.T) {
	p := serveReference(t)
	var centrals []*bletest.Central
	var heard []*bletest.Recorder
	for range 3 {
		c := &bletest.Central{T: t, Radio: newRadio(t), ID: peripheralAddress}
		c.Connect()
		centrals, heard = append(centrals, c), append(heard, c.Subscribe(bletest.Answer))
	}
	subscribed := func() bool { return p.device.Activity(bletest.ReferenceID).Subscriptions == 1 }
	bletest.Eventually(t, "the device has a subscriber", subscribed)
	centrals[0].Command("ping")
	heard[0].Await(t, 1)

	// One of the other two takes over.
	before := p.device.Activity(bletest.ReferenceID).Subscribes
	require.NoError(t, centrals[0].Conn.Unsubscribe(t.Context(), centrals[0].One(bletest.Answer)))
	bletest.Eventually(t, "the device is subscribed to again", func() bool {
		return p.device.Activity(bletest.ReferenceID).Subscribes > before && subscribed()
	})
	centrals[0].Command("ping")
	for _, later := range []int{1, 2} {
		heard[later].Await(t, 2)
		centrals[later].Read(centrals[later].One(bletest.Echo)) // any twin would have come by now
		require.Equal(t, []string{"pong", "pong"}, heard[later].Values())
	}
	require.Equal(t, []string{"pong"}, heard[0].Values())
}

func TestPairingMethods(t *testing.T) {
	var device *agent
	for name, tc := range map[string]struct {
		capability string
		prompts    ble.PairingPrompts
		method     ble.PairingMethod
		refusal    string
	}{
		"passkey from the device": {capability: "DisplayOnly", method: ble.PasskeyEntry, prompts: ble.PairingPrompts{
			Enter: func(context.Context) (ble.Passkey, error) { return <-device.display, nil },
		}},
		"passkey into the device": {capability: "KeyboardOnly", method: ble.PasskeyEntry, prompts: ble.PairingPrompts{
			Show: func(passkey ble.Passkey) { device.typed <- passkey },
		}},
		"wrong passkey": {capability: "DisplayOnly", refusal: "pairing failed", prompts: ble.PairingPrompts{
			Enter: func(context.Context) (ble.Passkey, error) { return (<-device.display + 1) % 1e6, nil },
		}},
		"no passkey": {capability: "DisplayOnly", refusal: "needs a passkey"},
		"numbers match": {capability: "DisplayYesNo", method: ble.NumericComparison, prompts: ble.PairingPrompts{
			Compare: func(_ context.Context, shown ble.Passkey) (bool, error) { return shown == <-device.display, nil },
		}},
		"numbers differ": {capability: "DisplayYesNo", refusal: "did not match", prompts: ble.PairingPrompts{
			Compare: func(context.Context, ble.Passkey) (bool, error) { return false, nil },
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p, radio := serveReference(t), newRadio(t)
			device = newAgent()
			p.pairAs(tc.capability, device)
			c := &bletest.Central{T: t, Radio: radio, ID: peripheralAddress}
			c.Find()

			pairing, err := radio.Pair(c.Context(), peripheralAddress, tc.prompts)
			if tc.refusal != "" {
				require.Contains(t, bletest.RequireReason(t, err, ble.PermissionDenied).Message, tc.refusal)
			} else {
				require.NoError(t, err)
				require.Equal(t, ble.Pairing{ID: peripheralAddress, Method: tc.method}, pairing)
			}
			require.Equal(t, tc.refusal == "", p.sees("Paired"))
			bletest.Eventually(t, "the link is down", func() bool { return !p.sees("Connected") })
		})
	}
}
