package link

import (
	"cmp"
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Reach connects to a device, and scans for it only if the first attempt fails. Connecting comes first because a device
// that is still connected does not advertise.
func Reach(ctx context.Context, radio ble.Radio, id string) (ble.Conn, error) {
	conn, err := radio.Connect(ctx, id)
	if err == nil || ctx.Err() != nil {
		return conn, err
	}
	scanning, stopScan := context.WithCancel(ctx)
	defer stopScan()
	failure := radio.Scan(scanning, func(adv ble.Advertisement) {
		if ble.CanonicalID(adv.ID) == ble.CanonicalID(id) {
			stopScan()
		}
	})
	if failure != nil || ctx.Err() != nil {
		return nil, cmp.Or(failure, err)
	}
	return radio.Connect(ctx, id)
}

// Open reaches a device and returns a Link to it, for a caller that has one job to do. release closes the link.
func Open(ctx context.Context, radio ble.Radio, id string) (l *Link, release func(), err error) {
	conn, err := Reach(ctx, radio, id)
	if err != nil {
		return nil, nil, err
	}
	l = New(conn)
	// A failure to close is ignored, because it does not change the outcome of the job.
	return l, func() { _ = l.Close(context.WithoutCancel(ctx)) }, nil
}

// TimingOf says how long it took to make conn, which was asked for at began and has just been returned. It may be a Tap.
func TimingOf(conn ble.Conn, began time.Time) ble.Timing {
	if tap, isTap := conn.(Tap); isTap {
		conn = tap.Tapped()
	}
	if timed, ok := conn.(ble.Timed); ok {
		return timed.Timing()
	}
	return ble.Timing{Connect: new(time.Since(began))}
}
