package stops

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/audit"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Result lists the devices that were stopped. If any stop is unconfirmed, Error is set.
type Result struct {
	results.Outcome
	Stopped []results.StopReport `json:"stopped"`
	// Disconnected lists the devices that disconnect_device has released.
	Disconnected []string `json:"disconnected,omitempty"`
	// OwnerStopped says that the owner's Stop is now on. If it is not on everywhere, LatchError says why.
	OwnerStopped bool       `json:"owner_stopped,omitempty"`
	LatchError   *ble.Error `json:"latch_error,omitempty"`
	// Notes say what could not be reached.
	Notes []string `json:"notes,omitempty"`
	// LatchPending says that the owner's Stop has not yet been written to the shared database.
	LatchPending bool       `json:"latch_pending,omitempty"`
	Error        *ble.Error `json:"error,omitempty"`
}

// NewResult makes the result of some stops. Its Error is that of the first unconfirmed one, if there is any.
func NewResult(reports []output.Report) *Result {
	result := &Result{Stopped: lists.Map(reports, results.NewStopReport)}
	result.fail(results.FirstUnconfirmed(result.Stopped...))
	return result
}

// fail keeps the first failure that is not nil.
func (r *Result) fail(failure *ble.Error) {
	if r.Error == nil && failure != nil {
		r.Error = failure
		r.ExitCode = failure.ExitCode
	}
}

// Press is the owner's Stop. It stops what this process runs and turns the latch on, which every other process obeys.
// It then stops each device that may be running. It logs itself through entry, and calls begun once the stop is on its
// way.
func (k *Keeper) Press(ctx context.Context, entry *audit.Entry, begun func()) *Result {
	ctx = context.WithoutCancel(ctx)
	var beside sync.WaitGroup
	var inOtherDirs, onOtherMachines []output.Report
	var notes []string
	var otherLatchErr, shareErr error
	var inDatabase bool
	// The other directories begin first, so that a disk that hangs under this one does not hold them up.
	beside.Go(func() { inOtherDirs, notes, otherLatchErr = k.pressInOtherDirs(ctx) })
	finish, wasOn, latchErr := k.outputs.Press(ctx)
	beside.Go(func() { onOtherMachines, inDatabase, shareErr = k.machines.shareStop(ctx) })
	begun()
	unadopted := k.machines.adoptForReport(ctx)
	reports := finish()
	beside.Wait()
	reports = slices.Concat(reports, inOtherDirs, onOtherMachines)
	if !wasOn || len(reports) > 0 {
		entry.AddDone(ctx, entry.Operation, "")
	}
	if inDatabase {
		latchErr = nil // the database binds the other processes instead
	}
	latchErr = cmp.Or(latchErr, otherLatchErr)

	result := NewResult(reports)
	result.Notes = slices.Concat(notes, unadopted)
	result.OwnerStopped = latchErr == nil
	result.LatchPending = shareErr != nil
	switch {
	case latchErr != nil:
		result.LatchError = ble.Errorf(ble.ConfigError,
			"Stop could not be saved, so it does not bind other processes: %w", latchErr).
			WithHint("Make room on the disk, or make it writable, and stop again. " +
				"No output starts while it cannot be written.")
	case shareErr != nil && !k.isServer():
		result.LatchError = ble.Errorf(ble.DeviceUnavailable,
			"stop unconfirmed: Stop is on for this machine alone, since the database cannot be reached").
			Retry().
			WithHint("Press Stop in the console, or use `gattkeeper stop --server`.")
	}
	result.fail(result.LatchError)
	return result
}

// PressWithoutReport is the owner's Stop on an instance that does not have the tenant's devices. The owning instance
// reports on those. It returns whether the database has the latch.
func (k *Keeper) PressWithoutReport() (inDatabase bool, err error) {
	life := k.config.Life
	if !life.Enter() {
		return false, context.Canceled
	}
	defer life.Leave()
	finish, _, err := k.outputs.Press(context.Background())
	life.Go(func() { finish() })
	return k.ShareLatch(context.Background()) == nil, err
}

// ShareLatch writes the latch to a shared database, if there is one. After a failure it goes on trying in the
// background.
func (k *Keeper) ShareLatch(ctx context.Context) error { return k.machines.shareLatch(ctx) }

// StopMatching stops what any process of this user runs or has left running, on the devices that a selector names. An
// empty selector names them all. It leaves out the devices in except, which the caller is stopping itself.
func (k *Keeper) StopMatching(ctx context.Context, tick output.Tick, selector string, except []string) []output.Report {
	wanted := target.Parse(selector)
	every := wanted.Value == ""
	order := output.Order{Reason: output.Requested, Tick: tick}
	isWanted := func(r output.Record) bool { return every || wanted.MatchesID(r.Device) || wanted.MatchesName(r.Name) }
	var inOtherDirs []output.Report
	var beside sync.WaitGroup
	beside.Go(func() {
		others := k.openOtherDirs()
		defer others.close()
		inOtherDirs = others.stopEach(func(dir *otherDir) []output.Report {
			return dir.outputs.Stop(ctx, order, output.Scope{Every: every, Match: isWanted})
		})
	})
	except = lists.Map(except, ble.CanonicalID)
	reports := k.outputs.Stop(ctx, order, output.Scope{Every: every, Match: func(r output.Record) bool {
		return isWanted(r) && !slices.Contains(except, ble.CanonicalID(r.Device))
	}})
	beside.Wait()
	return append(reports, inOtherDirs...)
}

// StopCredential begins to stop whatever a revoked credential has running.
func (k *Keeper) StopCredential(credential string) {
	order := output.Order{Reason: output.CredentialRevoked, Tick: output.NextTick()}
	scope := output.Scope{Match: func(r output.Record) bool { return r.Credential == credential }}
	k.config.Life.Go(func() { k.outputs.Stop(context.Background(), order, scope) })
}

// StopAndLetGo stops a device that the owner has removed, and then has its bridge release it.
func (k *Keeper) StopAndLetGo(ctx context.Context, tick output.Tick, id string) {
	finish := k.outputs.For(id).Stop(output.Order{Reason: output.AccessWithdrawn, Tick: tick})
	finish(context.WithoutCancel(ctx)) // status shows a stop that is unconfirmed
	k.config.Radios.Bridges.Revoke(id)
}
