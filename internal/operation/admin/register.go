package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// This file has the console's operations on one device of the owner's list.

// Bounds on what one tenant can register.
const (
	maxRegistered     = 1000
	maxListedServices = 64
)

// DeviceResult is a device after the change, with notes for the owner.
type DeviceResult struct {
	results.Outcome
	RegisteredDevice
	Notes []string `json:"notes"`
}

func newDeviceResult(ctx context.Context, c *hub.OwnerCall, id string, notes []string) (*DeviceResult, error) {
	device, all, err := storedDevice(ctx, c, id)
	listed := describe(c.Call, device, missingDevices(c.Call, all))
	return &DeviceResult{RegisteredDevice: listed, Notes: append([]string{}, notes...)}, err
}

// RegisterRequest puts a device on the list. It grants nothing.
type RegisterRequest struct {
	ID       string   `json:"id" jsonschema:"The device's identifier, up to 128 characters."`
	Name     string   `json:"name,omitempty" jsonschema:"What to call it."`
	Services []string `json:"services,omitempty" jsonschema:"Up to 64 service UUIDs."`
}

// Register puts a device on the list.
var Register = hub.DefineForOwner("register", register)

func register(ctx context.Context, c *hub.OwnerCall, req RegisterRequest) (*DeviceResult, error) {
	if len(req.Services) > maxListedServices {
		return nil, ble.Errorf(ble.ConfigError,
			"there are %d services, and at most %d can be listed", len(req.Services), maxListedServices)
	}
	claim := store.Claim{
		Spelling: strings.TrimSpace(req.ID),
		Name:     req.Name,
		Services: []string{},
		Bridge:   c.Caller.Bridge,
	}
	for _, text := range req.Services {
		service, err := ble.ParseUUID(text)
		if err != nil {
			return nil, err
		}
		claim.Services = append(claim.Services, service.String())
	}
	if err := putOnList(ctx, c, claim); err != nil {
		return nil, err
	}
	id := ble.CanonicalID(req.ID)
	c.LogDevice(id)
	// The store does not know which gateway has a device until the first connection, so it is told here.
	if via := c.BridgeNameOf(id); via != "" {
		if err := c.Store.Remember(ctx, c.Tenant, id, "", via); err != nil {
			return nil, err
		}
	}
	return newDeviceResult(ctx, c, id, nil)
}

func putOnList(ctx context.Context, c *hub.OwnerCall, claim store.Claim) error {
	claim.DeviceID = ble.CanonicalID(claim.Spelling)
	claim.Name = ble.StorableText(claim.Name)
	if err := cmp.Or(ble.CheckID(claim.Spelling), makeRoom(ctx, c, claim.DeviceID)); err != nil {
		return err
	}
	return c.Store.Register(ctx, c.Tenant, claim)
}

// makeRoom keeps a tenant within maxRegistered. A removed device keeps its row in the store, so one of those is deleted
// if need be. The default tenant has no limit.
func makeRoom(ctx context.Context, c *hub.OwnerCall, id string) error {
	if c.Tenant == hub.DefaultTenant {
		return nil
	}
	stored, err := c.StoredDevices(ctx)
	isStored := slices.ContainsFunc(stored, func(d store.Device) bool { return d.DeviceID == id })
	if err != nil || len(stored) < maxRegistered || isStored {
		return err
	}
	for _, d := range stored {
		if d.Removed && !access.Level(d.Level).Includes(access.Read) {
			return c.Store.Forget(ctx, c.Tenant, d.DeviceID)
		}
	}
	return ble.Errorf(ble.ConfigError, "%d devices are registered already", len(stored)).
		WithHint("Remove some in the console.")
}

// AccessChange is a whole grant, as the REST API takes it.
type AccessChange struct {
	ID                 string   `json:"id"`
	Access             string   `json:"access,omitempty" jsonschema:"none, read, control or write. Leave it out to change only the rest."`
	MaxPercent         *float64 `json:"max_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"The cap on outputs that move or heat, 0 to 100. It is kept until it is changed."`
	MaxDurationSeconds *float64 `json:"max_duration_seconds,omitempty" minimum:"10" maximum:"3600" jsonschema:"The longest that one request may run, 10 to 3600. It is kept until it is changed."`
	Unlock             []string `json:"unlock,omitempty" jsonschema:"The locks to open. Any that is not named is closed."`
}

// SetAccess is Grant for a device that stays on the list, even at the level none.
var SetAccess = hub.DefineForOwner("grant", setAccess)

func setAccess(ctx context.Context, c *hub.OwnerCall, req AccessChange) (*DeviceResult, error) {
	whole := GrantRequest{"id:" + req.ID, req.Access, req.MaxPercent, req.MaxDurationSeconds, req.Unlock}
	g, err := whole.parseWhole()
	if err != nil {
		return nil, err
	}
	// An id that has been replaced must not come back on the list.
	newID, err := c.Store.RenamedTo(ctx, c.Tenant, g.DeviceID)
	if err != nil {
		return nil, err
	}
	g.DeviceID = cmp.Or(newID, g.DeviceID)
	if err := checkNotLoweringClass(ctx, c, g); err != nil {
		return nil, err
	}
	if err := putOnList(ctx, c, store.Claim{Spelling: g.DeviceID}); err != nil {
		return nil, err
	}
	device, notes, err := storeGrant(ctx, c, g)
	if err != nil {
		return nil, err
	}
	return newDeviceResult(ctx, c, device.DeviceID, notes)
}

// checkNotLoweringClass refuses to open the lock on a device's class, which only the command line may do. A grant names
// every unlock afresh, so it may still name that lock in order to keep it open.
func checkNotLoweringClass(ctx context.Context, c *hub.OwnerCall, g store.Grant) error {
	if !slices.Contains(g.Unlocks, drive.LowerClassLock) {
		return nil
	}
	rights, err := c.RightsTo(ctx, g.DeviceID)
	if err != nil || rights.IsUnlocked(drive.LowerClassLock) {
		return err
	}
	return ble.Errorf(ble.GuardDenied,
		"the lock %s opens only at the command line, so nothing was changed", drive.LowerClassLock).
		WithHint("If you are sure, run `gattkeeper grant %s %s` on the server.",
			target.ForShell(g.DeviceID), rights.FlagsToUnlock(drive.LowerClassLock))
}

// OneDevice names a registered device by its exact id.
type OneDevice struct {
	ID string `json:"id"`
}

// ErrNotRegistered is the cause of an error about a device that is not on the list, or a request that is not.
var ErrNotRegistered = errors.New("not registered")

// findOnList returns a device that is on the list. The call is logged under its id.
func findOnList(ctx context.Context, c *hub.OwnerCall, id string) (store.Device, error) {
	stored, err := c.StoredDevices(ctx)
	if err != nil {
		return store.Device{}, err
	}
	i := slices.IndexFunc(stored, func(d store.Device) bool { return d.DeviceID == ble.CanonicalID(id) && isOnList(d) })
	if i < 0 {
		return store.Device{}, ble.Errorf(ble.DeviceUnavailable, "%s is not a registered device", ble.Quote(id)).
			CausedBy(ErrNotRegistered).
			WithHint("List the devices to see their ids.")
	}
	c.LogDevice(stored[i].DeviceID)
	return stored[i], nil
}

// Remove revokes a device's grant, forgets its limits, stops it, and takes it off the list.
var Remove = hub.DefineForOwner("revoke", remove)

func remove(ctx context.Context, c *hub.OwnerCall, req OneDevice) (*DeviceResult, error) {
	device, err := findOnList(ctx, c, req.ID)
	if err != nil {
		return nil, err
	}
	c.LogDetail("removed from the list")
	device, _, err = decide(ctx, c, device.DeviceID, func(id string) error {
		return cmp.Or(storeNoAccess(ctx, c, id), c.Store.Remove(ctx, c.Tenant, id))
	})
	c.StopAndLetGo(ctx, device.DeviceID) // even if the store has failed
	if err != nil {
		return nil, err
	}
	return newDeviceResult(ctx, c, device.DeviceID, nil)
}
