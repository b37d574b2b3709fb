package radios

import (
	"context"
	"log/slog"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// ClaimID registers a device that a bridge offers, and returns the id by which the tenant will know it. The device
// keeps its own id unless that id carries a grant which was made for another device. It then gets the bridge's tag as
// well. A resumed device that the owner has removed is not registered again.
func ClaimID(
	ctx context.Context, db *store.Store, tenant string, by relay.Owner, d relay.Device,
) (id string, removed bool, err error) {
	tagged := d.ID + ble.BridgeMark + by.Tag()
	ids := []string{d.ID, tagged}
	switch {
	case target.IsRecorded(d.ID):
		ids = []string{"_" + tagged} // or it would be taken for a recording
	case strings.Contains(d.ID, ble.BridgeMark):
		ids = []string{tagged} // or it could pass for another bridge's device
	}
	for i, id := range ids {
		if d.Resumed {
			// If the store has failed, Claim fails too, and reports it.
			if isRemoved, _ := db.IsRemoved(ctx, tenant, ble.CanonicalID(id)); isRemoved {
				return id, true, nil
			}
		}
		claimed, err := db.Claim(ctx, tenant, store.Claim{
			DeviceID: ble.CanonicalID(id),
			Spelling: id,
			Tagged:   i == len(ids)-1,
			Bridge:   by.Key,
			Via:      by.Name,
			Name:     ble.StorableText(d.Name),
			Services: lists.Map(d.Services, ble.UUID.String),
		})
		if err != nil {
			slog.Error("a bridge's device could not be registered", "error", err)
			return "", false, ble.Errorf(ble.DeviceUnavailable, "the server cannot reach its database")
		}
		if claimed {
			return id, false, nil
		}
	}
	return "", false, ble.Errorf(ble.ConfigError, "the id %s is taken", ble.Quote(d.ID))
}
