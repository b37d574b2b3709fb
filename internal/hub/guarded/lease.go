package guarded

import (
	"context"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/lease"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
)

// Lease is a link that outlasts its call. To read or write on it, make a call that is tied to its Connection.
type Lease struct {
	*lease.Lease
	Connection *Connection
}

// Lease connects, and keeps the link until the lease is closed, or agents may no longer read the device.
func (d *Device) Lease(ctx context.Context) (*Lease, error) {
	connection, err := d.Connection(ctx)
	if err != nil {
		return nil, err
	}
	parts, id := d.parts, d.ID()
	held, release := parts.Sessions.Hold(d.found.Device, session.User{Owner: d.asker.Owner, Timeout: d.asker.Timeout})
	return &Lease{Connection: connection, Lease: lease.New(lease.Terms{
		Link:    connection.link,
		MayRead: func(ctx context.Context) bool { return parts.Grants.MayRead(ctx, id) },
		Release: sync.OnceFunc(func() {
			release()
			held.CloseIfUnused(connection.link, parts.Streams.HasAnyOn)
		}),
	})}, nil
}

// SubscribeFor passes a characteristic's values to a listener for as long as a lease on this device lasts.
func (d *Device) SubscribeFor(ctx context.Context, l *Lease, char *ble.Characteristic, listener ble.Listener) error {
	subscription, err := d.subscribe(ctx, char, listener)
	if err == nil {
		l.Keep(char, subscription)
	}
	return err
}
