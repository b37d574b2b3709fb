// Package remoteradio makes a tenant's devices look like one radio, so that a command line elsewhere can use them as it
// does its own. Each request to that radio is an operation, with the caller's rights.
package remoteradio

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// Radio is a ble.Radio and a ble.Pairer. Its client sets the time limit of each request, so the radio's own timeouts
// are the longest allowed.
type Radio struct {
	Hub    *hub.Hub
	Caller hub.Caller
	// Pace delays a request until the caller's rate limit allows it.
	Pace func(context.Context) error

	heard locate.Heard
}

// Name implements ble.Radio.
func (*Radio) Name() string { return "server" }

// Close implements ble.Radio.
func (*Radio) Close() error { return nil }

// do runs one request as an operation. connection is nil for a request that is not on one.
func (r *Radio) do(
	ctx context.Context, name string, connection *guarded.Connection, body func(context.Context, *hub.Call) error,
) error {
	caller := r.Caller
	caller.Connection = connection
	caller.Tick = hub.Tick() // taken now, so that a stop which comes while the request is held back overtakes it
	if err := r.Pace(ctx); err != nil {
		return err
	}
	op := hub.Define(name, func(ctx context.Context, c *hub.Call, _ hub.NoParameters) (*results.Outcome, error) {
		return &results.Outcome{}, body(ctx, c)
	})
	_, err := op.Run(ctx, r.Hub, caller, hub.NoParameters{})
	return err
}

// Scan implements ble.Radio.
func (r *Radio) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	err := r.do(ctx, "scan", nil, func(ctx context.Context, c *hub.Call) error {
		if c.HasNoRadio(ctx) {
			return ble.Errorf(ble.DeviceUnavailable,
				"no gateway or browser is connected to the server, which has no radio of its own for you").
				Retry().
				WithHint("Check that the gateway is running, and that its token is of the same tenant.")
		}
		return c.ScanUntilCancelled(ctx, &r.heard, found)
	})
	if ctx.Err() != nil {
		return nil // that is how a scan ends
	}
	return err
}

// find returns a device that a scan has reported. The client knows no grants, so it may have named a route that is
// worse than another to the same address. The route is therefore chosen again.
func (r *Radio) find(ctx context.Context, c *hub.Call, id string) (*guarded.Device, error) {
	if own, _ := ble.CutBridge(id); target.LooksLikeID(own) {
		id = own
	}
	return c.FindHeard(ctx, &r.heard, id, hub.MaxAgentSeconds)
}

// Connect implements ble.Radio.
func (r *Radio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	opened := &conn{radio: r, id: id}
	err := r.do(ctx, "connect", nil, func(ctx context.Context, c *hub.Call) error {
		d, err := r.find(ctx, c, id)
		if err != nil {
			return err
		}
		opened.Lease, err = d.Lease(ctx)
		opened.timing = d.Timing()
		return err
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// confirmed is the confirmation of a change to a bond. The client has asked its own user for one.
func confirmed(id string) access.Confirmation {
	return access.Confirmation{AllowWrite: true, ConfirmDevice: "id:" + id}
}

// Pair implements ble.Pairer.
func (r *Radio) Pair(ctx context.Context, id string, prompts ble.PairingPrompts) (pairing ble.Pairing, err error) {
	err = r.do(ctx, "pair", nil, func(ctx context.Context, c *hub.Call) error {
		d, err := r.find(ctx, c, id)
		if err != nil {
			return err
		}
		pairing, err = d.Pair(ctx, confirmed(d.ID()), prompts, hub.MaxAgentSeconds*time.Second)
		return err
	})
	return pairing, err
}

// Unpair implements ble.Pairer.
func (r *Radio) Unpair(ctx context.Context, id string) (wasPaired bool, err error) {
	err = r.do(ctx, "unpair", nil, func(ctx context.Context, c *hub.Call) error {
		d, err := c.FindEvenOutOfRange(ctx, hub.Target{Device: "id:" + id, Timeout: hub.DefaultTimeout})
		if err != nil {
			return err
		}
		wasPaired, err = d.Unpair(ctx, confirmed(id))
		return err
	})
	return wasPaired, err
}
