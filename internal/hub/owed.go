package hub

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// This file decides when the safety core looks for stops that others owe: processes that share the data directory,
// and machines that share the database.

// Recover begins to stop whatever a process that died has left running.
func (h *Hub) Recover() {
	h.recover(func(r output.Record) bool { return r.Radio != output.ViaRelay })
}

// recover has Close wait for the first try, so that even the shortest command makes it, unless the record is so old
// that its device would hold up every command.
func (h *Hub) recover(match func(output.Record) bool) {
	for _, status := range h.outputs.Status() {
		if status.Phase != output.Owed || !status.HasFrames() || !match(status.Record) {
			continue
		}
		ctx := context.Background()
		if time.Since(status.Deadline) > output.RetryFor {
			ctx = h.life
		}
		h.busy.Go(func() { h.outputs.For(status.Device).Resend(ctx) })
	}
}

// KeepRecovering is for a process that lives on. It takes over the stops that others come to owe, and a Stop that a
// command line could not take to the database.
func (h *Hub) KeepRecovering() {
	h.busy.Go(func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		// Programs check the database for themselves. A raw write has nothing else to end it.
		endRawWrites := sync.OnceFunc(func() {
			order := output.Order{Reason: output.LimitsUnreadable, Tick: output.NextTick()}
			h.outputs.Stop(h.life, order, output.Scope{Match: func(r output.Record) bool { return r.IsUntimed() }})
		})
		for {
			select {
			case <-h.life.Done():
				return
			case <-ticker.C:
			}
			h.outputs.Refresh(h.life)
			_, _ = h.outputs.Latch().Local() // a latch that has been seen is not lifted by deleting its files
			if h.store.IsReplaced() {
				endRawWrites()
			}
			h.keepSharing()
		}
	})
}

// AdoptOwedStops takes over what other machines have recorded and settled, if they share the database.
func (h *Hub) AdoptOwedStops(ctx context.Context) error {
	if !h.enter() {
		return context.Canceled
	}
	defer h.busy.Done()
	if !h.store.Shared() {
		return nil
	}
	err := h.outputs.Journal().Adopt(ctx)
	h.outputs.Refresh(ctx)
	h.keepSharing()
	h.watchLatchForRawWrites()
	return err
}

// watchLatchForRawWrites runs for as long as a device of this server may be on from a raw write. A Stop may reach it
// through the shared database alone, and only programs look there for themselves.
func (h *Hub) watchLatchForRawWrites() {
	if !h.store.Shared() || h.watchingLatch.Swap(true) {
		return
	}
	isOurs := func(r output.Record) bool { return r.IsStoppableWrite() && h.radioOfRecord(r) != nil }
	anyIsOurs := func() bool {
		return slices.ContainsFunc(h.outputs.Status(), func(s output.Status) bool { return isOurs(s.Record) })
	}
	if !h.enter() {
		return
	}
	go func() {
		defer h.busy.Done()
		for ticket := h.outputs.Ticket(output.NextTick()); anyIsOurs(); {
			// Like a program, it also ends if the latch cannot be read.
			if err := h.outputs.CheckLatch(h.life, ticket); err != nil && h.life.Err() == nil {
				order := output.Order{Reason: output.OwnerStop, Tick: output.NextTick()}
				if errors.Is(err, store.ErrUnavailable) {
					order.Reason = output.LimitsUnreadable
				}
				h.outputs.Stop(h.life, order, output.Scope{Match: isOurs})
				ticket = h.outputs.Ticket(output.NextTick())
			}
			select {
			case <-time.After(accessCheckEvery):
			case <-h.life.Done():
				return
			}
		}
		h.watchingLatch.Store(false)
		if anyIsOurs() {
			h.watchLatchForRawWrites() // one came just now
		}
	}()
}

const otherMachinesUnknown = "The database cannot say what another instance may have left running."

// adoptWithoutBridges is for a server's report. A bridge's arrival adopts what is owed, and until then nothing has.
func (h *Hub) adoptWithoutBridges(ctx context.Context) (notes []string) {
	if !h.store.Shared() || !h.settings.Serving || h.bridges.Attached() > 0 {
		return nil
	}
	if err := h.AdoptOwedStops(ctx); err != nil {
		return []string{otherMachinesUnknown}
	}
	return nil
}

// onOtherMachines is for a command line that shares a database.
func (h *Hub) onOtherMachines(ctx context.Context, here []RunningDevice) (statuses []output.Status, notes []string) {
	records, err := h.outputs.Journal().SharedRecords(ctx)
	if err != nil {
		notes = []string{otherMachinesUnknown}
	}
	for _, record := range records {
		if !slices.ContainsFunc(here, func(d RunningDevice) bool { return d.Device == record.Device }) {
			statuses = append(statuses, statusOnOtherMachine(record))
		}
	}
	return statuses, notes
}

// statusOnOtherMachine cannot see that machine's locks, so it goes by the deadline.
func statusOnOtherMachine(record output.Record) output.Status {
	status := output.Status{Record: record, Phase: output.Owed}
	if record.IsUntimed() {
		status.Phase = output.Untimed
	} else if time.Now().Before(record.Deadline) {
		status.Phase = output.Elsewhere
	}
	return status
}

// keepSharing goes on in the background until a shared database has the latch and the journal, or the hub closes.
func (h *Hub) keepSharing() {
	const pause = 500 * time.Millisecond
	if !h.store.Shared() || h.toShare.Add(1) > 1 {
		return
	}
	h.sharer.Go(func() {
		var warning sync.Once
		for {
			asked := h.toShare.Load()
			err := errors.Join(h.outputs.Latch().Share(context.Background()), h.outputs.Journal().Share(context.Background()))
			if err == nil && h.toShare.CompareAndSwap(asked, 0) {
				return
			} else if err == nil {
				continue
			}
			warning.Do(func() {
				slog.Warn("the database has yet to learn of a Stop, or of a stop that is owed; trying again", "error", err)
			})
			select {
			case <-time.After(pause):
			case <-h.life.Done():
				return
			}
		}
	})
}
