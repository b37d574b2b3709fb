package hub

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/files"
	"github.com/gattkeeper/gattkeeper/internal/output"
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
		result.Notes, result.OwnerStopped, result.LatchPending = append(notes, unadopted...), latchErr == nil, shareErr != nil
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
	defer c.hub.edges.Changed()
	if err := c.hub.store.Append(context.WithoutCancel(ctx), c.hub.tenant, c.entry("ok")); err != nil {
		slog.Error("an operation is missing from the audit log", "operation", c.operation, "error", err)
	}
}

// ArmRequest names the Stop to lift.
type ArmRequest struct {
	StopGeneration  *int64 `json:"stop_generation,omitempty" jsonschema:"The stop_generation of the status that the owner saw. If Stop has been pressed since, it stays on. The default is the one in force when the request arrives."`
	TurnedOffByHand bool   `json:"turned_off_by_hand,omitempty" jsonschema:"Also say that every device whose stop is unconfirmed has been turned off by hand. The default is false."`
}

// StopGeneration is what an ArmRequest that names none would lift now.
func (h *Hub) StopGeneration(ctx context.Context) (int64, error) {
	state, err := h.outputs.Latch().State(ctx)
	return state.Generation, err
}

// Arm lifts the latch. Nothing resumes.
func (h *Hub) Arm(ctx context.Context, caller Caller, req ArmRequest) (*StatusResult, error) {
	return asOwner(ctx, h, caller, "arm", func(ctx context.Context, c *call) (*StatusResult, error) {
		others := h.openOtherDirs()
		defer others.close()
		// Every generation is read before any is lifted, so that a Stop which comes meanwhile stays on.
		sets := append([]*output.Set{h.outputs}, others.sets...)
		seen := make([]int64, len(sets))
		for i, set := range sets {
			state, err := set.Latch().State(ctx)
			if err != nil && i == 0 {
				return nil, err
			}
			seen[i] = state.Generation
		}
		if err := h.outputs.Arm(ctx, c.tick, *cmp.Or(req.StopGeneration, &seen[0])); err != nil {
			return nil, err
		}
		c.auditForAll(ctx)
		var notes []string
		for i, set := range others.sets {
			if err := set.Arm(ctx, c.tick, seen[i+1]); err != nil {
				notes = append(notes, "Stop is still on in the data directory "+others.dirs[i].Path+": "+ble.AsError(err).Message+".")
			}
		}
		if req.TurnedOffByHand {
			// A raw write that can still be stopped is not among them.
			isUnconfirmed := func(s output.Status) bool { return s.Phase == output.Owed || !s.HasFrames() }
			if err := c.confirmOff(ctx, others, isUnconfirmed); err != nil {
				return nil, err
			}
		}
		status := h.overallStatus(ctx)
		status.Notes = append(status.Notes, notes...)
		return status, nil
	})
}

// unknownDevice stands, in a request, for the records that do not say whose they are.
const unknownDevice = "unknown"

// Acknowledge is the owner's word that a device whose stop is unconfirmed has been turned off by hand.
func (h *Hub) Acknowledge(ctx context.Context, caller Caller, req OneDevice) (*StatusResult, error) {
	return asOwner(ctx, h, caller, turnedOffByHand, func(ctx context.Context, c *call) (*StatusResult, error) {
		others := h.openOtherDirs()
		defer others.close()
		isMeant := func(s output.Status) bool {
			return ble.CanonicalID(cmp.Or(s.Device, unknownDevice)) == ble.CanonicalID(req.ID)
		}
		if err := c.confirmOff(ctx, others, isMeant); err != nil {
			return nil, err
		}
		return h.overallStatus(ctx), nil
	})
}

const turnedOffByHand = "turned_off_by_hand"

func (c *call) confirmOff(ctx context.Context, others otherDirs, isMeant func(output.Status) bool) error {
	err := c.confirmOffIn(ctx, c.hub.outputs, isMeant)
	for i, set := range others.sets {
		failure := c.confirmOffIn(ctx, set, isMeant)
		// A directory that nobody uses, and that cannot be read or changed, would otherwise be reported for ever.
		if !others.dirs[i].InUse && slices.ContainsFunc(set.Status(), func(s output.Status) bool { return s.Device == "" && isMeant(s) }) {
			failure = others.dirs[i].Forget()
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (c *call) confirmOffIn(ctx context.Context, set *output.Set, isMeant func(output.Status) bool) (err error) {
	for _, status := range set.Status() {
		if !isMeant(status) || status.Phase != output.Owed && status.Phase != output.Untimed {
			continue
		}
		if status.Device == "" {
			err = errors.Join(err, set.Journal().ClearUnreadable())
		} else {
			err = errors.Join(err, set.For(status.Device).ConfirmOff(ctx))
		}
		each := *c
		each.operation, each.device.ID = turnedOffByHand, status.Device
		each.auditForAll(ctx)
	}
	return err
}

// RunningDevice is a device that is running, or may be.
type RunningDevice struct {
	// Device is empty for a record that cannot be read, if nothing says whose it is. Problem is why it cannot.
	Device  string `json:"device"`
	Problem string `json:"problem,omitempty"`
	Name    string `json:"name"`
	Outputs string `json:"outputs"`
	Actor   string `json:"actor"`
	Reason  string `json:"reason"`
	// StopUnconfirmed says that no process is in control of it.
	StopUnconfirmed bool `json:"stop_unconfirmed"`
	// Untimed says that it has taken a raw write, which may have started something, and has had no stop since.
	Untimed          bool    `json:"untimed,omitempty"`
	RemainingSeconds float64 `json:"remaining_seconds"`
	Deadline         string  `json:"deadline"`
	// DataDir is there if it is another than this process's.
	DataDir string `json:"data_dir,omitempty"`
}

// StatusResult covers every process of this user.
type StatusResult struct {
	Outcome
	OwnerStopped bool            `json:"owner_stopped"`
	Running      []RunningDevice `json:"running"`
	// StopGeneration changes each time that Stop is pressed.
	StopGeneration int64 `json:"stop_generation"`
	// Notes say what could not be found out.
	Notes []string `json:"notes,omitempty"`
}

// Status needs no radio. It needs a database only if that is shared, and without it says that Stop is on.
func (h *Hub) Status(ctx context.Context, caller Caller, _ OwnerRequest) (*StatusResult, error) {
	return asOwner(ctx, h, caller, "status", func(ctx context.Context, _ *call) (*StatusResult, error) {
		return h.overallStatus(ctx), nil
	})
}

func (h *Hub) overallStatus(ctx context.Context) *StatusResult {
	others := h.openOtherDirs()
	defer others.close()
	notes := slices.Concat(others.notes(), h.adoptWithoutBridges(ctx))
	latch, err := h.outputs.Latch().State(ctx)
	result := &StatusResult{OwnerStopped: latch.On, StopGeneration: latch.Generation, Running: runningIn(h.outputs.Status(), ""), Notes: notes}
	if !h.settings.Serving && err == nil {
		result.Running = append(result.Running, runningIn(h.onOtherMachines(ctx, result.Running), "")...)
	}
	if err != nil {
		result.Notes = append(result.Notes, "Stop counts as on because it cannot be read: "+ble.AsError(err).Message+".")
	}
	for i, set := range others.sets {
		result.Running = append(result.Running, runningIn(set.Status(), others.dirs[i].Path)...)
	}
	return result
}

func runningIn(statuses []output.Status, dataDir string) []RunningDevice {
	return convert(statuses, func(s output.Status) RunningDevice {
		d := RunningDevice{
			Device: s.Device, Name: s.Name, Outputs: s.Outputs, Actor: s.Actor, Reason: s.Reason, DataDir: dataDir,
			StopUnconfirmed: s.Phase == output.Owed, Untimed: s.Phase == output.Untimed,
			RemainingSeconds: secondsUntil(s.Deadline), Deadline: ble.Timestamp(s.Deadline),
		}
		if s.Unreadable != nil {
			d.Problem = ble.AsError(s.Unreadable).Message
		}
		return d
	})
}
