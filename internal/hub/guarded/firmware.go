package guarded

import (
	"bytes"
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// Firmware is a device that the caller has been allowed to send SMP requests to, over as many links as that takes.
// The caller must End it.
type Firmware struct {
	device *Device
	// mayChange is false if only the list of images may be asked for.
	mayChange bool
	// pipe is nil until Connect has succeeded, and after Disconnect.
	pipe    *link.Pipe
	release func()
}

// OpenToListFirmware checks that the caller may ask the device for its images. Like a profile's query, that is a write
// which changes nothing, so it needs the level control and no lock.
func (d *Device) OpenToListFirmware(ctx context.Context) (*Firmware, error) {
	if err := cmp.Or(d.guard().Require(ctx, access.Control), d.checkLatch(ctx)); err != nil {
		return nil, err
	}
	return &Firmware{device: d, release: func() {}}, nil
}

// OpenToUpdate makes the first checks of a raw write, and takes the device for this call alone. The call must go on
// with the returned context, which a stop ends.
func (d *Device) OpenToUpdate(
	ctx context.Context, confirmation access.Confirmation,
) (context.Context, *Firmware, error) {
	if err := cmp.Or(d.requireConfirmedWrite(ctx, confirmation), d.checkLatch(ctx)); err != nil {
		return nil, nil, err
	}
	d.asker.Connection = nil // an update outlasts its link
	held, release, err := d.supervisor().Hold(ctx, d.asker.Ticket)
	return held, &Firmware{device: d, mayChange: true, release: release}, err
}

// Connect gives the device a link if it has none, makes the remaining checks, and listens for answers.
func (f *Firmware) Connect(ctx context.Context) error {
	d, level := f.device, access.Control
	if f.mayChange {
		level = access.Write
	}
	// The grant may have been withdrawn while the device was restarting.
	if err := d.guard().Require(ctx, level); err != nil {
		return err
	}
	if err := d.ReconnectIfLost(ctx); err != nil {
		return err
	}
	table, err := d.Discover(ctx)
	if err != nil {
		return err
	}
	char, err := smp.Find(table)
	if err != nil {
		return err
	}
	permit, err := f.admit(ctx, access.RawWrite{Table: table, To: char, IsQuery: !f.mayChange})
	if err != nil {
		return err
	}
	f.pipe, err = step(ctx, d, "subscribe", func(ctx context.Context) (*link.Pipe, error) {
		return d.link.OpenPipe(ctx, char, smp.Framing, permit)
	})
	return err
}

func (f *Firmware) admit(ctx context.Context, raw access.RawWrite) (link.Permit, error) {
	d := f.device
	if f.mayChange {
		write, err := (&Writer{d}).Prepare(ctx, raw.To, nil, ble.WithoutResponse)
		if err != nil {
			return nil, err
		}
		return write.admit(ctx)
	}
	if err := d.checkRawWrite(ctx, raw); err != nil {
		return nil, err
	}
	guard := d.guard()
	return d.admit(ctx, output.Request{}, func(ctx context.Context) error { return guard.Require(ctx, access.Control) })
}

// WriteLimit is the most bytes that one write carries on the current link.
func (f *Firmware) WriteLimit() int { return f.pipe.WriteLimit }

// Send writes the pieces of one request. The grant, the locks and Stop are checked again for each.
func (f *Firmware) Send(ctx context.Context, pieces [][]byte) error {
	request, isWhole := smp.Parse(bytes.Join(pieces, nil))
	if onlyLists := isWhole && request.Command == smp.ReadState; !f.mayChange && !onlyLists {
		return ble.Errorf(ble.UnexpectedError, "a call that may only list images tried to do more")
	}
	err := f.device.do(ctx, "write", func(ctx context.Context) error { return f.pipe.Send(ctx, pieces) })
	entry := f.device.asker.Entry
	entry.Written = entry.Written || request.IsWrite && err == nil
	return err
}

// Next waits for the device's next packet, until ctx or the link ends.
func (f *Firmware) Next(ctx context.Context) ([]byte, error) { return f.pipe.Next(ctx) }

// Disconnect ends the link, which also makes the device forget any request of which it has only a part.
func (f *Firmware) Disconnect() {
	f.pipe = nil
	f.device.session.Close(f.device.link, "a firmware update needed a new link")
}

// End stops listening, and lets other calls use the device again.
func (f *Firmware) End() {
	if f.pipe != nil {
		f.pipe.Close()
	}
	f.release()
}
