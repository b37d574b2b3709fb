package hub

import (
	"context"
	"errors"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Connection is one link to a device. A caller that carries it is served on that link
// or not at all, so a test cannot miss that its device restarted.
type Connection struct {
	device    ble.Advertisement
	recording ble.Recording
	link      *link.Link
}

// ConnectResult is a connection that later operations can be tied to.
type ConnectResult struct {
	Outcome
	Reached
	Connection *Connection `json:"-"`
}

// Connect connects, or shares the link that the hub has. If the caller carries a
// Connection, that link is ended first, and the same device is found again.
func (h *Hub) Connect(ctx context.Context, caller Caller, target Target) (*ConnectResult, error) {
	previous := caller.Connection
	caller.Connection = nil
	return perform(ctx, h, caller, "connect", func(ctx context.Context, c *call) (*ConnectResult, error) {
		if previous != nil {
			c.device, c.recording, target.Device = previous.device, previous.recording, "id:"+previous.device.ID
			if err := c.authorize(ctx, Read); err != nil {
				return nil, err
			}
			c.announce("Disconnecting")
			c.holdSession()
			h.closeLink(c.session, previous.link, nil)
		}
		if err := c.open(ctx, target); err != nil {
			return nil, err
		}
		return &ConnectResult{Reached: c.reached(), Connection: &Connection{c.device, c.recording, c.link}}, nil
	})
}

// adviseOnLostConnection is for a caller that carries a Connection, whom trying again would not
// reconnect. What an error says of a write stays.
func (c *call) adviseOnLostConnection(failure *ble.Error) *ble.Error {
	if c.caller.Connection != nil && errors.Is(failure, ble.ErrLinkEnded) && failure.Details["outcome"] == nil && failure.Details["written"] == nil {
		return failure.WithHint("If the device is meant to disconnect here, add a reconnect step.")
	}
	return failure
}
