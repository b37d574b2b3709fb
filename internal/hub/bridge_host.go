package hub

import (
	"context"
	"log/slog"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/hub/radios"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// bridgeHost implements relay.Host, through which bridges call the hub.
type bridgeHost struct{ hub *Hub }

func (b bridgeHost) Claim(ctx context.Context, by relay.Owner, d relay.Device) (string, error) {
	id, removed, err := radios.ClaimID(ctx, b.hub.store, b.hub.tenant, by, d)
	if removed && !b.hub.stops.KeepUntilStopped(id) {
		return "", nil
	}
	return id, err
}

func (b bridgeHost) Reachable() { b.hub.stops.RecoverThroughBridges() }

func (b bridgeHost) Stop(by relay.Owner) error {
	result, err := Stop.Run(context.Background(), b.hub, Caller{Credential: by.Name, Owner: true}, NoParameters{})
	if err == nil && result.LatchPending {
		return store.ErrUnavailable // so that the bridge repeats it to whichever instance it reaches next
	}
	return err
}

func (b bridgeHost) Signal(by relay.Owner, name string) {
	h := b.hub
	if !h.life.Enter() {
		return
	}
	defer h.life.Leave()
	if err := h.signals.Press(h.life.Context(), name); err != nil {
		slog.Info("a bridge's signal was not taken", "bridge", by.Name, "error", err)
	}
}

// Attached starts followOtherProcesses if a bridge is attached. Other processes share only the default tenant, so no
// other tenant needs it.
func (b bridgeHost) Attached() {
	h := b.hub
	h.stops.NoteBridgesChanged()
	if h.tenant != DefaultTenant || !h.life.Enter() {
		return
	}
	defer h.life.Leave()
	if h.Bridges().Attached() > 0 && !h.following.Swap(true) {
		h.life.Go(b.followOtherProcesses)
	}
}

// followOtherProcesses runs while a bridge is attached. It polls the audit log and the journal, so that the console
// shows what other processes do. It also sends the stops that they owe through the bridges.
func (b bridgeHost) followOtherProcesses() {
	const every = 250 * time.Millisecond
	type state struct {
		lastEntry int64
		journal   time.Time
	}
	h := b.hub
	var seen state
	for h.Bridges().Attached() > 0 {
		now := state{journal: h.parts.Outputs.Journal().Modified()}
		last, _ := h.store.Entries(h.life.Context(), h.tenant, store.Search{Limit: 1}) // a failure is one change
		if len(last) > 0 {
			now.lastEntry = last[0].ID
		}
		if now.journal != seen.journal {
			b.Reachable()
		}
		if now != seen {
			h.Bridges().Changed()
		}
		seen = now
		if !h.life.Pause(every) {
			return
		}
	}
	h.following.Store(false)
	b.Attached() // a bridge may have come just now, and found this follower still running
}
