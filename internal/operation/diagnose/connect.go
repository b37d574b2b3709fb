package diagnose

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// ConnectResult is a connection that later operations can be tied to.
type ConnectResult struct {
	results.Outcome
	results.Reached
	Connection *guarded.Connection `json:"-"`
}

// Connect connects, or shares the link that the hub has. If the caller is tied to a Connection, that link is ended
// first, and the same device is found again.
var Connect = hub.Define("connect", connect)

func connect(ctx context.Context, c *hub.Call, where hub.Target) (_ *ConnectResult, err error) {
	var d *guarded.Device
	if c.Caller.Connection != nil {
		d, err = c.FindAgain(ctx, where.Timeout)
	} else {
		d, err = c.Find(ctx, where)
	}
	if err != nil {
		return nil, err
	}
	connection, err := d.Connection(ctx)
	if err != nil {
		return nil, err
	}
	return &ConnectResult{Reached: d.Reached(), Connection: connection}, nil
}
