package guarded

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Connect checks that the caller may read the device, and gives the call a link, which it shares with other calls. Once
// the call has a link, Connect does not replace it, even if it is lost. ReconnectIfLost does.
func (d *Device) Connect(ctx context.Context) error {
	if err := d.checkAccessOnce(ctx); err != nil {
		return err
	}
	if d.link != nil {
		return nil
	}
	return d.connect(ctx)
}

// hold keeps the device's link from being closed as idle until the call ends.
func (d *Device) hold() {
	if d.session == nil {
		user := session.User{
			Owner:      d.asker.Owner,
			Timeout:    d.asker.Timeout,
			FoundAs:    d.found.As,
			Background: d.isDetached,
		}
		d.session, d.release = d.parts.Sessions.Hold(d.found.Device, user)
	}
}

func (d *Device) connect(ctx context.Context) (err error) {
	if !d.isStopping && !d.IsRecording() {
		if err := d.supervisor().CheckNotHeld(d.asker.Ticket); err != nil {
			return err
		}
	}
	d.hold()
	if pinned := d.asker.Connection; pinned != nil {
		d.link = pinned.link
		return d.link.Err()
	}
	dialer := session.Dialer{Device: d.found.Device, Recorded: d.IsRecording(), Trial: d.isTrial, Dial: d.dial}
	opened, err := step(ctx, d, "connect", func(ctx context.Context) (*link.Link, error) {
		return d.session.Connect(ctx, dialer)
	})
	// After a failure the call keeps the link that it had, so that later requests fail on that.
	if err == nil {
		d.link = opened
	}
	return err
}

func (d *Device) dial(ctx context.Context) (ble.Conn, error) {
	d.asker.Announce("Connecting to %s", d.ID())
	if err := d.guard().CheckNotBridgesDevice(ctx); err != nil {
		return nil, err
	}
	recorder := d.parts.Radios.Recorder
	began := time.Now()
	conn, err := recorder.Tapping(d.radio()).Connect(ctx, d.ID())
	if err == nil && !d.IsRecording() {
		d.timing = link.TimingOf(conn, began)
	}
	// A recording learns the MTU only when something asks for it, which a stop must not wait for.
	if err == nil && recorder != nil && !d.isStopping {
		conn.MTU(ctx)
	}
	return conn, err
}

// Timing says how long this call took to connect. It is empty if the call made no connection.
func (d *Device) Timing() ble.Timing { return d.timing }

func (d *Device) radio() ble.Radio { return d.parts.Radios.Or(d.found.Recording) }

// LinkErr returns why the call's link has ended. It is nil while the link is up, and before the call has connected.
func (d *Device) LinkErr() error {
	if d.link == nil {
		return nil
	}
	return d.link.Err()
}

// ReconnectIfLost gives the call a new link if its own has ended.
func (d *Device) ReconnectIfLost(ctx context.Context) error {
	if err := d.Connect(ctx); err != nil || d.link.Err() == nil {
		return err
	}
	d.session.Close(d.link, "it was lost")
	if err := d.scanAgain(ctx); err != nil {
		return err
	}
	return d.connect(ctx)
}

// scanAgain scans until the device is seen, which the system may need before it will connect again.
func (d *Device) scanAgain(ctx context.Context) error {
	_, err := d.asker.ScanUntilSeen(ctx, d.radio(), target.ByID(d.ID()))
	return err
}

// Connection connects, and returns a Connection that ties later calls to the same link.
func (d *Device) Connection(ctx context.Context) (*Connection, error) {
	if err := d.Connect(ctx); err != nil {
		return nil, err
	}
	return &Connection{found: d.found, link: d.link}, nil
}

// EndConnection closes the link of an earlier call on this device.
func (d *Device) EndConnection(ctx context.Context, earlier *Connection) error {
	if err := d.checkAccessOnce(ctx); err != nil {
		return err
	}
	d.asker.Announce("Disconnecting")
	d.hold()
	d.session.Close(earlier.link, "it was closed on request")
	return nil
}

// MTU connects, and returns the link's MTU. That is 0 if the radio does not report it.
func (d *Device) MTU(ctx context.Context) (int, error) {
	if err := d.Connect(ctx); err != nil {
		return 0, err
	}
	return step(ctx, d, "MTU query", d.link.MTU)
}
