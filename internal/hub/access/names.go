package access

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// This file helps a search with what the store knows of devices. A search goes on without that if the store fails.

// ResolveNickname returns a selector for the device that the owner calls by a name, or else the name unchanged.
func (g *Grants) ResolveNickname(ctx context.Context, name string) string {
	wanted := target.Parse(name)
	if wanted.Value == "" || wanted.IsID() {
		return name
	}
	nicknames, _ := g.config.Store.Nicknames(ctx, g.config.Tenant)
	for id, nickname := range nicknames {
		if wanted.MatchesName(nickname) {
			return "id:" + id
		}
	}
	return name
}

// ExplainMiss takes the error for a device that was not found. If scanning again cannot help, because the device has a
// new id or only the owner can connect it, the hint says so.
func (g *Grants) ExplainMiss(ctx context.Context, wanted target.Selector, miss error) error {
	failure := ble.AsError(miss)
	if failure.Reason != ble.DeviceUnavailable || failure.Details["candidates"] != nil {
		return miss
	}
	devices, _ := g.config.Store.Devices(ctx, g.config.Tenant)
	for _, d := range devices {
		switch {
		case d.Removed:
		case slices.ContainsFunc(d.EarlierIDs, wanted.IsExactly):
			return failure.WithHint("That device now has the identifier %s.", d.Spelling)
		case d.Via != "" && (wanted.IsExactly(d.DeviceID) || wanted.MatchesName(d.Name)):
			return failure.WithHint("It was last reached through a browser or a gateway. " +
				"Ask the owner to turn it on, and to connect it again in the console.")
		}
	}
	return miss
}
