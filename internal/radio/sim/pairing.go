package sim

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Pair implements ble.Pairer.
func (r *Radio) Pair(ctx context.Context, id string, prompts ble.PairingPrompts) (ble.Pairing, error) {
	d, err := r.reach(ctx, id)
	if err != nil {
		return ble.Pairing{}, err
	}
	if d.isPaired() {
		return ble.Pairing{ID: d.currentID()}, nil
	}
	if err := authenticate(ctx, &d.spec.Pairing, prompts); err != nil {
		return ble.Pairing{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.paired = true
	return ble.Pairing{ID: d.idLocked(), Method: d.spec.Pairing.method()}, nil
}

func authenticate(ctx context.Context, spec *PairingSpec, prompts ble.PairingPrompts) error {
	var agreed bool
	var err error
	switch method := spec.method(); {
	case method == ble.JustWorks:
		return nil
	case method == ble.PasskeyEntry && prompts.Enter != nil:
		var entered ble.Passkey
		entered, err = prompts.Enter(ctx)
		agreed = entered == *spec.Passkey
	case method == ble.NumericComparison && prompts.Compare != nil:
		agreed, err = prompts.Compare(ctx, *spec.Passkey)
	default:
		return ble.PromptUnanswered(method)
	}
	if err == nil && !agreed {
		return ble.PairingFailed("the numbers did not match")
	}
	return err
}

// Unpair implements ble.Pairer.
func (r *Radio) Unpair(_ context.Context, id string) (bool, error) {
	d := r.find(id)
	if d == nil {
		return false, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	wasPaired := d.paired
	if wasPaired {
		d.paired = false
		d.disconnectLocked("the device was unpaired")
	}
	return wasPaired, nil
}
