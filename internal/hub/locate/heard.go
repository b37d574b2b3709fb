package locate

import (
	"context"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// Heard holds the devices that earlier scans have reported. Its zero value is empty, and it is safe for concurrent use.
type Heard struct {
	mu   sync.Mutex
	seen target.Sightings
}

// Add keeps an advertisement.
func (h *Heard) Add(adv ble.Advertisement) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seen == nil {
		h.seen = target.Sightings{}
	}
	h.seen.Add(adv)
}

// FindHeard is Find for an id that an earlier scan has reported. It makes no scan of its own.
func (s Search) FindHeard(ctx context.Context, heard *Heard, id string) (Found, error) {
	heard.mu.Lock()
	defer heard.mu.Unlock()
	return s.Choose(ctx, target.ByID(id), id, heard.seen)
}
