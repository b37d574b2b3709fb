package hub

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
)

// OwnerRequest has no parameters: nothing can narrow or delay the owner's Stop.
type OwnerRequest struct{}

// Stop is the owner's. It latches first, which every process that shares the data
// directory obeys, and then sees to each device that may be running.
func (h *Hub) Stop(ctx context.Context, caller Caller, _ OwnerRequest) (*StopResult, error) {
	return asOwner(ctx, h, caller, "stop", func(ctx context.Context, c *call) (*StopResult, error) {
		// Entries are read on both sides of the latch: a quick process settles its own at once.
		before, _ := h.journal.Entries()
		wasLatched := h.journal.Latched()
		latchFailure := h.latchHere()
		after, listFailure := h.unstopped()

		var sharing sync.WaitGroup
		var elsewhere []StopReport
		var shared bool
		sharing.Go(func() { elsewhere, shared = h.shareStop(context.WithoutCancel(ctx)) })

		c.announce("Stopping")
		reports := h.stopEntries(context.WithoutCancel(ctx), append(after, before...), stoppedByOwner)
		if !wasLatched || len(reports) > 0 {
			c.auditForAll(ctx)
		}
		sharing.Wait()
		result := c.stopResult(append(reports, elsewhere...))
		if result.LatchPending = !shared; !shared && !h.settings.Serving && result.Error == nil {
			result.Error = ble.Errorf(ble.DeviceUnavailable, "stop unconfirmed: Stop is on for this machine alone, since the database cannot be reached").Retry().
				WithHint("Press Stop in the console, or use `gattkeeper stop --server`.")
			result.ExitCode = result.Error.ExitCode
		}
		return result, cmp.Or(latchFailure, listFailure)
	})
}

// shareStop takes a Stop to the machines that share the database, if any. A server has its own way to learn what they did.
func (h *Hub) shareStop(ctx context.Context) (elsewhere []StopReport, shared bool) {
	watches, owed := h.store.Shared() && !h.settings.Serving, map[string]string{}
	if watches {
		owed, _ = h.store.OwedStops(ctx, h.tenant) // the latch fails too
	}
	if shared = h.tryToShareLatch(); shared && watches {
		elsewhere = h.watchOthersStop(ctx, owed)
	}
	return elsewhere, shared
}

// auditForAll logs an act that concerns every device, and has been done whatever the log says.
func (c *call) auditForAll(ctx context.Context) {
	defer c.hub.edges.Changed()
	if err := c.hub.store.Append(context.WithoutCancel(ctx), c.hub.tenant, c.entry("ok")); err != nil {
		slog.Error("an operation is missing from the audit log", "operation", c.operation, "error", err)
	}
}

// Arm lifts the latch. Nothing resumes.
func (h *Hub) Arm(ctx context.Context, caller Caller, _ OwnerRequest) (*StatusResult, error) {
	return asOwner(ctx, h, caller, "arm", func(ctx context.Context, c *call) (*StatusResult, error) {
		if err := c.arm(); err != nil {
			return nil, err
		}
		c.auditForAll(ctx)
		// A device that was never reached again must not be reported for ever.
		entries, _ := h.journal.Entries()
		for _, e := range entries {
			if time.Since(e.Deadline) > keepTryingFor && !h.journal.Locked(e.Device) {
				h.changeJournal(e.Device, func() { h.journal.Settle(e) })
			}
		}
		return h.overallStatus()
	})
}

func (c *call) arm() error {
	h := c.hub
	h.latchMu.Lock()
	defer h.latchMu.Unlock()
	overtaken := false
	if h.store.Shared() {
		if on, err := h.latched(); !on || err != nil {
			return err
		}
		// The journal's latch goes last, and stands in for the database's meanwhile, in case a Stop comes.
		if err := h.journal.Latch(); err != nil {
			return err
		}
		err := h.store.Arm(context.Background(), h.tenant, time.Now().Add(-SinceTick(c.tick)))
		if err == nil {
			overtaken, err = h.store.Latched(context.Background(), h.tenant)
		}
		if err != nil {
			h.keepSharing()
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if overtaken || c.tick < h.ownerStoppedAt || h.journal.Count(journal.Stops) != c.ownerStops {
		h.keepSharing()
		return ble.Errorf(ble.Cancelled, "Stop was pressed after this request to arm was made, so it is still on").WithHint("Arm again if you mean to.")
	}
	return h.journal.Arm()
}

// Acknowledge is the owner's word that a device whose stop is unconfirmed has been turned off by hand.
func (h *Hub) Acknowledge(ctx context.Context, caller Caller, req OneDevice) (*StatusResult, error) {
	return asOwner(ctx, h, caller, "turned_off_by_hand", func(_ context.Context, c *call) (*StatusResult, error) {
		if e, found := h.journal.Find(req.ID); found && !h.journal.Locked(e.Device) {
			c.device.ID = e.Device
			h.settle(e)
		}
		return h.overallStatus()
	})
}

// RunningDevice is a device that is running, or may be.
type RunningDevice struct {
	Device  string `json:"device"`
	Name    string `json:"name"`
	Outputs string `json:"outputs"`
	Actor   string `json:"actor"`
	Reason  string `json:"reason"`
	// StopUnconfirmed says that no process is in control of it.
	StopUnconfirmed  bool    `json:"stop_unconfirmed"`
	RemainingSeconds float64 `json:"remaining_seconds"`
	Deadline         string  `json:"deadline"`
}

// StatusResult covers every process that shares the data directory.
type StatusResult struct {
	Outcome
	OwnerStopped bool            `json:"owner_stopped"`
	Running      []RunningDevice `json:"running"`
}

// Status needs no radio. It needs a database only if that is shared, and without it says that Stop is on.
func (h *Hub) Status(ctx context.Context, caller Caller, _ OwnerRequest) (*StatusResult, error) {
	return asOwner(ctx, h, caller, "status", func(context.Context, *call) (*StatusResult, error) { return h.overallStatus() })
}

func (h *Hub) overallStatus() (*StatusResult, error) {
	entries, err := h.journal.Entries()
	return &StatusResult{OwnerStopped: h.ownerStopped(), Running: convert(entries, func(e journal.Entry) RunningDevice {
		return RunningDevice{e.Device, e.Name, e.Outputs, e.Actor, e.Reason, !h.journal.Locked(e.Device), secondsUntil(e.Deadline), ble.Timestamp(e.Deadline)}
	})}, err
}
