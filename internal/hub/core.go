package hub

import (
	"context"
	"log/slog"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// This file gives the safety core what it needs from the hub: connections, the database and the audit log.

func (h *Hub) openOutputs() *output.Set {
	config := output.Config{
		Dir: journalDir(h.store.Dir(), h.tenant), Guardian: h.settings.Guardian, Reach: h.reachForStop,
		Stopped: h.auditStop, Changed: func() {
			h.keepSharing()
			h.watchLatchForRawWrites()
			h.bridges.Changed()
		},
	}
	if h.store.Shared() {
		config.Database = h.store.StopsOf(h.tenant)
	}
	return output.Open(config)
}

func (c *call) supervisor() *output.Supervisor { return c.hub.outputs.For(c.device.ID) }

// reachForStop goes through the device's session where it can, so that it cuts no call's link.
func (h *Hub) reachForStop(ctx context.Context, record output.Record) (*link.Link, func(), error) {
	radio := h.radioOfRecord(record)
	if radio == nil || h.settings.OffersRadio || !h.enter() {
		return h.reachAlone(ctx, record)
	}
	defer h.busy.Done()
	c := &call{
		hub: h, caller: Caller{Owner: true}, timeout: stopTimeout,
		device: ble.Advertisement{ID: record.Device, Name: record.Name}, unseen: true, only: radio,
	}
	defer c.releaseSession()
	return nil, nil, c.connect(ctx)
}

// radioOfRecord is nil unless one of the hub's own radios reaches the device.
func (h *Hub) radioOfRecord(record output.Record) ble.Radio {
	switch {
	case record.Radio == output.ViaRelay && h.bridges.Reaches(record.Device):
		return h.bridges
	case record.Radio != output.ViaRelay && (record.Radio == h.settings.Radio || h.settings.OpenRadio == nil):
		return h.radio
	}
	return nil
}

// reachAlone makes a link for the stop and nothing else.
func (h *Hub) reachAlone(ctx context.Context, record output.Record) (*link.Link, func(), error) {
	if radio := h.radioOfRecord(record); radio != nil {
		return link.Open(relay.ForStop(ctx), radio, record.Device)
	} else if record.Radio == output.ViaRelay {
		if !h.settings.Serving {
			select { // a server that shares the data directory may have the bridge, and is given a moment
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
		return nil, nil, ble.Disconnected("its bridge is not connected")
	}
	radio, err := h.settings.OpenRadio(ctx, record.Radio)
	if err != nil {
		return nil, nil, err
	}
	l, release, err := link.Open(ctx, radio, record.Device)
	if err != nil {
		_ = radio.Close() // the failure to connect is the one to report
		return nil, nil, err
	}
	return l, func() {
		release()
		_ = radio.Close() // the stop is what matters
	}, nil
}

// auditStop tells the owner. A failure to log must not look like a failure to stop.
func (h *Hub) auditStop(r output.Report) {
	entry := store.Entry{
		At: r.At, Actor: "gattkeeper", Operation: "stopped", DeviceID: ble.CanonicalID(r.Device), Detail: storable(r.Cause.String()), Outcome: "ok",
	}
	if r.Problem != nil {
		entry.Outcome = "stop unconfirmed"
	}
	// The owner's own command prints that itself.
	if r.Problem != nil && r.Run != nil && !plannedOf(r.Run).byOwner {
		slog.Warn("stop unconfirmed: turn the device off by hand", "device", r.Device, "problem", ble.AsError(r.Problem).Message)
	}
	if h.settings.OnStop != nil {
		h.settings.OnStop(newStopReport(r))
	}
	if err := h.store.Append(context.Background(), h.tenant, entry); err != nil {
		slog.Error("a stop is missing from the audit log", "error", err)
	}
	h.bridges.Changed()
}

func (h *Hub) lastStop(device string) *StopReport {
	if last := h.outputs.For(device).LastStop(); last != nil {
		return new(newStopReport(*last))
	}
	return nil
}

func secondsUntil(deadline time.Time) float64 {
	return max(time.Until(deadline), 0).Round(100 * time.Millisecond).Seconds()
}
