package hub

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/journal"
)

// Where machines share a database, the latch is kept there. The journal's own then
// holds a Stop only until the database has it, so that a Stop needs no database.

// latched is also true if it cannot be told, and then has the error.
func (h *Hub) latched() (bool, error) {
	here := h.journal.Latched()
	if !h.store.Shared() {
		return here, nil
	} else if here {
		h.keepSharingLatch()
		return true, nil
	}
	on, err := h.store.Latched(context.Background(), h.tenant)
	return on || err != nil, err
}

func (h *Hub) ownerStopped() bool {
	on, _ := h.latched()
	return on
}

// shareLatch moves the journal's latch, if there is one, to the database.
func (h *Hub) shareLatch() error {
	h.latchMu.Lock()
	defer h.latchMu.Unlock()
	stops := h.journal.Count(journal.Stops)
	if !h.store.Shared() || !h.journal.Latched() {
		return nil
	}
	if err := h.store.SetLatched(context.Background(), h.tenant, true); err != nil || h.journal.Count(journal.Stops) != stops {
		return err
	}
	return h.journal.Arm()
}

// keepSharingLatch goes on until the database is back. After a restart, the next look at the latch resumes it.
func (h *Hub) keepSharingLatch() {
	const pause = 500 * time.Millisecond
	if h.sharingLatch.Swap(true) || !h.enter() {
		return
	}
	go func() {
		defer h.busy.Done()
		defer h.sharingLatch.Store(false)
		for h.shareLatch() != nil {
			select {
			case <-time.After(pause):
			case <-h.life.Done():
				return
			}
		}
	}()
}
