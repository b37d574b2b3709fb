package native

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const retryPause = 250 * time.Millisecond

// Radio is a System's.
type Radio struct {
	system System
	traits Traits

	// listening guards stopListening, and is never taken by a callback.
	listening     sync.Mutex
	stopListening func()

	mu             sync.Mutex
	scans          map[*scan]bool
	listenerFailed bool
	// heard lets a connected device keep its name, and conns has each one until the system has let it go.
	heard map[string]ble.Advertisement
	conns map[string]*conn
}

// New returns a ble.Pairer too, if the system is a Bonder.
func New(system System) ble.Radio {
	r := &Radio{system: system, traits: system.Traits(), scans: map[*scan]bool{}, heard: map[string]ble.Advertisement{}, conns: map[string]*conn{}}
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

// Connect implements ble.Radio. A weak signal often fails the first attempts.
func (r *Radio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	if _, err := r.Adapter(ctx); err != nil {
		return nil, err
	}
	for {
		c, err := r.claim(ctx, ble.CanonicalID(id))
		if err != nil {
			return nil, err
		}
		if _, err = c.ask(ctx, Request{Operation: Connect}, nil); err == nil {
			_, err = c.Discover(ctx)
		}
		if err == nil {
			c.established.Store(true)
			return c, nil
		}
		c.Lost("it could not be set up")
		if <-c.released; !errors.Is(err, ErrUnreachable) && !errors.Is(err, ble.ErrLinkEnded) {
			return nil, err
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// claim gives a device one conn at a time, since the system would have two share their objects.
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
		if r.mu.Unlock(); earlier.Err() == nil {
			return nil, ble.Errorf(ble.DeviceUnavailable, "this process is already connected to %s", id).Retry().WithHint("Try again when that connection has closed.")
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
}
