package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Bounds on what one tenant can register.
const (
	maxRegistered     = 1000
	maxListedServices = 64
)

// ListDevicesRequest asks for the registered devices.
type ListDevicesRequest struct {
	Offset int `json:"offset,omitempty" minimum:"0" jsonschema:"How many devices to skip, 0 or more. The default of 0 starts at the first; page says when there are more."`
}

// AccessRequest is what an agent was last refused. Access is empty if it asks only for Unlock.
type AccessRequest struct {
	Access string   `json:"access"`
	Unlock []string `json:"unlock"`
	// By and Reason are for the owner, from the refusal's entry in the audit log.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func (c *call) attribute(request *AccessRequest, deviceID string) {
	const recent = 20
	entries, _ := c.hub.store.Entries(c.hub.life, c.hub.tenant, deviceID, 0, recent) // the request stands without it
	if i := slices.IndexFunc(entries, func(e store.Entry) bool { return e.Outcome == string(ble.GuardDenied) }); i >= 0 {
		request.By, request.Reason = entries[i].Actor, entries[i].Reason
	}
}

// parseRequested reads the end of a grant command, as askOwner left it.
func parseRequested(text string) *AccessRequest {
	if text == "" {
		return nil
	}
	words := strings.Split(text, "--unlock")
	return &AccessRequest{Access: strings.TrimSpace(words[0]), Unlock: convert(words[1:], strings.TrimSpace)}
}

// OfferedValue is a characteristic, named as the devices toolset takes it.
type OfferedValue struct {
	Service        string   `json:"service"`
	Characteristic string   `json:"characteristic"`
	Name           string   `json:"name,omitempty"`
	Properties     []string `json:"properties"`
}

// RegisteredDevice is a device on the owner's list.
type RegisteredDevice struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Access    Level    `json:"access"`
	Connected bool     `json:"connected"`
	Services  []string `json:"services"`
	// Characteristics are there once it has been connected to, for a caller that may read it.
	Characteristics    []OfferedValue `json:"characteristics,omitempty"`
	Profile            string         `json:"profile,omitempty"`
	MaxPercent         float64        `json:"max_percent"`
	MaxDurationSeconds float64        `json:"max_duration_seconds"`
	Unlock             []string       `json:"unlock"`
	Request            *AccessRequest `json:"request,omitempty"`
	// Via names the browser or gateway that it belongs to.
	Via      string      `json:"via,omitempty"`
	LastStop *StopReport `json:"last_stop,omitempty"`
	// The rest is for the owner. Outputs are those of any model of its profile, and Locks what can be unlocked.
	Outputs      []OutputStatus `json:"outputs,omitempty"`
	Locks        []string       `json:"locks,omitempty"`
	AssumedModel *AssumedModel  `json:"assumed_model,omitempty"`
}

// ListDevicesResult lists devices by id.
type ListDevicesResult struct {
	Outcome
	Devices      []RegisteredDevice `json:"devices"`
	OwnerStopped bool               `json:"owner_stopped"`
	Page         Page               `json:"page"`
	// Note says what to do if no device is connected.
	Note string `json:"note,omitempty"`
}

// ListDevices uses no radio.
func (h *Hub) ListDevices(ctx context.Context, caller Caller, req ListDevicesRequest) (*ListDevicesResult, error) {
	return perform(ctx, h, caller, "list_devices", func(ctx context.Context, c *call) (*ListDevicesResult, error) {
		if err := atLeast("offset", req.Offset, 0); err != nil {
			return nil, err
		}
		all, err := c.registered(ctx)
		result := &ListDevicesResult{OwnerStopped: h.ownerStopped()}
		if !slices.ContainsFunc(all, func(d RegisteredDevice) bool { return d.Connected }) {
			result.Note = "There is no connected device. One in range connects when it is used; otherwise ask the owner to connect it in the console."
		}
		rest := all[min(req.Offset, len(all)):]
		result.Devices = fit(c.budgetBeside(result), rest)
		result.Page = newPage(len(result.Devices), len(rest), fmt.Sprintf("List with offset %d for the rest.", req.Offset+len(result.Devices)))
		return result, err
	})
}

func (c *call) registered(ctx context.Context) ([]RegisteredDevice, error) {
	known, err := c.hub.store.Devices(ctx, c.hub.tenant)
	known = slices.DeleteFunc(known, func(d store.Device) bool { return d.Removed && d.Requested == "" && !Level(d.Level).includes(Read) })
	return convert(known, c.registeredDevice), err
}

func (c *call) registeredDevice(d store.Device) RegisteredDevice {
	const mostValues = 60
	h, current := c.hub, c.hub.accessUnder(d.Grant)
	listed := RegisteredDevice{
		ID: cmp.Or(d.Spelling, d.DeviceID), Name: d.Name, Via: d.Via, Access: current.level, Services: append([]string{}, d.Services...), Profile: d.Profile,
		MaxPercent: current.maxPercent, MaxDurationSeconds: current.maxDuration.Seconds(), Unlock: append([]string{}, d.Unlocks...), Request: parseRequested(d.Requested),
	}
	if c.caller.Owner {
		listed.AssumedModel = h.assumedModel(d)
		h.describeControls(&listed, current)
		if listed.Request != nil {
			c.attribute(listed.Request, d.DeviceID)
		}
	}
	listed.Connected = slices.ContainsFunc(h.bridges.Held(), func(adv ble.Advertisement) bool { return adv.Connected && ble.CanonicalID(adv.ID) == d.DeviceID })
	// An earlier stop says nothing of a device that any process has started since.
	last := h.lastStop(d.DeviceID)
	if last != nil && (!last.Confirmed || h.outputs.For(d.DeviceID).Status().Phase == output.Idle) {
		listed.LastStop = last
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sessions[d.DeviceID]
	if s == nil {
		return listed
	}
	if listed.Connected = listed.Connected || s.connectedLocked(); s.control != nil {
		if listed.Profile = s.control.Profile.ID; c.caller.Owner {
			listed.Outputs = convert(s.control.Outputs, current.statusOf)
		}
	}
	services := s.device.ServiceUUIDs
	if s.shown != nil && (c.caller.Owner || current.level.includes(Read)) {
		services = convert(s.shown.Services, func(s *ble.Service) ble.UUID { return s.UUID })
		chars := slices.Collect(s.shown.Characteristics())
		listed.Characteristics = convert(chars[:min(len(chars), mostValues)], func(char *ble.Characteristic) OfferedValue {
			return OfferedValue{
				char.Service.Compact(), selectorOf(s.shown, char), decode.CharacteristicName(char.UUID),
				convert(char.Properties, func(p ble.Property) string { return string(p) }),
			}
		})
	}
	if len(services) > 0 {
		listed.Services = convert(services[:min(len(services), maxListedServices)], ble.UUID.String)
	}
	return listed
}

// describeControls needs no connection, so that the owner can set limits before anything is used.
func (h *Hub) describeControls(d *RegisteredDevice, current access) {
	d.Locks = []string{firmwareLock}
	profiles, err := h.profiles()
	if err != nil {
		return
	}
	adv := storedAdvertisement(d.Name, d.Services)
	known := cmp.Or(append([]*profile.Profile{profiles.Named(d.Profile)}, profiles.Candidates(adv)...)...)
	if known != nil && known.Guarded() {
		d.Locks = locksOf(known)
	} else if profiles.LockedBy(adv, h.shownTable(d.ID)) != nil {
		d.Locks = locksOf(nil)
	}
	if known == nil {
		return
	}
	d.Profile = known.ID
	for _, variant := range known.Variants() {
		for _, output := range variant.Outputs {
			if !slices.ContainsFunc(d.Outputs, func(o OutputStatus) bool { return o.Name == output.Name }) {
				d.Outputs = append(d.Outputs, current.statusOf(output))
			}
		}
	}
}

// shownTable is the device's table as it was last discovered, or nil.
func (h *Hub) shownTable(id string) *ble.Table {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[ble.CanonicalID(id)]; s != nil {
		return s.shown
	}
	return nil
}

// RegisterRequest puts a device on the list. It grants nothing.
type RegisterRequest struct {
	ID       string   `json:"id" jsonschema:"The device's identifier, up to 128 characters."`
	Name     string   `json:"name,omitempty" jsonschema:"What to call it."`
	Services []string `json:"services,omitempty" jsonschema:"Up to 64 service UUIDs."`
}

// DeviceResult is a device as it now stands.
type DeviceResult struct {
	Outcome
	RegisteredDevice
	Notes []string `json:"notes"`
}

// Register is the owner's.
func (h *Hub) Register(ctx context.Context, caller Caller, req RegisterRequest) (*DeviceResult, error) {
	return asOwner(ctx, h, caller, "register", func(ctx context.Context, c *call) (*DeviceResult, error) {
		id := ble.CanonicalID(req.ID)
		if len(req.Services) > maxListedServices {
			return nil, ble.Errorf(ble.ConfigError, "there are %d services, and at most %d can be listed", len(req.Services), maxListedServices)
		}
		services := make([]string, len(req.Services))
		for i, text := range req.Services {
			service, err := ble.ParseUUID(text)
			if services[i] = service.String(); err != nil {
				return nil, err
			}
		}
		if err := h.enlist(ctx, store.Claim{Spelling: strings.TrimSpace(req.ID), Name: req.Name, Services: services, Bridge: caller.Bridge}); err != nil {
			return nil, err
		}
		c.device.ID = id
		return c.deviceResult(ctx, nil)
	})
}

func (h *Hub) enlist(ctx context.Context, c store.Claim) error {
	c.DeviceID, c.Name = ble.CanonicalID(c.Spelling), storable(c.Name)
	if err := cmp.Or(ble.CheckID(c.Spelling), h.checkRoom(ctx, c.DeviceID)); err != nil {
		return err
	}
	return h.store.Register(ctx, h.tenant, c)
}

// checkRoom counts removed devices too, since their rows stay. The operator's own tenant has no bound.
func (h *Hub) checkRoom(ctx context.Context, id string) error {
	if h.tenant == DefaultTenant {
		return nil
	}
	known, err := h.store.Devices(ctx, h.tenant)
	if err != nil || len(known) < maxRegistered || slices.ContainsFunc(known, func(d store.Device) bool { return d.DeviceID == id }) {
		return err
	}
	if i := slices.IndexFunc(known, func(d store.Device) bool { return d.Removed && !Level(d.Level).includes(Read) }); i >= 0 {
		return h.store.Forget(ctx, h.tenant, known[i].DeviceID)
	}
	return ble.Errorf(ble.ConfigError, "%d devices are registered already", len(known)).WithHint("Remove some in the console.")
}

func (c *call) deviceResult(ctx context.Context, notes []string) (*DeviceResult, error) {
	device, err := c.storedDevice(ctx)
	return &DeviceResult{RegisteredDevice: c.registeredDevice(device), Notes: append([]string{}, notes...)}, err
}

// AccessChange is a grant, in the console's terms.
type AccessChange struct {
	ID                 string   `json:"id"`
	Access             string   `json:"access,omitempty" jsonschema:"none, read, control or write. Leave it out to change only the rest."`
	MaxPercent         *float64 `json:"max_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"The cap on outputs that move or heat, 0 to 100. It is kept until it is changed."`
	MaxDurationSeconds *float64 `json:"max_duration_seconds,omitempty" minimum:"10" maximum:"3600" jsonschema:"The longest that one request may run, 10 to 3600. It is kept until it is changed."`
	Unlock             []string `json:"unlock,omitempty" jsonschema:"The locks to open. Any that is not named is closed."`
}

// SetAccess is Grant for a device that stays on the list even at the level none.
func (h *Hub) SetAccess(ctx context.Context, caller Caller, req AccessChange) (*DeviceResult, error) {
	return asOwner(ctx, h, caller, "grant", func(ctx context.Context, c *call) (*DeviceResult, error) {
		grant, err := GrantRequest{"id:" + req.ID, req.Access, req.MaxPercent, req.MaxDurationSeconds, req.Unlock}.parse()
		if err == nil {
			err = c.checkNotLoweringClass(ctx, grant.DeviceID, grant.Unlocks)
		}
		if err == nil {
			err = h.enlist(ctx, store.Claim{Spelling: grant.DeviceID})
		}
		if err != nil {
			return nil, err
		}
		granted, err := c.grant(ctx, grant)
		if err != nil {
			return nil, err
		}
		return c.deviceResult(ctx, granted.Notes)
	})
}

// OneDevice names a registered device by its exact id.
type OneDevice struct {
	ID string `json:"id"`
}

// onRegistered runs an owner's act on a device that is on the list.
func (h *Hub) onRegistered(ctx context.Context, caller Caller, operation string, req OneDevice, act func(context.Context, *call) error) (*DeviceResult, error) {
	return asOwner(ctx, h, caller, operation, func(ctx context.Context, c *call) (*DeviceResult, error) {
		all, err := c.registered(ctx)
		if err != nil {
			return nil, err
		}
		id := ble.CanonicalID(req.ID)
		if !slices.ContainsFunc(all, func(d RegisteredDevice) bool { return ble.CanonicalID(d.ID) == id }) {
			return nil, ble.Errorf(ble.DeviceUnavailable, "%s is not a registered device", ble.Quote(req.ID)).CausedBy(ErrNotRegistered).WithHint("List the devices to see their ids.")
		}
		c.device.ID = id
		if err := act(ctx, c); err != nil {
			return nil, err
		}
		return c.deviceResult(ctx, nil)
	})
}

// ErrNotRegistered is the cause of an error about a device that is not on the list.
var ErrNotRegistered = errors.New("not registered")

// Remove revokes a device's grant, and takes it off the list.
func (h *Hub) Remove(ctx context.Context, caller Caller, req OneDevice) (*DeviceResult, error) {
	return h.onRegistered(ctx, caller, "revoke", req, func(ctx context.Context, c *call) error {
		_, err := c.decide(ctx, nil, func(id string) error {
			return cmp.Or(h.store.SetGrant(ctx, h.tenant, store.Grant{DeviceID: id, Level: string(None)}), h.store.Remove(ctx, h.tenant, id))
		})
		// The stop must have gone through the bridge before that lets the device go.
		finish := h.outputs.For(c.device.ID).Stop(output.Order{Reason: output.AccessWithdrawn, Tick: c.tick})
		finish(context.WithoutCancel(ctx)) // status shows one that is unconfirmed
		h.bridges.Revoke(c.device.ID)
		return err
	})
}

// Decline answers an agent's request with no.
func (h *Hub) Decline(ctx context.Context, caller Caller, req OneDevice) (*DeviceResult, error) {
	return h.onRegistered(ctx, caller, "decline", req, func(ctx context.Context, c *call) error { return h.store.ClearRequest(ctx, h.tenant, c.device.ID) })
}

// RequestsResult lists the devices for which an agent has asked.
type RequestsResult struct {
	Outcome
	Requests []RegisteredDevice `json:"requests"`
}

// Requests is the owner's.
func (h *Hub) Requests(ctx context.Context, caller Caller, _ OwnerRequest) (*RequestsResult, error) {
	return asOwner(ctx, h, caller, "requests", func(ctx context.Context, c *call) (*RequestsResult, error) {
		all, err := c.registered(ctx)
		return &RequestsResult{Requests: slices.DeleteFunc(all, func(d RegisteredDevice) bool { return d.Request == nil })}, err
	})
}
