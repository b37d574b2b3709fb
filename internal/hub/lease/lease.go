// Package lease keeps a link open after the call that made it has ended. A remote radio holds a lease for each
// connection of its client.
package lease

import (
	"context"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Terms are what a lease needs from the hub.
type Terms struct {
	Link *link.Link
	// MayRead reports whether agents may still read the device. The lease ends once they may not.
	MayRead func(context.Context) bool
	// Release is called when the lease is closed.
	Release func()
}

// Lease has only the methods of ble.Conn that neither return a device's value nor change anything.
type Lease struct {
	terms         Terms
	life          context.Context
	end           context.CancelCauseFunc
	watcher       sync.WaitGroup
	subscriptions map[ble.Ref]*link.Subscription
}

// New begins a lease, which the caller must Close.
func New(terms Terms) *Lease {
	l := &Lease{terms: terms, subscriptions: map[ble.Ref]*link.Subscription{}}
	l.life, l.end = context.WithCancelCause(context.Background())
	l.watcher.Go(l.watch)
	return l
}

func (l *Lease) watch() {
	ticker := time.NewTicker(session.AccessCheckEvery)
	defer ticker.Stop()
	for {
		select {
		case <-l.life.Done():
			return
		case <-l.terms.Link.Done():
			l.end(l.terms.Link.Err())
		case <-ticker.C:
			if !l.terms.MayRead(l.life) {
				l.end(ble.Closed("the owner has withdrawn access"))
			}
		}
	}
}

// Done is closed when the lease has ended.
func (l *Lease) Done() <-chan struct{} { return l.life.Done() }

// Err is why the lease has ended, or nil.
func (l *Lease) Err() error { return context.Cause(l.life) }

// MTU returns the link's MTU, or 0 if that is not known.
func (l *Lease) MTU(ctx context.Context) int {
	mtu, _ := l.terms.Link.MTU(ctx)
	return mtu
}

// Discover returns the device's table.
func (l *Lease) Discover(ctx context.Context) (*ble.Table, error) {
	table, err := l.terms.Link.Discover(ctx)
	if err == nil && table.Assume != nil {
		return nil, ble.Errorf(ble.ConfigError, "this device's bridge cannot list characteristics").
			WithHint("Use the devices toolset for it.")
	}
	return table, err
}

// Keep takes over a subscription, which then lasts as long as the lease.
func (l *Lease) Keep(char *ble.Characteristic, subscription *link.Subscription) {
	l.subscriptions[char.Ref] = subscription
}

// Unsubscribe ends a subscription that was given to Keep.
func (l *Lease) Unsubscribe(ctx context.Context, char *ble.Characteristic) error {
	subscription := l.subscriptions[char.Ref]
	if subscription == nil {
		return nil
	}
	delete(l.subscriptions, char.Ref)
	return subscription.Close(ctx)
}

// Close ends the lease. It frees the device, as a local command does, unless something else is using it.
func (l *Lease) Close(ctx context.Context) error {
	l.end(ble.Disconnected("it was closed"))
	l.watcher.Wait()
	for _, subscription := range l.subscriptions {
		_ = subscription.Close(ctx) // at worst its values go unheard
	}
	l.terms.Release()
	return nil
}
