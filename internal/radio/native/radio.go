package native

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const retryPause = 250 * time.Millisecond

// Radio is a ble.Radio on top of a System.
type Radio struct {
	system System
	traits Traits

	// listening guards stopListening. A callback never takes it.
	listening     sync.Mutex
	stopListening func()

	mu             sync.Mutex
	scans          map[*scan]bool
	listenerFailed bool
	// heard has what scans have found, so that a device keeps its name once it connects and stops advertising.
	heard map[string]ble.Advertisement
	// linked has the devices that the system was connected to at the latest scan.
	linked map[string]bool
	// conns has each connection until the system has released it.
	conns map[string]*conn
}

// New returns a radio that uses system. If system is a Bonder, the radio is also a ble.Pairer.
func New(system System) ble.Radio {
	r := &Radio{
		system: system,
		traits: system.Traits(),
		scans:  map[*scan]bool{},
		heard:  map[string]ble.Advertisement{},
		conns:  map[string]*conn{},
	}
	if bonder, ok := system.(Bonder); ok {
		return pairingRadio{r, bonder}
	}
	return r
}

// Name implements ble.Radio.
func (r *Radio) Name() string { return r.traits.Name }

// Close implements ble.Radio.
func (r *Radio) Close() error { return nil }

// Adapter implements ble.Inspector.
func (r *Radio) Adapter(ctx context.Context) (ble.Adapter, error) { return r.system.Adapter(ctx) }

// Connect implements ble.Radio. It retries until ctx ends, because a weak signal often fails the first attempts.
func (r *Radio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	if _, err := r.Adapter(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	for {
		c, err := r.claim(ctx, ble.CanonicalID(id))
		if err != nil {
			return nil, err
		}
		_, err = c.ask(ctx, Request{Operation: Connect}, nil)
		answered := time.Now()
		if err == nil {
			_, err = c.Discover(ctx)
		}
		if err == nil {
			c.timing = r.timingOf(c.id, began, answered)
			c.established.Store(true)
			return c, nil
		}
		c.Lost("it could not be set up")
		<-c.released
		if !errors.Is(err, ErrUnreachable) && !errors.Is(err, ble.ErrLinkEnded) {
			return nil, err
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// timingOf is the timing of a connection that has just been established. answered is when the system answered
// its Connect request.
func (r *Radio) timingOf(id string, began, answered time.Time) ble.Timing {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.linked[id]:
		return ble.Timing{}
	case r.traits.LinksWhileListing:
		return ble.Timing{Connect: new(time.Since(began))}
	}
	return ble.TimingSince(began, answered)
}

// claim makes a new conn for a device, once any earlier one has been released. A device has one conn at a time, because
// the system would give two of them the same objects.
func (r *Radio) claim(ctx context.Context, id string) (*conn, error) {
	for {
		r.mu.Lock()
		earlier := r.conns[id]
		if earlier == nil {
			c := newConn(r, id, r.heard[id])
			r.conns[id] = c
			r.mu.Unlock()
			return c, nil
		}
		r.mu.Unlock()
		if earlier.Err() == nil {
			return nil, ble.Errorf(ble.DeviceUnavailable, "this process is already connected to %s", id).
				Retry().
				WithHint("Try again when that connection has closed.")
		}
		select {
		case <-earlier.released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *Radio) forget(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.conns, id)
	delete(r.linked, id)
}
