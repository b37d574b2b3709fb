package hub

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/gateway"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/relay"
)

// GatewayRequest is what a server may do with this machine's radio.
type GatewayRequest struct {
	Dial func(context.Context) (relay.Socket, error)
	// Allow lists exact ids, and is empty for every device.
	Allow     []string
	MaxAccess Level
}

// RunGateway offers the local radio to a server, which decides on access, until ctx ends.
func (h *Hub) RunGateway(ctx context.Context, req GatewayRequest) error {
	offer := gateway.Offer{
		Radio: h.radio, MayControl: req.MaxAccess.includes(Control), MayWrite: req.MaxAccess.includes(Write),
		Keeper: &gateway.Keeper{Journal: h.journal, RawWrites: h.rawWrites(), Radio: h.settings.Radio, Guardian: h.settings.Guardian, Pursue: func(e journal.Entry) {
			h.busy.Go(func() { h.keepTryingToStop(e) })
		}},
	}
	for _, text := range req.Allow {
		id, err := exactID(text)
		if err != nil {
			return err
		}
		offer.Allow = append(offer.Allow, id)
	}
	return gateway.Run(ctx, req.Dial, offer)
}
