package session

import (
	"context"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// latestLapsesAfter is how long LastValue stays subscribed to a characteristic after it was last called for it.
const latestLapsesAfter = 2 * time.Minute

// Notified is a value that a device notified, and when it did.
type Notified struct {
	Value []byte
	At    time.Time
}

// latest is a ble.Listener that keeps only the last value. It is in memory only, and ends with its link.
type latest struct {
	// ready is closed, by markReady, when there is a value or a failure.
	ready     chan struct{}
	markReady func()

	mu   sync.Mutex
	last Notified
	lost error

	// The pool's mutex guards these. subscription is nil until it has begun.
	subscription *link.Subscription
	lastRead     time.Time
}

func (l *latest) Notify(at time.Time, value []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = Notified{value, at}
	l.markReady()
}

func (*latest) WantsLatestOnly() bool { return true }

func (l *latest) Lost(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last.Value = nil
	l.lost = err
	l.markReady()
}

// HasLastValue reports whether LastValue has already subscribed to char.
func (s *Session) HasLastValue(char *ble.Characteristic) bool {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.latest[char.Ref] != nil
}

// LastValue returns the last value that char has notified. The first call subscribes on the given link, and waits for a
// value.
func (s *Session) LastValue(ctx context.Context, on *link.Link, char *ble.Characteristic) (Notified, error) {
	l := s.follow(ctx, on, char)
	select {
	case <-l.ready:
		return l.value()
	case <-ctx.Done():
		return Notified{}, ctx.Err()
	}
}

// LastValueSoFar is LastValue without the wait. Its At is zero if nothing has been notified yet.
func (s *Session) LastValueSoFar(ctx context.Context, on *link.Link, char *ble.Characteristic) (Notified, error) {
	return s.follow(ctx, on, char).value()
}

func (l *latest) value() (Notified, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last, l.lost
}

// follow returns the listener that keeps a characteristic's last value, and subscribes if there is none.
func (s *Session) follow(ctx context.Context, on *link.Link, char *ble.Characteristic) *latest {
	s.pool.mu.Lock()
	cache := s.latest
	l, subscribed := cache[char.Ref]
	if !subscribed {
		l = &latest{ready: make(chan struct{})}
		l.markReady = sync.OnceFunc(func() { close(l.ready) })
		cache[char.Ref] = l
	}
	l.lastRead = time.Now()
	s.pool.mu.Unlock()

	if !subscribed {
		subscription, err := on.Listen(ctx, char, l)
		s.pool.mu.Lock()
		l.subscription = subscription
		if err != nil {
			delete(cache, char.Ref)
			l.Lost(err)
		}
		s.pool.mu.Unlock()
	}
	return l
}

// lapseLatest ends the subscriptions whose last value nobody has asked for in a while.
func (s *Session) lapseLatest() {
	life := s.pool.config.Life
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	for ref, l := range s.latest {
		if l.subscription != nil && time.Since(l.lastRead) >= latestLapsesAfter {
			delete(s.latest, ref)
			life.Go(func() { _ = l.subscription.Close(life.Context()) }) // at worst its values go unheard
		}
	}
}
