package hub

import (
	"context"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// latestLapsesAfter is how long a subscription that only feeds reads outlives the last of them.
const latestLapsesAfter = 2 * time.Minute

// latest is the last value of a characteristic that only notifies. It is in memory only, and goes with its link.
type latest struct {
	// settled is closed when there is a value or a failure.
	settled chan struct{}
	settle  func()

	mu    sync.Mutex
	value []byte
	at    time.Time
	lost  error

	// Guarded by the hub's mutex. subscription is nil until it has begun.
	subscription *link.Subscription
	lastRead     time.Time
}

func (l *latest) Notify(at time.Time, value []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.value, l.at = value, at
	l.settle()
}

func (*latest) WantsLatestOnly() bool { return true }

func (l *latest) Lost(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.value, l.lost = nil, err
	l.settle()
}

func (l *latest) get() ([]byte, time.Time, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value, l.at, l.lost
}

func (c *call) hasLatest(char *ble.Characteristic) bool {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	return c.session.latest[char.Ref] != nil
}

// lastValue subscribes if nobody has, and waits for the first value.
func (c *call) lastValue(ctx context.Context, char *ble.Characteristic) (value []byte, at time.Time, err error) {
	if err := c.checkNotRunningElsewhere(); err != nil {
		return nil, at, err
	}
	h := c.hub
	h.mu.Lock()
	cache := c.session.latest
	l, begun := cache[char.Ref]
	if !begun {
		l = &latest{settled: make(chan struct{})}
		l.settle, cache[char.Ref] = sync.OnceFunc(func() { close(l.settled) }), l
	}
	l.lastRead = time.Now()
	h.mu.Unlock()

	value, err = step(ctx, c, "waiting for a notification", func(ctx context.Context) (value []byte, err error) {
		if !begun {
			subscription, err := c.link.Listen(ctx, char, l)
			h.mu.Lock()
			if l.subscription = subscription; err != nil {
				delete(cache, char.Ref)
				l.Lost(err)
			}
			h.mu.Unlock()
		}
		select {
		case <-l.settled:
			value, at, err = l.get()
			return value, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	if err == nil {
		err = c.authorize(ctx, Read) // it may have been withdrawn meanwhile
	}
	return value, at, err
}

// lapseLatest ends the subscriptions that nobody has read for a while.
func (h *Hub) lapseLatest(s *session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for ref, l := range s.latest {
		if l.subscription != nil && time.Since(l.lastRead) >= latestLapsesAfter {
			delete(s.latest, ref)
			h.busy.Go(func() { _ = l.subscription.Close(h.life) }) // at worst its values go unheard
		}
	}
}
