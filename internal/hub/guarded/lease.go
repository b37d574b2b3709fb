package guarded

import (
	"context"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Lease keeps a link open after the call that made it has ended. A remote radio holds one for each connection of its
// client. Lease has only the methods of ble.Conn that neither return a device's value nor change anything. For the
// others, make a call that is tied to its Connection.
type Lease struct {
	// Connection ties a call to the lease's link.
	Connection *Connection

	parts   *Parts
	session *session.Session
	release func()

	life          context.Context
	end           context.CancelCauseFunc
	watcher       sync.WaitGroup
	subscriptions map[ble.Ref]*link.Subscription
}

// Lease connects, and keeps the link until the lease is closed, or agents may no longer read the device.
func (d *Device) Lease(ctx context.Context) (*Lease, error) {
	connection, err := d.Connection(ctx)
	if err != nil {
		return nil, err
	}
	_, release := d.parts.Sessions.Hold(d.found.Device, session.User{Owner: d.asker.Owner, Timeout: d.asker.Timeout})
	l := &Lease{
		Connection:    connection,
		parts:         d.parts,
		session:       d.session,
		release:       sync.OnceFunc(release),
		subscriptions: map[ble.Ref]*link.Subscription{},
	}
	l.life, l.end = context.WithCancelCause(context.Background())
	l.watcher.Go(l.watch)
	return l, nil
}

func (l *Lease) watch() {
	ticker := time.NewTicker(session.AccessCheckEvery)
	defer ticker.Stop()
	for {
		select {
		case <-l.life.Done():
			return
		case <-l.Connection.link.Done():
			l.end(l.Connection.link.Err())
		case <-ticker.C:
			if !l.parts.Grants.MayRead(l.life, l.Connection.found.Device.ID) {
				l.end(ble.Disconnected("the owner has withdrawn access"))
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
	mtu, _ := l.Connection.link.MTU(ctx)
	return mtu
}

// Discover returns the device's table.
func (l *Lease) Discover(ctx context.Context) (*ble.Table, error) {
	table, err := l.Connection.link.Discover(ctx)
	if err == nil && table.Assume != nil {
		return nil, ble.Errorf(ble.ConfigError, "this device's bridge cannot list characteristics").
			WithHint("Use the devices toolset for it.")
	}
	return table, err
}

// SubscribeFor passes a characteristic's values to a listener for as long as a lease on this device lasts.
func (d *Device) SubscribeFor(ctx context.Context, l *Lease, char *ble.Characteristic, listener ble.Listener) error {
	subscription, err := d.subscribe(ctx, char, listener)
	if err == nil {
		l.subscriptions[char.Ref] = subscription
	}
	return err
}

// Unsubscribe ends what SubscribeFor began.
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
	l.release()
	l.session.CloseIfUnused(l.Connection.link, l.parts.Streams.HasAnyOn)
	return nil
}
