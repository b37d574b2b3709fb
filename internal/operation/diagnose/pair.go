package diagnose

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// PairRequest bonds with a device.
type PairRequest struct {
	hub.Target
	PIN         string  `json:"pin,omitempty" jsonschema:"A fixed six-digit passkey. Default none."`
	PairTimeout float64 `json:"pair_timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds for pairing itself. Default 60."`
	access.Confirmation
}

// PairResult says how pairing went. Its device has the identifier to use from now on, which pairing can change.
type PairResult struct {
	results.Outcome
	results.Reached
	Paired        bool              `json:"paired"`
	AlreadyPaired bool              `json:"already_paired"`
	Method        ble.PairingMethod `json:"method,omitempty"`
	PINUsed       bool              `json:"pin_used"`
	// PreviousIdentifier is the private address that the bond has replaced. The grant has moved to the new identifier.
	PreviousIdentifier string `json:"previous_identifier,omitempty"`
}

// Pair bonds with a device. No other operation does.
var Pair = hub.Define("pair", pair)

func pair(ctx context.Context, c *hub.Call, req PairRequest) (*PairResult, error) {
	timeout, err := c.PositiveSeconds("pair_timeout", req.PairTimeout)
	if err != nil {
		return nil, err
	}
	prompts := c.Caller.Prompts
	if req.PIN != "" {
		passkey, err := ble.ParsePasskey(req.PIN)
		if err != nil {
			return nil, err
		}
		prompts = ble.PairingPrompts{Enter: func(context.Context) (ble.Passkey, error) { return passkey, nil }}
	}
	d, err := c.Find(ctx, req.Target)
	if err != nil {
		return nil, err
	}
	idBefore := d.ID()
	pairing, err := d.Pair(ctx, req.Confirmation, prompts, timeout)
	if err != nil {
		return nil, err
	}
	result := &PairResult{
		Reached:       d.Reached(),
		Paired:        true,
		AlreadyPaired: pairing.Method == "",
		Method:        pairing.Method,
		PINUsed:       req.PIN != "" && pairing.Method == ble.PasskeyEntry,
	}
	if d.ID() != idBefore {
		result.PreviousIdentifier = idBefore
	}
	return result, nil
}

// UnpairRequest removes a bond. The device need not be in range if it is named by identifier.
type UnpairRequest struct {
	hub.Target
	access.Confirmation
}

// UnpairResult says whether there was a bond.
type UnpairResult struct {
	results.Outcome
	results.Reached
	Paired    bool `json:"paired"`
	WasPaired bool `json:"was_paired"`
}

// Unpair removes a bond. The device's grant stays.
var Unpair = hub.Define("unpair", unpair)

func unpair(ctx context.Context, c *hub.Call, req UnpairRequest) (*UnpairResult, error) {
	d, err := c.FindEvenOutOfRange(ctx, req.Target)
	if err != nil {
		return nil, err
	}
	wasPaired, err := d.Unpair(ctx, req.Confirmation)
	if err != nil {
		return nil, err
	}
	return &UnpairResult{Reached: d.Reached(), WasPaired: wasPaired}, nil
}
