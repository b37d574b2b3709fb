package hub

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Bridges is the tenant's tabs and gateways.
func (h *Hub) Bridges() *relay.Radio { return h.bridges }

// everyRadio is the local radio and the bridges, as one.
type everyRadio struct{ *Hub }

func (r everyRadio) Name() string { return r.radio.Name() }
func (everyRadio) Close() error   { return nil }

func (r everyRadio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	return r.radioOf(id).Connect(ctx, id)
}

// checkIsLocal keeps a device here from being used under a grant that was made for a bridge's, which only claimed its id.
func (c *call) checkIsLocal(ctx context.Context) error {
	if c.device.Via != "" || c.recording != nil || c.unseen || c.caller.Owner {
		return nil
	}
	via, err := c.hub.store.Via(ctx, c.hub.tenant, c.deviceID())
	if err != nil || via == "" {
		return err
	}
	return ble.Errorf(ble.GuardDenied, "%s is registered to a bridge, and this is the machine's own radio", c.device.ID).
		WithHint("The owner can remove it in the console, and grant it again.")
}

func (h *Hub) radioOf(id string) ble.Radio {
	if _, tag := ble.CutBridge(id); h.bridges.Reaches(id) || tag != "" && h.settings.Serving {
		return h.bridges
	}
	return h.radio
}

// Scan takes a server's want of a radio of its own for no error, and any other fault of that radio for none if a bridge reports.
func (r everyRadio) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	if r.bridges.Attached() == 0 {
		return r.scanLocally(ctx, found)
	}
	var mu sync.Mutex
	var remotely error
	reported := false
	var remote sync.WaitGroup
	remote.Go(func() {
		remotely = r.bridges.Scan(ctx, func(adv ble.Advertisement) {
			mu.Lock()
			defer mu.Unlock()
			reported = true
			found(adv)
		})
	})
	locally := r.scanLocally(ctx, func(adv ble.Advertisement) {
		mu.Lock()
		defer mu.Unlock()
		if reported = true; !r.bridges.Reaches(adv.ID) {
			found(adv)
		}
	})
	if remote.Wait(); reported {
		return nil
	}
	return cmp.Or(remotely, locally)
}

func (r everyRadio) scanLocally(ctx context.Context, found func(ble.Advertisement)) error {
	err := r.radio.Scan(ctx, found)
	if err != nil && r.settings.Serving && slices.Contains([]any{"no_radio", "no_dbus", "no_bluetoothd", "no_adapter"}, ble.AsError(err).Details["problem"]) {
		return nil
	}
	return err
}

// host is the hub as its bridges see it.
type host struct{ *Hub }

// Claim gives a device its own id only if that carries nothing which another was granted.
func (h host) Claim(ctx context.Context, by relay.Owner, d relay.Device) (string, error) {
	ids := []string{d.ID, d.ID + ble.BridgeMark + by.Tag()}
	if strings.Contains(d.ID, ble.BridgeMark) || isReplayID(d.ID) {
		ids = ids[1:]
	}
	if isReplayID(d.ID) {
		ids[0] = "_" + ids[0]
	}
	claim := store.Claim{Bridge: by.Key, Via: by.Name, Name: storable(d.Name), Services: convert(d.Services, ble.UUID.String)}
	for i, id := range ids {
		claim.DeviceID, claim.Spelling, claim.Tagged = ble.CanonicalID(id), id, i == len(ids)-1
		if claimed, err := h.store.Claim(ctx, h.tenant, claim); err != nil {
			slog.Error("a bridge's device could not be registered", "error", err)
			return "", ble.Errorf(ble.DeviceUnavailable, "the server cannot reach its database")
		} else if claimed {
			return id, nil
		}
	}
	return "", ble.Errorf(ble.ConfigError, "the id %s is taken", ble.Quote(d.ID))
}

// Reachable sends the stops that are owed.
func (h host) Reachable() {
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	if err := h.AdoptOwedStops(h.life); err != nil {
		slog.Error("stops that another instance owed may not be sent", "error", err)
	}
	h.recover(func(r output.Record) bool { return r.Radio == output.ViaRelay && h.bridges.Reaches(r.Device) })
}

func (h host) Stop(by relay.Owner) error {
	result, err := h.Hub.Stop(context.Background(), Caller{Credential: by.Name, Owner: true}, OwnerRequest{})
	if err == nil && result.LatchPending {
		return store.ErrUnavailable // so that the bridge repeats it to whichever instance it reaches next
	}
	return err
}

func (h host) Signal(by relay.Owner, name string) {
	if _, err := h.Hub.Signal(context.Background(), Caller{Credential: by.Name, Owner: true}, SignalRequest{name}); err != nil {
		slog.Info("a bridge's signal was not taken", "error", err)
	}
}

// Attached has what other processes do shown in the console, and their stops sent through bridges. They share only the default tenant.
func (h host) Attached() {
	if h.store.Shared() {
		h.Reachable() // a bridge with no devices still makes this machine answer for the tenant
	}
	if h.tenant != DefaultTenant || !h.enter() {
		return
	}
	defer h.busy.Done()
	if h.bridges.Attached() > 0 && !h.following.Swap(true) {
		h.busy.Go(h.followOtherProcesses)
	}
}

func (h host) followOtherProcesses() {
	const every = 250 * time.Millisecond
	type state struct {
		logged  int64
		journal time.Time
	}
	for seen := (state{}); h.bridges.Attached() > 0; {
		now := state{journal: h.outputs.Journal().Modified()}
		if last, _ := h.store.Entries(h.life, h.tenant, "", 0, 1); len(last) > 0 { // a failure looks like one change
			now.logged = last[0].ID
		}
		if now.journal != seen.journal {
			h.Reachable()
		}
		if now != seen {
			h.bridges.Changed()
		}
		seen = now
		select {
		case <-time.After(every):
		case <-h.life.Done():
			return
		}
	}
	h.following.Store(false)
	h.Attached()
}
