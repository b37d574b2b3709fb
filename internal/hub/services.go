package hub

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// ServicesResult is what a page asks the browser for, since it is shown no service that it has not named.
type ServicesResult struct {
	Outcome
	Services []string `json:"services"`
}

// Services lists the standard services, those of every profile, and the vendors' that have a known name.
func (h *Hub) Services(ctx context.Context, caller Caller, _ OwnerRequest) (*ServicesResult, error) {
	return asOwner(ctx, h, caller, "services", func(context.Context, *call) (*ServicesResult, error) {
		profiles, err := h.profiles()
		if err != nil {
			return nil, err
		}
		services := decode.Services()
		for _, p := range profiles.All() {
			services = append(services, p.Services()...)
		}
		spelt := convert(services, ble.UUID.String)
		slices.Sort(spelt)
		return &ServicesResult{Services: slices.Compact(spelt)}, nil
	})
}
