// Package guarded has Device, an operation's only way to use a device. Each of its methods makes every check that its
// request needs, and connects if it has to, so an operation cannot leave a check out.
package guarded

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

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

// Parts holds the parts of a hub that all its devices share.
type Parts struct {
	*locate.Finder
	Streams *stream.Registry
	// Outputs is the safety core, through which every change to a device goes.
	Outputs *output.Set
	// RadioSetting is the setting with which another process can open the local radio, to stop what this one leaves
	// running.
	RadioSetting string
	// OnRemoteRadio says that the radio is a server's. That server keeps the records of what may be running.
	OnRemoteRadio bool
	// Unlisted is nil if `gattkeeper stop` in another data directory can find this process. Otherwise it says why not.
	Unlisted error
	// CutOff is true while other instances cannot reach this one, so that a stop might not arrive.
	CutOff *atomic.Bool
}

// Asker is the call on whose behalf a device is used.
type Asker struct {
	// Search says whether the caller is the owner, how long each step may take, and where progress is reported.
	locate.Search
	Credential string
	// Tick says when the call arrived, so that a later stop can overrule it.
	Tick output.Tick
	// Ticket does what Tick does, and also covers the stops of other processes. It is nil for a call that is itself a
	// stop, since getting a ticket reads the disk.
	Ticket *output.Ticket
	Entry  *audit.Entry
	// KeepsSession says that the caller can use the session in later calls, so results include the session's id.
	KeepsSession bool
	// Connection ties the call to one link. It may be nil.
	Connection *Connection
}

// Connection is one link to a device. A call that is tied to it fails if that link has ended, and does not reconnect,
// so that a test cannot miss that its device has restarted.
type Connection struct {
	found locate.Found
	link  *link.Link
	// listened is for a recording: see ble.Span.
	listened time.Duration
}

// Found returns the device that the connection leads to.
func (c *Connection) Found() locate.Found {
	return locate.Found{Device: c.found.Device, Recording: c.found.Recording}
}

// Device is one call's use of one device. It is not safe for concurrent use.
type Device struct {
	parts *Parts
	asker Asker
	found locate.Found

	// mayRead is set once the caller's level has been checked. A method that returns a device's value checks it again
	// once the value has arrived.
	mayRead bool
	// isDetached and isTrial are set only by a Detached. See session.User and session.Dialer.
	isDetached, isTrial bool
	// isStopping is set by BeginStop.
	isStopping bool
	// session and release are set by hold.
	session *session.Session
	release func()
	// link and timing are set by connect, table by Discover, and identified by identify.
	link       *link.Link
	timing     ble.Timing
	table      *ble.Table
	identified *session.Identified
}

// New wraps a device that has been found. It makes no check and does not connect. From here on the call is audited,
// unless the device is a recording. The hub must Release the device when the call ends.
func New(parts *Parts, asker Asker, found locate.Found) *Device {
	asker.Entry.Device = found.Device.ID
	asker.Entry.Never = found.Recording != nil
	return &Device{parts: parts, asker: asker, found: found}
}

// Release ends the call's use of the device, so that its link can be closed once it is idle.
func (d *Device) Release() {
	if d.release != nil {
		d.release()
		d.release = nil
	}
}

// ID is the device's identifier.
func (d *Device) ID() string { return d.found.Device.ID }

// Found says how the device was found, without its advertised readings.
func (d *Device) Found() locate.Found {
	return locate.Found{Device: d.found.Device.WithoutReadings(), Recording: d.found.Recording}
}

// IsRecording reports whether the device is a capture that is being replayed.
func (d *Device) IsRecording() bool { return d.found.Recording != nil }

func (d *Device) guard() access.Guard {
	return access.Guard{
		Grants:    d.parts.Grants,
		Device:    d.found.Device,
		Owner:     d.asker.Owner,
		Operation: d.asker.Entry.Operation,
		Recorded:  d.IsRecording(),

		Credential: d.asker.Credential,
		Actor:      d.asker.Entry.Actor,
		Reason:     d.asker.Entry.Reason,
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

// Advertisement returns the advertisement by which the device was found, including its readings.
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
		adv = adv.WithoutReadings()
	}
	if d.link != nil {
		adv.Connected = d.link.Err() == nil
	}
	reached := results.Reached{
		Device:                  results.NewDevice(adv),
		OperationTimeoutSeconds: d.asker.Timeout.Seconds(),
		TimeoutScope:            results.TimeoutScope,
		ConnectMS:               results.Milliseconds(d.timing.Connect),
		DiscoveryMS:             results.Milliseconds(d.timing.Discovery),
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
		// Revoking access closes the link. If that is what happened, report the revocation.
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
