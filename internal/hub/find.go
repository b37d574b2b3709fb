package hub

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub/follow"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// This file has the ways in which a call gets a device. Each returns a guarded.Device, which checks every request.

// Target is the part of a request that names its device, and sets the timeout.
type Target struct {
	Device  string  `json:"device" jsonschema:"An identifier or whole name."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds per Bluetooth request. Default 10."`
}

// Open finds a device, checks that the caller may read it, and connects. Most operations begin with it.
func (c *Call) Open(ctx context.Context, where Target) (*guarded.Device, error) {
	d, err := c.Find(ctx, where)
	if err != nil {
		return nil, err
	}
	if err := d.Connect(ctx); err != nil {
		return nil, err
	}
	return d, nil
}

// Find finds a device, among those that are connected or else by scanning, and does not connect. It is for an operation
// that needs more than the level read, so that a caller without it is refused before any connection is made.
func (c *Call) Find(ctx context.Context, where Target) (*guarded.Device, error) {
	return c.FindAmong(ctx, where, nil)
}

// FindAmong is Find that considers only the devices which a filter accepts.
func (c *Call) FindAmong(ctx context.Context, where Target, among target.Filter) (*guarded.Device, error) {
	search, err := c.searchWithin(where.Timeout)
	if err != nil {
		return nil, err
	}
	if pinned := c.Caller.Connection; pinned != nil {
		return c.use(search, pinned.Found())
	}
	search.Among = among
	found, err := search.Find(ctx, where.Device)
	if err != nil {
		c.recording = found.Recording
		return nil, err
	}
	return c.use(search, found)
}

// FindToControl is Find for an operation that drives a device. It first refuses the call if Stop is on. If the request
// names no device, it takes the one controllable device that is connected, and whose model serves the request.
func (c *Call) FindToControl(
	ctx context.Context, where Target, serves func(drive.Variant) bool,
) (*guarded.Device, error) {
	if err := c.hub.parts.Outputs.CheckLatch(ctx, c.ticket); err != nil {
		// The owner should see this refusal, although no device has been found.
		c.entry.Always = true
		c.entry.Detail = strings.TrimSpace(c.entry.Detail + " " + where.Device)
		return nil, err
	}
	if strings.TrimSpace(where.Device) == "" {
		id, err := c.hub.parts.OnlyConnectedControllable(serves)
		if err != nil {
			return nil, err
		}
		where.Device = "id:" + id
	}
	return c.Find(ctx, where)
}

// FindControllable is Find, but if the request names no device, it scans for the only controllable one in range.
func (c *Call) FindControllable(ctx context.Context, where Target) (*guarded.Device, error) {
	if strings.TrimSpace(where.Device) == "" {
		search, err := c.searchWithin(where.Timeout)
		if err != nil {
			return nil, err
		}
		id, err := search.OnlyControllableInRange(ctx)
		if err != nil {
			return nil, err
		}
		where.Device = "id:" + id
	}
	return c.Find(ctx, where)
}

// FindEvenOutOfRange is Find, but skips the scan if the request gives an identifier and only one radio can be meant.
func (c *Call) FindEvenOutOfRange(ctx context.Context, where Target) (*guarded.Device, error) {
	wanted := target.Parse(where.Device)
	namesBridge := strings.Contains(wanted.Value, ble.BridgeMark)
	hasOneRadio := !c.hub.settings.OnRemoteRadio && c.hub.Bridges().Attached() == 0
	if !wanted.IsID() || !namesBridge && !hasOneRadio {
		return c.Find(ctx, where)
	}
	search, err := c.searchWithin(where.Timeout)
	if err != nil {
		return nil, err
	}
	device := ble.Advertisement{ID: ble.CanonicalID(wanted.Value)}
	return c.use(search, locate.Found{Device: device, Recording: c.hub.parts.Radios.LocalRecording()})
}

// FindAgain closes the caller's Connection, and finds the same device again. The call is then not tied to any link.
func (c *Call) FindAgain(ctx context.Context, timeout float64) (*guarded.Device, error) {
	earlier := c.Caller.Connection
	d, err := c.Find(ctx, Target{Timeout: timeout})
	if err != nil {
		return nil, err
	}
	c.Caller.Connection = nil
	if err := d.EndConnection(ctx, earlier); err != nil {
		return nil, err
	}
	d.Release()
	c.device = nil
	return c.Find(ctx, Target{"id:" + d.ID(), timeout})
}

// Resume goes on reading notifications from the cursor of an earlier result. It needs no connection.
func (c *Call) Resume(ctx context.Context, where Target, cursor string) (*guarded.Device, *guarded.Listener, error) {
	search, err := c.searchWithin(where.Timeout)
	if err != nil {
		return nil, nil, err
	}
	if c.device != nil {
		return nil, nil, errSecondDevice
	}
	d, listener, err := guarded.Resume(ctx, c.hub.parts, c.asker(search), where.Device, cursor)
	if err != nil {
		return nil, nil, err
	}
	c.device = d
	c.recording = listener.Recording()
	return d, listener, nil
}

// Follow follows a device's reading, or all of them, for as long as calls go on asking. The call must Leave the reader.
func (c *Call) Follow(ctx context.Context, d *guarded.Device, reading string) (*follow.Reader, error) {
	return c.hub.followers.Open(ctx, follow.Asker{Credential: c.Caller.Credential, Owner: c.Caller.Owner}, d, reading)
}

// FollowFrom is Follow from the cursor of an earlier result. It needs no connection.
func (c *Call) FollowFrom(cursor follow.Cursor) (*guarded.Device, *follow.Reader, error) {
	reader, err := c.hub.followers.Resume(follow.Asker{Credential: c.Caller.Credential, Owner: c.Caller.Owner}, cursor)
	if err != nil {
		return nil, nil, err
	}
	d, err := c.use(c.search(0), reader.Found())
	return d, reader, err
}

func (c *Call) searchWithin(seconds float64) (locate.Search, error) {
	timeout, err := c.PositiveSeconds("timeout", seconds)
	return c.search(timeout), err
}

func (c *Call) search(timeout time.Duration) locate.Search {
	return locate.Search{
		Finder:      c.hub.parts.Finder,
		Owner:       c.Caller.Owner,
		Timeout:     timeout,
		ResultBytes: c.Caller.ResultBytes,
		Announce:    c.Announce,
	}
}

func (c *Call) asker(search locate.Search) guarded.Asker {
	return guarded.Asker{
		Search:       search,
		Credential:   c.Caller.Credential,
		Tick:         c.tick,
		Ticket:       c.ticket,
		Entry:        c.entry,
		KeepsSession: c.Caller.KeepListening,
		Connection:   c.Caller.Connection,
	}
}

// use wraps a found device in a guarded.Device, which is released when the call ends.
func (c *Call) use(search locate.Search, found locate.Found) (*guarded.Device, error) {
	if c.device != nil {
		return nil, errSecondDevice
	}
	c.device = guarded.New(c.hub.parts, c.asker(search), found)
	c.recording = found.Recording
	return c.device, nil
}

var errSecondDevice = errors.New("a call can use only one device; run an operation for each")
