package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Controlled is the device of a request that a profile serves.
type Controlled struct {
	Device  string  `json:"device,omitempty" jsonschema:"An identifier or a whole name from scan_devices. The default is the one controllable device that is connected."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds allowed for each step (finding, connecting, sending), above 0 and up to 600. The default of 10 suits devices that advertise slowly."`
}

// controlled is a device's profile, as it was identified on one link.
type controlled struct {
	*profile.Device
	link    *link.Link
	started atomic.Bool
}

// startUp sends the start-up frames once a link, and only when something is about to need them.
func (p *controlled) startUp(ctx context.Context, l *link.Link, gap time.Duration, permit link.Permit) error {
	if p.started.Load() {
		return nil
	}
	err := l.Send(ctx, p.Startup(), gap, permit)
	p.started.Store(err == nil)
	return err
}

// coldStop is the stop for a link that has had no start-up. The stop goes first, and
// again afterwards, for a device that listens only once it has been started.
func (p *controlled) coldStop(stop []program.Frame) []program.Frame {
	if len(p.Startup()) == 0 {
		return stop
	}
	return slices.Concat(stop, p.Startup(), stop)
}

// openToControl finds the device, checks that the caller may drive it at all, and identifies it.
func (c *call) openToControl(ctx context.Context, target Controlled) error {
	if err := c.checkLatch(ctx); err != nil {
		c.detail, c.loggedWithoutDevice = strings.TrimSpace(c.detail+" "+target.Device), true
		return err
	}
	if err := c.locateControlled(ctx, target); err != nil {
		return err
	}
	if err := c.authorizeClass(ctx, profile.Benign); err != nil {
		return err
	}
	if err := c.identify(ctx); err != nil {
		return err
	}
	if err := c.checkAssumedModel(ctx); err != nil {
		return err
	}
	return c.checkLoweredClass(ctx)
}

func (c *call) locateControlled(ctx context.Context, target Controlled) error {
	if strings.TrimSpace(target.Device) == "" {
		ids := convert(c.hub.controllable(true), func(s *session) string { return c.hub.deviceOf(s).ID })
		if len(ids) == 0 {
			held := slices.DeleteFunc(c.hub.bridges.Held(), func(adv ble.Advertisement) bool { return !adv.Connected || len(c.hub.drivers(adv)) == 0 })
			ids = convert(held, func(adv ble.Advertisement) string { return adv.ID })
		}
		switch len(ids) {
		case 0:
			return ble.Errorf(ble.DeviceUnavailable, "no controllable device is connected").WithHint("Call connect_device, or name the device.")
		case 1:
			target.Device = "id:" + ids[0]
		default:
			return severalControllable("connected", ids)
		}
	}
	return c.locate(ctx, Target(target))
}

func severalControllable(where string, ids []string) error {
	slices.Sort(ids)
	return ble.Errorf(ble.DeviceUnavailable, "%d controllable devices are %s: %s", len(ids), where, strings.Join(ids, ", ")).
		With("candidates", ids).WithHint("Ask the user which one, and name it.")
}

// controllable lists the sessions of devices that a profile drives, or by their advertisement may.
func (h *Hub) controllable(connectedOnly bool) (list []*session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		if !isReplayID(s.device.ID) && (s.connectedLocked() || !connectedOnly) && (s.control != nil || s.drivable) {
			list = append(list, s)
		}
	}
	slices.SortFunc(list, func(a, b *session) int { return cmp.Compare(a.device.ID, b.device.ID) })
	return list
}

// drivers names the profiles that may drive a device, by its advertisement.
func (h *Hub) drivers(adv ble.Advertisement) (ids []string) {
	if profiles, err := h.profiles(); err == nil {
		for _, p := range profiles.Candidates(adv) {
			if p.Drives() {
				ids = append(ids, p.ID)
			}
		}
	}
	return ids
}

// errNotDriven is the cause of identify's error for a device that was examined, and that nothing can drive.
var errNotDriven = errors.New("not driven")

// identify connects, and sets the call's profile. It only reads.
func (c *call) identify(ctx context.Context) error {
	if err := c.connect(ctx); err != nil {
		return err
	}
	h, s := c.hub, c.session
	h.mu.Lock()
	c.control = s.control
	h.mu.Unlock()
	if c.control != nil && c.control.link == c.link {
		return nil
	}
	profiles, err := h.profiles()
	if err != nil {
		return err
	}
	table, err := c.discover(ctx)
	if err != nil {
		return err
	}
	if table.Assume != nil {
		return ble.Errorf(ble.ConfigError, "this device's bridge can neither list characteristics nor run programs, so no output can be driven through it").
			CausedBy(errNotDriven).
			WithHint("The owner can connect it in the console, or through a Gattkeeper gateway.")
	}
	device, err := profiles.Identify(ctx, c.device, table, c.read)
	if err != nil {
		return err
	}
	if device == nil || !device.Profile.Drives() {
		return c.notDriven(profiles, table)
	}
	h.mu.Lock()
	if s.control == nil || s.control.link != c.link {
		s.control = &controlled{Device: device, link: c.link}
	}
	c.control = s.control
	h.mu.Unlock()
	if device.Profile.Guarded() && c.recording == nil {
		return h.store.SetProfile(ctx, h.tenant, c.deviceID(), device.Profile.ID)
	}
	return nil
}

// ConnectDeviceRequest names a device, or leaves it to be found.
type ConnectDeviceRequest struct {
	Device  string  `json:"device,omitempty" jsonschema:"An identifier or a whole name from scan_devices. The default is the only controllable device in range, and fails if there are several."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds allowed for each step (finding, connecting), above 0 and up to 600. The default of 10 suits devices that advertise slowly."`
}

// ConnectDevice connects and identifies. It sends nothing.
func (h *Hub) ConnectDevice(ctx context.Context, caller Caller, req ConnectDeviceRequest) (*DeviceStatusResult, error) {
	return perform(ctx, h, caller, "connect_device", func(ctx context.Context, c *call) (_ *DeviceStatusResult, err error) {
		if strings.TrimSpace(req.Device) == "" {
			if req.Device, err = c.onlyControllable(ctx, req.Timeout); err != nil {
				return nil, err
			}
		}
		if err := c.locate(ctx, Target(req)); err != nil {
			return nil, err
		}
		if err := c.authorize(ctx, Read); err != nil {
			return nil, err
		}
		if err := c.identify(ctx); err != nil {
			return nil, err
		}
		return c.status(ctx, c.session)
	})
}

// onlyControllable listens for a moment after the first match, in case there is a second.
func (c *call) onlyControllable(ctx context.Context, seconds float64) (selector string, err error) {
	limit, err := c.positiveSeconds("timeout", seconds)
	if err != nil {
		return "", err
	}
	if _, err := c.hub.profiles(); err != nil {
		return "", err
	}
	c.announce("Looking for a controllable device")
	searching, stop := context.WithTimeout(ctx, limit)
	defer stop()
	var ids []string
	twinTimer := time.AfterFunc(limit, stop)
	defer twinTimer.Stop()
	err = c.radio().Scan(searching, func(adv ble.Advertisement) {
		if !slices.Contains(ids, adv.ID) && len(ids) < maxSessions && len(c.hub.drivers(adv)) > 0 {
			if ids = append(ids, adv.ID); len(ids) == 1 {
				twinTimer.Reset(twinWait)
			}
		}
	})
	switch err = cmp.Or(err, ctx.Err()); {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", ble.Errorf(ble.DeviceUnavailable, "no device in range has a profile that drives it").Retry()
	case len(ids) > 1:
		return "", severalControllable("in range", ids)
	}
	return "id:" + ids[0], nil
}
