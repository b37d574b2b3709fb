package guarded

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Listener reads a stream of the device's notifications for one call. The call must Leave or Abandon it.
type Listener struct {
	*stream.Reader
	device *Device
}

// Collect passes values to a collector. It fails if the caller may no longer read when it ends, and what was collected
// must then be dropped.
func (l *Listener) Collect(ctx context.Context, collector stream.Collector) (stream.Collected, error) {
	collected, err := l.Reader.Collect(ctx, collector)
	if err != nil {
		return collected, err
	}
	return collected, l.device.CheckAccess(ctx)
}

// Listen subscribes to characteristics of a table that Discover returned. It returns one error for each, which is nil
// if subscribing succeeded.
func (d *Device) Listen(ctx context.Context, table *ble.Table, chars []*ble.Characteristic) (*Listener, []*ble.Error) {
	return d.listen(ctx, table, chars, false)
}

// ListenForReply subscribes to the characteristic on which the reply to a write will come. It first waits until no
// other call is doing so, and others wait until finish is called.
func (d *Device) ListenForReply(
	ctx context.Context, table *ble.Table, char *ble.Characteristic,
) (_ *Listener, finish func(), err error) {
	d.hold()
	finish, err = d.session.TakeTurn(ctx, char, func() { d.asker.Announce("Waiting for another exchange") })
	if err != nil {
		return nil, nil, err
	}
	listener, failures := d.listen(ctx, table, []*ble.Characteristic{char}, true)
	if failures[0] != nil {
		listener.Abandon(ctx)
		finish()
		return nil, nil, failures[0]
	}
	return listener, finish, nil
}

func (d *Device) listen(
	ctx context.Context, table *ble.Table, chars []*ble.Characteristic, isExchange bool,
) (*Listener, []*ble.Error) {
	d.hold()
	origin := stream.Origin{
		Credential: d.asker.Credential,
		Owner:      d.asker.Owner,
		IsExchange: isExchange,
		Session:    d.session,
		Table:      table,
		Recording:  d.found.Recording,
	}
	if tied := d.asker.Connection; tied != nil {
		origin.LinkListened = &tied.listened
	}
	// If this fails, so does each subscription, which is how the caller is told.
	if err := d.Connect(ctx); err == nil {
		origin.Player = d.link.Player()
	}
	reader, failures := d.parts.Streams.Open(ctx, origin, stream.Device{
		DecoderFor: func(char *ble.Characteristic) results.Decoder { return d.DecoderFor(ctx, char) },
		Subscribe: func(char *ble.Characteristic, listener ble.Listener) (*link.Subscription, error) {
			return d.subscribeAsStep(ctx, char, listener)
		},
		LinkErr: d.LinkErr,
	}, chars)
	return &Listener{reader, d}, failures
}

// subscribeAsStep subscribes within the time that one step is allowed.
func (d *Device) subscribeAsStep(
	ctx context.Context, char *ble.Characteristic, to ble.Listener,
) (*link.Subscription, error) {
	return step(ctx, d, "subscribe", func(ctx context.Context) (*link.Subscription, error) {
		return d.subscribe(ctx, char, to)
	})
}

func (d *Device) subscribe(ctx context.Context, char *ble.Characteristic, to ble.Listener) (*link.Subscription, error) {
	if err := d.Connect(ctx); err != nil {
		return nil, err
	}
	if err := d.checkNotRunningElsewhere(); err != nil {
		return nil, err
	}
	return d.link.Listen(ctx, char, to)
}

// Resume goes on reading a stream from a cursor. It needs no connection. selector must name that stream's device.
func Resume(ctx context.Context, parts *Parts, asker Asker, selector, cursor string) (d *Device, _ *Listener, _ error) {
	if err := parts.Sessions.FollowRenames(ctx); err != nil {
		return nil, nil, err
	}
	reader, err := parts.Streams.Resume(asker.Credential, cursor, func(origin stream.Origin) error {
		device, wanted := origin.Session.Device(), target.Parse(selector)
		if !wanted.Matches(device) && wanted.Value != target.RecordedDevice {
			return ble.Errorf(ble.ConfigError, "the cursor belongs to %s, not to %s", device.ID, ble.Quote(selector)).
				WithHint("Give the device of the call that returned the cursor.")
		}
		d = New(parts, asker, locate.Found{Device: device, Recording: origin.Recording})
		if err := d.CheckAccess(ctx); err != nil {
			return err
		}
		d.hold()
		d.link = d.session.Link()
		d.found.Device.Connected = false // Reached goes by the link, if there is one
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return d, &Listener{reader, d}, nil
}
