// Package guarded has the Device, which is all that an operation gets of a device. Each of its methods makes every
// check that its request needs, and connects if it has to, so an operation cannot leave a check out.
package guarded

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/audit"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/radios"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// Parts are the hub's, and are shared by all its devices.
type Parts struct {
	*locate.Finder
	Streams *stream.Registry
	// Outputs is the safety core, through which every change to a device goes.
	Outputs *output.Set
	// RadioSetting is how another process can open the local radio, to stop what this one leaves running.
	RadioSetting string
	// OnRemoteRadio says that the radio is a server's. That server keeps the records of what may be running.
	OnRemoteRadio bool
	// Unlisted is why `gattkeeper stop` in another data directory could not find this process, if it could not.
	Unlisted error
	// CutOff says that other instances have lost their way to this one, so that a stop might not arrive.
	CutOff *atomic.Bool
}

// Asker is the call on whose behalf a device is used.
type Asker struct {
	// Search says whether it is the owner's, how long each step may take, and where progress goes.
	locate.Search
	Credential string
	// Tick is the call's place among stops.
	Tick output.Tick
	// Ticket is nil for a stop, since taking one reads the disk.
	Ticket *output.Ticket
	Entry  *audit.Entry
	// KeepsSession says that the caller can come back to the session, so that results give its id.
	KeepsSession bool
	// Connection may be nil. It ties the call to one link.
	Connection *Connection
}

// Connection is one link to a device. A caller that carries it is served on that link or not at all, so that a test
// cannot miss that its device has restarted.
type Connection struct {
	found locate.Found
	link  *link.Link
}

// Found is the device at the other end.
func (c *Connection) Found() locate.Found {
	return locate.Found{Device: c.found.Device, Recording: c.found.Recording}
}

// Device is one call's use of one device. It is not safe for concurrent use.
type Device struct {
	parts *Parts
	asker Asker
	found locate.Found

	// mayRead is set once the caller's level has been checked. Whatever returns a value checks it again afterwards.
	mayRead bool
	// session and release are set by hold.
	session *session.Session
	release func()
	// link is set by connect, table by Discover, and identified by identify.
	link       *link.Link
	table      *ble.Table
	identified *session.Identified
}

// New makes no check and does not connect. From here on the call is audited, unless the device is a recording. The hub
// must Release the device when the call ends.
func New(parts *Parts, asker Asker, found locate.Found) *Device {
	asker.Entry.Device = found.Device.ID
	asker.Entry.Never = found.Recording != nil
	return &Device{parts: parts, asker: asker, found: found}
}

// Release lets the device's link idle out.
func (d *Device) Release() {
	if d.release != nil {
		d.release()
		d.release = nil
	}
}

// ID is the device's identifier.
func (d *Device) ID() string { return d.found.Device.ID }

// IsRecording reports whether the device is a capture that is being replayed.
func (d *Device) IsRecording() bool { return d.found.Recording != nil }

func (d *Device) guard() access.Guard {
	return access.Guard{
		Grants:    d.parts.Grants,
		Device:    d.found.Device,
		Owner:     d.asker.Owner,
		Operation: d.asker.Entry.Operation,
		Recorded:  d.IsRecording(),
	}
}

func (d *Device) supervisor() *output.Supervisor { return d.parts.Outputs.For(d.ID()) }

// CheckAccess refuses a caller that may not read the device at this moment. The other methods check for themselves, so
// an operation needs it only to learn that access has ended since it last used the device.
func (d *Device) CheckAccess(ctx context.Context) error {
	err := d.guard().Require(ctx, access.Read)
	d.mayRead = err == nil
	return err
}

func (d *Device) checkAccessOnce(ctx context.Context) error {
	if d.mayRead {
		return nil
	}
	return d.CheckAccess(ctx)
}

// Advertisement is the one by which the device was found, with its readings.
func (d *Device) Advertisement(ctx context.Context) (ble.Advertisement, error) {
	if err := d.checkAccessOnce(ctx); err != nil {
		return ble.Advertisement{}, err
	}
	return d.found.Device, nil
}

// Reached describes the device for a result. It has the advertised readings only if the caller was allowed to read.
func (d *Device) Reached() results.Reached {
	adv := d.found.Device
	if !d.mayRead {
		adv.ManufacturerData, adv.ServiceData = nil, nil
	}
	if d.link != nil {
		adv.Connected = d.link.Err() == nil
	}
	reached := results.Reached{
		Device:                  results.NewDevice(adv),
		OperationTimeoutSeconds: d.asker.Timeout.Seconds(),
		TimeoutScope:            results.TimeoutScope,
	}
	if d.session != nil && d.asker.KeepsSession {
		reached.SessionID = d.session.ID()
	}
	return reached
}

// step runs one request to the radio within the call's timeout.
func step[T any](ctx context.Context, d *Device, name string, request func(context.Context) (T, error)) (T, error) {
	return radios.Step(ctx, name, d.asker.Timeout, func(ctx context.Context) (T, error) {
		result, err := request(ctx)
		// A revocation closes the link, and is the better explanation.
		if errors.Is(err, ble.ErrLinkEnded) && ctx.Err() == nil {
			err = cmp.Or(d.guard().Require(ctx, access.Read), err)
		}
		return result, err
	})
}

// do is step for a request that has no result.
func (d *Device) do(ctx context.Context, name string, request func(context.Context) error) error {
	_, err := step(ctx, d, name, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return err
}
