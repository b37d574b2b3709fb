package stops

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// This file decides when the safety core looks for the stops that other processes owe.

// Recover begins to stop whatever a process that died has left running on a local radio.
func (k *Keeper) Recover() {
	k.resendOwed(func(r output.Record) bool { return r.Radio != output.ViaRelay })
}

// RecoverThroughBridges begins to send the stops that are owed to devices which a bridge now reaches.
func (k *Keeper) RecoverThroughBridges() {
	life := k.config.Life
	if !life.Enter() {
		return
	}
	defer life.Leave()
	if err := k.AdoptOwedStops(life.Context()); err != nil {
		slog.Error("stops that another instance owed may not be sent", "error", err)
	}
	k.resendOwed(func(r output.Record) bool {
		return r.Radio == output.ViaRelay && k.config.Radios.Bridges.Reaches(r.Device)
	})
	for key := range k.leaving.Range {
		if id := key.(string); k.config.Radios.Bridges.Reaches(id) {
			k.leaving.Delete(id)
			life.Go(func() { k.StopAndLetGo(life.Context(), output.NextTick(), id) })
		}
	}
}

// KeepUntilStopped is for a removed device whose bridge has come back. It reports whether the device is owed a stop. If
// so, RecoverThroughBridges sends that, and only then has the bridge release it.
func (k *Keeper) KeepUntilStopped(id string) bool {
	isOwed := k.ActivityOf(id).StopUnconfirmed
	if isOwed {
		k.leaving.Store(id, nil)
	}
	return isOwed
}

// NoteBridgesChanged is called when a bridge has attached or gone.
func (k *Keeper) NoteBridgesChanged() { k.machines.bridgesChanged() }

// resendOwed begins to send the owed stops that match. The hub's Close waits for the first attempt, so that even the
// shortest command makes one. Close does not wait for a record so old that its device is probably out of range, since
// that would hold up every command.
func (k *Keeper) resendOwed(match func(output.Record) bool) {
	for _, status := range k.outputs.Status() {
		if status.Phase != output.Owed || !status.HasFrames() || !match(status.Record) {
			continue
		}
		ctx := context.Background()
		if time.Since(status.Deadline) > output.RetryFor {
			ctx = k.config.Life.Context()
		}
		k.config.Life.Go(func() { k.outputs.For(status.Device).Resend(ctx) })
	}
}

// KeepRecovering is for a long-running process. Each second it takes over the stops that other processes have come to
// owe. It also writes to a shared database any Stop that a command line could not write there.
func (k *Keeper) KeepRecovering() {
	life := k.config.Life
	// If the database is replaced, its grants are gone. A running program notices that by itself, but whatever a raw
	// write started must be stopped from here.
	endRawWrites := sync.OnceFunc(func() {
		order := output.Order{Reason: output.LimitsUnreadable, Tick: output.NextTick()}
		k.outputs.Stop(life.Context(), order, output.Scope{Match: func(r output.Record) bool { return r.IsUntimed() }})
	})
	life.Go(func() {
		for life.Pause(time.Second) {
			k.outputs.Refresh(life.Context())
			_, _ = k.outputs.Latch().Local() // once a latch has been seen, deleting its files does not lift it
			if k.config.Store.IsReplaced() {
				endRawWrites()
			}
			k.machines.keepSharing()
		}
	})
}

// AdoptOwedStops brings the journal up to date with what other machines have recorded and cleared, if they share the
// database.
func (k *Keeper) AdoptOwedStops(ctx context.Context) error {
	if !k.config.Life.Enter() {
		return context.Canceled
	}
	defer k.config.Life.Leave()
	return k.machines.adopt(ctx)
}

// CarryStop is for a device that has come back under a new id. If a stop is owed under the old one, or a raw write has
// had none, it sends that stop to the new id. The old record goes once the stop is delivered, or is owed under the new
// id. A record with no stop frames stays, for the owner to answer.
func (k *Keeper) CarryStop(ctx context.Context, tick output.Tick, from, to string, viaBridge bool) error {
	if err := k.AdoptOwedStops(ctx); err != nil {
		return err
	}
	earlier := k.outputs.For(from)
	status := earlier.Status()
	if status.Phase != output.Owed && status.Phase != output.Untimed || len(status.Stop) == 0 {
		return nil
	}
	record := status.Record
	record.Device, record.Radio = to, k.config.RadioSetting
	if viaBridge {
		record.Radio = output.ViaRelay
	}
	ctx = context.WithoutCancel(ctx)
	finish := k.outputs.For(to).Stop(output.Order{Reason: output.LeftRunning, Tick: tick, Record: &record})
	report := finish(ctx)
	if report != nil && report.Problem != nil && k.outputs.For(to).Status().Phase != output.Owed {
		return report.Problem
	}
	return earlier.ConfirmOff(ctx)
}
