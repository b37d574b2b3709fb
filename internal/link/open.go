package link

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Reach connects with no scan where it can: a device whose link is still up does not advertise.
func Reach(ctx context.Context, radio ble.Radio, id string) (ble.Conn, error) {
	conn, err := radio.Connect(ctx, id)
	if err == nil || ctx.Err() != nil {
		return conn, err
	}
	searching, found := context.WithCancel(ctx)
	defer found()
	failure := radio.Scan(searching, func(adv ble.Advertisement) {
		if ble.CanonicalID(adv.ID) == ble.CanonicalID(id) {
			found()
		}
	})
	if failure != nil || ctx.Err() != nil {
		return nil, cmp.Or(failure, err)
	}
	return radio.Connect(ctx, id)
}

// Open is Reach for a link that has one job to do. release closes it.
func Open(ctx context.Context, radio ble.Radio, id string) (l *Link, release func(), err error) {
	conn, err := Reach(ctx, radio, id)
	if err != nil {
		return nil, nil, err
	}
	l = New(conn)
	return l, func() { _ = l.Close(context.WithoutCancel(ctx)) }, nil // the job is what matters
}
