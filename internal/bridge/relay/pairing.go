package relay

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func (r *Radio) askToPair(ctx context.Context, id string, m Message) (*bridge, Message, error) {
	r.mu.Lock()
	a := r.findLocked(id)
	pairs := a != nil && a.bridge.has(Pairing)
	r.mu.Unlock()
	if a == nil {
		return nil, Message{}, notConnected(id)
	}
	if !pairs {
		return nil, Message{}, ble.Errorf(ble.ConfigError, "this bridge cannot pair").
			WithHint("The owner can pair in the settings of the phone or computer that it runs on.")
	}
	m.DeviceID = a.localID
	result, err := a.bridge.ask(ctx, m, timeoutFor(ctx))
	return a.bridge, result, err
}

// Pair implements ble.Pairer. There is nobody at a gateway to ask, so a passkey must be known beforehand.
func (r *Radio) Pair(ctx context.Context, id string, prompts ble.PairingPrompts) (ble.Pairing, error) {
	m := Message{Type: "pair"}
	if prompts.Enter != nil {
		passkey, err := prompts.Enter(ctx)
		if err != nil {
			return ble.Pairing{}, err
		}
		m.Passkey = passkey.String()
	}
	b, result, err := r.askToPair(ctx, id, m)
	if err != nil {
		return ble.Pairing{}, err
	}
	pairing := ble.Pairing{ID: id}
	if slices.Contains([]ble.PairingMethod{ble.JustWorks, ble.PasskeyEntry, ble.NumericComparison}, result.Method) {
		pairing.Method = result.Method
	}
	if ble.CheckID(result.DeviceID) == nil {
		pairing.ID = b.scannedID(result.DeviceID)
	}
	return pairing, nil
}

// Unpair implements ble.Pairer.
func (r *Radio) Unpair(ctx context.Context, id string) (bool, error) {
	_, result, err := r.askToPair(ctx, id, Message{Type: "unpair"})
	return result.Paired, err
}
