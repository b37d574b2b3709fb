package output

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
)

// Hold gives the device to one request, for a firmware update, until release is called. Meanwhile every process that
// shares the journal refuses all other requests for it, except stops. held is ctx, except that it also ends when a
// stop overtakes the request, with the refusal as its cause. So a request that is only waiting ends too.
func (v *Supervisor) Hold(ctx context.Context, ticket *Ticket) (held context.Context, release func(), err error) {
	var unlock func()
	// Within the slot, no program of this process can start between taking the hold and looking for one.
	err = v.withSlot(ctx, func() (err error) {
		unlock, err = v.set.journal.Hold(v.device)
		if errors.Is(err, journal.ErrLocked) {
			return beingUpdated()
		}
		if phase := v.Status().Phase; err == nil && (phase == Running || phase == Elsewhere) {
			unlock()
			return link.Reserved()
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	v.holder.Store(ticket)

	held, end := context.WithCancelCause(ctx)
	watching := make(chan struct{})
	go func() {
		defer close(watching)
		end(v.awaitOvertaken(held, ticket))
	}()
	return held, func() {
		end(nil)
		<-watching
		v.holder.Store(nil)
		unlock()
	}, nil
}

// awaitOvertaken returns the refusal once a stop has overtaken the ticket, or nil when ctx ends.
func (v *Supervisor) awaitOvertaken(ctx context.Context, ticket *Ticket) error {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		why := cmp.Or(v.set.latchObjection(ctx, ticket), v.set.objection(ticket, v.device))
		v.mu.Lock()
		isOvertaken := ticket.Tick < v.state.Oldest
		v.mu.Unlock()
		switch {
		case why.Reason != 0:
			return why.refusal()
		case isOvertaken:
			return explain(Overtaken)
		}
	}
}

// CheckNotHeld refuses a request while another has the device's hold. ticket is nil for a request that has none.
func (v *Supervisor) CheckNotHeld(ticket *Ticket) error {
	if isHolder := ticket != nil && v.holder.Load() == ticket; isHolder || !v.set.journal.IsHeld(v.device) {
		return nil
	}
	return beingUpdated()
}

func beingUpdated() error {
	return ble.Errorf(ble.GuardDenied, "the device's firmware is being updated, which needs the device to itself").
		Retry().With("lock", "updating").WithHint("Wait until that has ended, or stop the device.")
}
