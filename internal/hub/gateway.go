package hub

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/format/program"

	"github.com/gattkeeper/gattkeeper/internal/bridge/gateway"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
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
		Outputs: h.outputs, RadioSetting: h.settings.Radio,
		// Only what was set here binds. The defaults are the server's to apply, since its owner's grants can change them.
		Limits: relay.Limits{
			MaxPercent:      h.settings.MaxPercent,
			MaxDurationMS:   program.Milliseconds(h.settings.MaxDuration),
			MaxContinuousMS: program.Milliseconds(h.settings.MaxContinuous),
		},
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
