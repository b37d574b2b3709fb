package hub

import (
	"context"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// PairRequest bonds with a device.
type PairRequest struct {
	Target
	PIN         string  `json:"pin,omitempty" jsonschema:"The device's fixed six-digit passkey, such as 012345. It is never stored or returned. No default, since most devices need none."`
	PairTimeout float64 `json:"pair_timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds allowed for pairing itself, above 0 and up to 600. The default of 60 leaves time to press a button on the device."`
	Confirmation
}

// PairResult has the device under the identifier that it has from now on.
type PairResult struct {
	Outcome
	Reached
	Paired        bool              `json:"paired"`
	AlreadyPaired bool              `json:"already_paired"`
	Method        ble.PairingMethod `json:"method,omitempty"`
	PINUsed       bool              `json:"pin_used"`
	// PreviousIdentifier is the private address that the bond has replaced. Its grant has moved.
	PreviousIdentifier string `json:"previous_identifier,omitempty"`
}

// UnpairRequest removes a bond. The device need not be in range if it is named by identifier.
type UnpairRequest struct {
	Target
	Confirmation
}

// UnpairResult says whether there was a bond.
type UnpairResult struct {
	Outcome
	Reached
	Paired    bool `json:"paired"`
	WasPaired bool `json:"was_paired"`
}

// Pair bonds with a device. It is the only operation that does.
func (h *Hub) Pair(ctx context.Context, caller Caller, req PairRequest) (*PairResult, error) {
	return perform(ctx, h, caller, "pair", func(ctx context.Context, c *call) (*PairResult, error) {
		allowed, err := c.positiveSeconds("pair_timeout", req.PairTimeout)
		if err != nil {
			return nil, err
		}
		prompts := caller.Prompts
		if req.PIN != "" {
			passkey, err := ble.ParsePasskey(req.PIN)
			if err != nil {
				return nil, err
			}
			prompts = ble.PairingPrompts{Enter: func(context.Context) (ble.Passkey, error) { return passkey, nil }}
		}
		if err := c.locate(ctx, req.Target); err != nil {
			return nil, err
		}
		pairing, err := c.pair(ctx, req.Confirmation, prompts, allowed)
		if err != nil {
			return nil, err
		}
		result := &PairResult{Paired: true, AlreadyPaired: pairing.Method == "", Method: pairing.Method, PINUsed: req.PIN != "" && pairing.Method == ble.PasskeyEntry}
		if pairing.ID != c.device.ID {
			result.PreviousIdentifier = c.device.ID
		}
		// The bond exists now, so its grant must follow even if the caller has gone.
		err = h.rename(context.WithoutCancel(ctx), c.device.ID, pairing.ID)
		c.device.ID = pairing.ID
		c.setPaired(true)
		result.Reached = c.reached()
		return result, err
	})
}

func (c *call) pair(ctx context.Context, confirmation Confirmation, prompts ble.PairingPrompts, allowed time.Duration) (ble.Pairing, error) {
	pairer, err := c.authorizePairer(ctx, confirmation)
	if err != nil {
		return ble.Pairing{}, err
	}
	c.holdSession()
	c.announce("Pairing with %s", c.device.ID)
	patient := *c
	patient.timeout = allowed
	return step(ctx, &patient, "pair", func(ctx context.Context) (ble.Pairing, error) { return pairer.Pair(ctx, c.device.ID, prompts) })
}

// Unpair removes a bond. The device's grant stays.
func (h *Hub) Unpair(ctx context.Context, caller Caller, req UnpairRequest) (*UnpairResult, error) {
	return perform(ctx, h, caller, "unpair", func(ctx context.Context, c *call) (_ *UnpairResult, err error) {
		if wanted := parseSelector(req.Device); wanted.isID() && (strings.Contains(wanted.value, ble.BridgeMark) || !h.settings.Delegated && h.bridges.Attached() == 0) {
			c.device.ID = ble.CanonicalID(wanted.value)
			c.recording, _ = h.radio.(ble.Recording)
			c.timeout, err = c.positiveSeconds("timeout", req.Timeout)
		} else {
			err = c.locate(ctx, req.Target)
		}
		if err != nil {
			return nil, err
		}
		pairer, err := c.authorizePairer(ctx, req.Confirmation)
		if err != nil {
			return nil, err
		}
		wasPaired, err := step(ctx, c, "unpair", func(ctx context.Context) (bool, error) { return pairer.Unpair(ctx, c.device.ID) })
		if err != nil {
			return nil, err
		}
		c.setPaired(false)
		return &UnpairResult{Reached: c.reached(), WasPaired: wasPaired}, nil
	})
}

func (c *call) authorizePairer(ctx context.Context, confirmation Confirmation) (ble.Pairer, error) {
	if err := c.authorizeChange(ctx, confirmation); err != nil {
		return nil, err
	}
	if err := c.checkNotRunning(); err != nil {
		return nil, err
	}
	pairer, ok := c.hub.radioOf(c.device.ID).(ble.Pairer)
	if !ok {
		return nil, ble.Errorf(ble.ConfigError, "pairing is unsupported on the radio %q", c.hub.radio.Name()).With("unsupported", "pairing").
			WithHint("macOS and browsers ask to pair by themselves, when a device wants it; unpair in the system's Bluetooth settings.")
	}
	return pairer, c.auditIntent(ctx)
}

func (c *call) setPaired(paired bool) {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	c.device.Paired = paired
	if s := c.hub.sessions[c.deviceID()]; s != nil {
		s.device.Paired = paired
	}
}
