// Package guardian stops outputs whose own process cannot. A system keeps a link up
// after its program dies, and many devices hold their level, so while an output runs a
// second, detached process holds the stop frames and watches the first.
package guardian

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// RadioOpener opens the radio that an entry names.
type RadioOpener func(ctx context.Context, setting string) (ble.Radio, error)

// Rescue sends an entry's stop over a connection of its own, and settles the entry.
func Rescue(ctx context.Context, radio ble.Radio, j journal.Journal, e journal.Entry) error {
	conn, err := Reach(ctx, radio, e.Device)
	if err != nil {
		return err
	}
	l := link.New(conn)
	if err = l.Stop(ctx, e.Stop, 0); err == nil {
		j.Settle(e)
	}
	if j.Locked(e.Device) {
		l.LeaveUp()
	}
	_ = l.Close(context.WithoutCancel(ctx)) // the stop is what matters
	return err
}

// Reach connects with no scan where it can: a device whose link is still up does not advertise.
func Reach(ctx context.Context, radio ble.Radio, id string) (ble.Conn, error) {
	conn, err := radio.Connect(ctx, id)
	if err == nil || ctx.Err() != nil {
		return conn, err
	}
	searching, found := context.WithCancel(ctx)
	defer found()
	if failure := radio.Scan(searching, func(adv ble.Advertisement) {
		if ble.CanonicalID(adv.ID) == ble.CanonicalID(id) {
			found()
		}
	}); failure != nil || ctx.Err() != nil {
		return nil, cmp.Or(failure, err)
	}
	return radio.Connect(ctx, id)
}
