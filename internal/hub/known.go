package hub

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// This file has what a call can learn of devices without a radio.

// Sessions describes the devices that are connected or have been, by id.
func (c *Call) Sessions() []session.Info {
	return lists.Map(c.hub.parts.Sessions.All(), (*session.Session).Info)
}

// ControllableSessions is Sessions for the controllable devices that match a selector, or for all if that is empty.
func (c *Call) ControllableSessions(selector string, connectedOnly bool) []session.Info {
	return lists.Map(c.hub.parts.Controllable(selector, connectedOnly), (*session.Session).Info)
}

// ConnectedAmong lists the live devices that have a link, here or on a bridge, and that may be able to serve a request.
func (c *Call) ConnectedAmong(serves func(ble.Advertisement, *ble.Table) bool) []ble.Advertisement {
	return c.hub.parts.ConnectedAmong(serves)
}

// History says how the links to the tenant's devices have fared.
func (c *Call) History() *history.Book { return c.hub.parts.Radios.History }

// IdleTimeout is how long an unused connection is kept.
func (c *Call) IdleTimeout() time.Duration { return c.hub.settings.IdleTimeout }

// CloseSession disconnects a device, which stops any output that is running on it. Anyone may do that.
func (c *Call) CloseSession(of session.Info) {
	c.entry.Device = of.Device.ID
	if s := c.hub.parts.Sessions.Of(of.Device.ID); s != nil {
		s.Disconnect()
	}
}

// RightsTo returns what agents may do with a device.
func (c *Call) RightsTo(ctx context.Context, id string) (access.Rights, error) {
	return c.hub.parts.Grants.RightsTo(ctx, id)
}

// ResolveNickname returns a selector for the device that the owner calls by a name, or else the name unchanged.
func (c *Call) ResolveNickname(ctx context.Context, name string) string {
	return c.hub.parts.Grants.ResolveNickname(ctx, name)
}

// BridgeNameOf returns the name of the attached bridge that is responsible for a device, or "" if there is none.
func (c *Call) BridgeNameOf(id string) string { return c.hub.Bridges().NameOf(id) }

// ActivityOf returns what a device is running, and how it last stopped.
func (c *Call) ActivityOf(id string) stops.Activity { return c.hub.stops.ActivityOf(id) }

// Known is a device that the store has, with what the hub knows of it at this moment.
type Known struct {
	store.Device
	// Rights are those that the owner has set. Allowed is the same, within the limits of the device's gateway.
	Rights, Allowed access.Rights
	Connected       bool
	// Bridged says that an attached bridge is responsible for the device, and Held that the bridge has announced it.
	Bridged, Held bool
	// LastStop is nil if the device has never been stopped, or has been started since a confirmed stop.
	LastStop *results.StopReport
	// Session is nil if the device has not been used since the process began.
	Session *session.Info
	// Table is nil until the device has been connected to, and for a caller that may not read it.
	Table *ble.Table
}

// StoredDevices lists the devices that have a grant, were used, or were asked for.
func (c *Call) StoredDevices(ctx context.Context) ([]store.Device, error) {
	return c.hub.store.Devices(ctx, c.hub.tenant)
}

// Know adds to a stored device what the hub knows of it.
func (c *Call) Know(stored store.Device) Known {
	h := c.hub
	known := Known{
		Device:   stored,
		Rights:   h.parts.Grants.RightsUnder(stored.Grant),
		LastStop: h.stops.StandingStop(stored.DeviceID),
		Bridged:  h.Bridges().Reaches(stored.DeviceID),
	}
	known.Allowed = known.Rights.Within(h.Bridges().LimitsOf(stored.DeviceID))
	known.Held, known.Connected = h.Bridges().Holds(stored.DeviceID)
	s := h.parts.Sessions.Of(stored.DeviceID)
	if s == nil {
		return known
	}
	known.Session = new(s.Info())
	known.Connected = known.Connected || known.Session.Device.Connected
	if c.Caller.Owner || known.Rights.Level.Includes(access.Read) {
		known.Table = s.Shown()
	}
	return known
}
