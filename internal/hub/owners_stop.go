package hub

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// OwnerRequest has no parameters: nothing can narrow or delay the owner's Stop.
type OwnerRequest struct{}

// Stop is the owner's. It stops what this process runs and latches, which every other process obeys, and then sees to
// each device that may be running.
func (h *Hub) Stop(ctx context.Context, caller Caller, _ OwnerRequest) (*StopResult, error) {
	return asOwner(ctx, h, caller, ownersStop, func(ctx context.Context, c *call) (*StopResult, error) {
		ctx = context.WithoutCancel(ctx)
		var beside sync.WaitGroup
		var inOtherDirs, onOtherMachines []output.Report
		var notes []string
		var otherLatchErr, shareErr error
		// They begin first, so that a disk that hangs under this directory does not hold them up.
		beside.Go(func() { inOtherDirs, notes, otherLatchErr = h.pressInOtherDirs(ctx) })
		finish, wasOn, latchErr := h.outputs.Press(ctx)
		beside.Go(func() { onOtherMachines, shareErr = h.shareStop(ctx) })
		c.announce("Stopping")
		unadopted := h.adoptWithoutBridges(ctx)
		reports := finish()
		beside.Wait()
		reports = slices.Concat(reports, inOtherDirs, onOtherMachines)
		if !wasOn || len(reports) > 0 {
			c.auditForAll(ctx)
		}
		if h.store.Shared() && shareErr == nil {
			latchErr = nil // the database will do instead
		}
		latchErr = cmp.Or(latchErr, otherLatchErr)

		result := c.stopResult(reports)
		result.Notes, result.OwnerStopped, result.LatchPending = slices.Concat(notes, unadopted), latchErr == nil, shareErr != nil
		switch {
		case latchErr != nil:
			result.LatchError = ble.Errorf(ble.ConfigError, "Stop could not be saved, so it does not bind other processes: %w", latchErr).
				WithHint("Make room on the disk, or make it writable, and stop again. No output starts while it cannot be written.")
		case shareErr != nil && !h.settings.Serving:
			result.LatchError = ble.Errorf(ble.DeviceUnavailable, "stop unconfirmed: Stop is on for this machine alone, since the database cannot be reached").
				Retry().WithHint("Press Stop in the console, or use `gattkeeper stop --server`.")
		}
		if result.Error = cmp.Or(result.Error, result.LatchError); result.Error != nil {
			result.ExitCode = result.Error.ExitCode
		}
		return result, nil
	})
}

// pressInOtherDirs returns latchErr only for a directory that a process is using. Another gets a note.
func (h *Hub) pressInOtherDirs(ctx context.Context) (reports []output.Report, notes []string, latchErr error) {
	others := h.openOtherDirs()
	defer others.close()
	failures := make([]error, len(others.sets))
	reports = others.stop(func(set *output.Set) []output.Report {
		finish, _, err := set.Press(ctx)
		failures[slices.Index(others.sets, set)] = err
		return finish()
	})
	for i, err := range failures {
		if err != nil && others.dirs[i].InUse {
			latchErr = err
		} else if err != nil {
			notes = append(notes, "Stop could not be saved in the data directory "+others.dirs[i].Path+", which no process is using.")
		}
	}
	return reports, append(notes, others.notes()...), latchErr
}

// shareStop takes a Stop to the machines that share the database, if any. A server has its own way to learn what they
// did. A command line reaches them only through the latch, and watches their records go.
func (h *Hub) shareStop(ctx context.Context) (reports []output.Report, err error) {
	const patience, poll = 4 * time.Second, 50 * time.Millisecond
	if !h.store.Shared() || h.settings.Serving {
		return nil, h.shareLatch(ctx)
	}
	owed, _ := h.outputs.Journal().SharedRecords(ctx) // the latch fails too
	if err := h.shareLatch(ctx); err != nil {
		return nil, err
	}
	seen := owed
	owed, err = h.outputs.Journal().SharedRecords(ctx)
	for until := time.Now().Add(patience); err == nil && len(owed) > 0 && time.Now().Before(until); time.Sleep(poll) {
		seen = append(seen, owed...)
		owed, err = h.outputs.Journal().SharedRecords(ctx)
	}
	devicesOf := func(records []output.Record) []string {
		return slices.Compact(slices.Sorted(slices.Values(convert(records, func(r output.Record) string { return r.Device }))))
	}
	for _, device := range devicesOf(append(seen, owed...)) {
		report := output.Report{Device: device, At: time.Now(), Cause: output.Cause{Reason: output.OwnerStop}, Problem: err}
		if slices.Contains(devicesOf(owed), device) {
			report.Problem = ble.Disconnected("no server has stopped it; try `gattkeeper stop --server`")
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// shareLatch goes on trying in the background if it fails.
func (h *Hub) shareLatch(ctx context.Context) error {
	if path := filepath.Join(h.outputs.Dir, tenantFile); h.store.Shared() && !files.MayExist(path) {
		_ = files.Anywhere().Write(path, []byte(h.tenant)) // without it, a restart shares the latch only when the tenant next calls
	}
	err := h.outputs.Latch().Share(ctx)
	if err != nil {
		h.keepSharing()
	}
	return err
}

// LatchForHome is the owner's Stop on an instance that does not have the tenant's devices. It reports whether the database has it.
func (h *Hub) LatchForHome() (shared bool, err error) {
	if !h.enter() {
		return false, context.Canceled
	}
	defer h.busy.Done()
	finish, _, err := h.outputs.Press(context.Background())
	h.busy.Go(func() { finish() }) // the home reports
	return h.shareLatch(context.Background()) == nil, err
}

// ownerStopped is also true if it cannot be told.
func (h *Hub) ownerStopped() bool {
	state, _ := h.outputs.Latch().State(context.Background())
	return state.On
}

// auditForAll logs an act that concerns every device, and has been done whatever the log says.
func (c *call) auditForAll(ctx context.Context) {
	defer c.hub.bridges.Changed()
	if err := c.hub.store.Append(context.WithoutCancel(ctx), c.hub.tenant, c.entry("ok")); err != nil {
		slog.Error("an operation is missing from the audit log", "operation", c.operation, "error", err)
	}
}
