package hub

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/files"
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
		h.keepSharing()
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
	if err := h.store.Latch(context.Background(), h.tenant); err != nil || h.journal.Count(journal.Stops) != stops {
		return err
	}
	return h.journal.Arm()
}

// keepSharing goes on until the database has the latch and the journal, or the hub closes.
func (h *Hub) keepSharing() {
	const pause = 500 * time.Millisecond
	if h.sharing.Add(1) > 1 {
		return
	}
	h.sharers.Go(func() {
		for warned := false; ; {
			asked := h.sharing.Load()
			if err := errors.Join(h.shareLatch(), h.shareJournal()); err == nil && h.sharing.CompareAndSwap(asked, 0) {
				return
			} else if err == nil {
				continue
			} else if !warned {
				slog.Warn("the database has yet to learn of a Stop, or of a stop that is owed; trying again", "error", err)
				warned = true
			}
			select {
			case <-time.After(pause):
			case <-h.life.Done():
				return
			}
		}
	})
}

// tenantFile names the tenant of a journal, whose folder may be a hash.
const tenantFile = "tenant"

// latchHere is the part of a Stop that comes first.
func (h *Hub) latchHere() error {
	h.mu.Lock()
	h.allStoppedAt, h.ownerStoppedAt = max(h.allStoppedAt, Tick()), Tick()
	h.mu.Unlock()
	err := cmp.Or(h.journal.Latch(), h.journal.Note(journal.Stops))
	if !h.store.Shared() {
		return err
	} else if err != nil {
		return h.store.Latch(context.Background(), h.tenant) // which will do instead
	}
	if path := filepath.Join(h.journal.Dir, tenantFile); !exists(path) {
		_ = files.Anywhere().Write(path, []byte(h.tenant)) // without it, a restart shares the latch only when the tenant next calls
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// LatchForHome is the owner's Stop on an instance that does not have the tenant's devices. It reports whether the database has it.
func (h *Hub) LatchForHome() (shared bool, err error) {
	err = h.latchHere()
	return h.tryToShareLatch(), err
}

func (h *Hub) tryToShareLatch() (shared bool) {
	if shared = h.shareLatch() == nil; !shared && h.enter() {
		defer h.busy.Done()
		h.keepSharing()
	}
	return shared
}

// ShareLatches is for a start, after a Stop that the database never got.
func (t *Tenants) ShareLatches() {
	outputs := filepath.Dir(t.home.journal.Dir)
	folders, _ := os.ReadDir(outputs) // there may be none yet
	for _, folder := range folders {
		j := journal.Journal{Dir: filepath.Join(outputs, folder.Name())}
		if tenant, err := os.ReadFile(filepath.Join(j.Dir, tenantFile)); err == nil && j.Latched() {
			h, release := t.Hold(string(tenant))
			h.tryToShareLatch()
			release()
		}
	}
}
