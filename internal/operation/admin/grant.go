package admin

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// GrantRequest sets what agents may do with one device.
type GrantRequest struct {
	// Device is an exact id. A name is refused, since any device can claim one.
	Device string
	// Level is empty to change only the limits and unlocks.
	Level string
	// A limit that is nil keeps its value.
	MaxPercent, MaxDurationSeconds *float64
	Unlock                         []string
}

var lockName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)

func (req GrantRequest) parse() (g store.Grant, err error) {
	const mostUnlocks = 32
	g = store.Grant{MaxPercent: req.MaxPercent, MaxDurationSeconds: req.MaxDurationSeconds}
	if g.DeviceID, err = target.ExactID(req.Device); err != nil {
		return g, err
	}
	if req.Level == "" && req.MaxPercent == nil && req.MaxDurationSeconds == nil && len(req.Unlock) == 0 {
		return g, ble.Errorf(ble.ConfigError, "the grant names no level, limit or lock").
			WithHint("Add a level: read, control, write or none.")
	}
	if req.Level != "" {
		level, err := access.ParseLevel(req.Level)
		if err != nil {
			return g, err
		}
		g.Level = string(level)
	}
	if len(req.Unlock) > mostUnlocks {
		return g, ble.Errorf(ble.ConfigError,
			"%d locks are named, and no device has more than %d", len(req.Unlock), mostUnlocks)
	}
	if err := access.CheckLimits(req.MaxPercent, req.MaxDurationSeconds); err != nil {
		return g, err
	}
	for _, spelt := range req.Unlock {
		name := strings.ToLower(strings.TrimSpace(spelt))
		if !lockName.MatchString(name) {
			return g, ble.Errorf(ble.ConfigError, "%s is not the name of a lock", ble.Quote(name)).
				WithHint("Name one lock, such as firmware.")
		}
		g.Unlocks = append(g.Unlocks, name)
	}
	slices.Sort(g.Unlocks)
	g.Unlocks = slices.Compact(g.Unlocks)
	return g, nil
}

// GrantResult is the device's grant after the change, with notes that tell the owner what it means.
type GrantResult struct {
	results.Outcome
	Device KnownDevice `json:"device"`
	Notes  []string    `json:"notes"`
}

// Grant stores a grant. It needs no radio, and takes effect at once in the processes that are running.
var Grant = hub.DefineForOwner("grant", grant)

func grant(ctx context.Context, c *hub.OwnerCall, req GrantRequest) (*GrantResult, error) {
	g, err := req.parse()
	if err != nil {
		return nil, err
	}
	seen, routes, err := routesTo(ctx, c, g.DeviceID)
	if err != nil {
		return nil, err
	}
	if !seen && len(routes) > 0 && target.Parse(req.Device).Kind == target.Either {
		return nil, ble.Errorf(ble.ConfigError,
			"%s is reached through a gateway, where its identifier is %s", g.DeviceID, strings.Join(routes, " or ")).
			WithHint("Grant that identifier. For this machine's own radio, put id: before the address.")
	}
	device, notes, err := storeGrant(ctx, c, g)
	if err != nil {
		return nil, err
	}
	if !seen {
		notes = append(notes, neverSeen)
	}
	return &GrantResult{Device: newKnownDevice(device), Notes: notes}, nil
}

const neverSeen = "No device with this identifier has been used here yet. " +
	"Check it against `gattkeeper scan` or `gattkeeper devices`."

// routesTo reports whether a device has been used under an id, and lists the ids that it has through bridges.
func routesTo(ctx context.Context, c *hub.OwnerCall, id string) (seen bool, routes []string, err error) {
	devices, err := c.StoredDevices(ctx)
	for _, d := range devices {
		if d.DeviceID == id {
			seen = !d.LastSeen.IsZero()
		} else if ble.OwnID(d.DeviceID) == id {
			routes = append(routes, d.DeviceID)
		}
	}
	return seen, routes, err
}

// storeGrant returns the device as it now stands, and notes that say what the grant means.
func storeGrant(ctx context.Context, c *hub.OwnerCall, g store.Grant) (_ store.Device, notes []string, _ error) {
	c.LogDevice(g.DeviceID)
	c.LogDetail(describeGrant(g))
	before, err := storedDevice(ctx, c, g.DeviceID)
	if err != nil {
		return store.Device{}, nil, err
	}
	known := profileNamed(c.Call, before.Profile)
	// A profile that only locks a device cannot know which locks an owner's profile for it has.
	if known != nil && known.Drives() {
		locks := append(locksOf(known), profile.LowerClassLock)
		for _, name := range g.Unlocks {
			if !slices.Contains(locks, name) {
				return store.Device{}, nil, ble.Errorf(ble.ConfigError,
					"this device has no lock %s, so nothing was changed", ble.Quote(name)).
					WithHint("%s", spelling.Hint(name, locks))
			}
		}
	}
	modelNotes, confirmed := nameAssumedModel(c.Call, before, g)
	if confirmed != "" {
		g.ConfirmedProfile = confirmed
		c.LogDetail(describeGrant(g) + ", as " + confirmed)
	}
	notes = append(grantNotes(ctx, c, g, known), modelNotes...)
	device, more, err := decide(ctx, c, g.DeviceID, func(id string) error {
		g.DeviceID = id
		return c.Store.SetGrant(ctx, c.Tenant, g)
	})
	return device, append(notes, more...), err
}

func describeGrant(g store.Grant) string {
	parts := strings.Fields(g.Level)
	if g.MaxPercent != nil {
		parts = append(parts, fmt.Sprintf("max %v%%", *g.MaxPercent))
	}
	if g.MaxDurationSeconds != nil {
		parts = append(parts, fmt.Sprintf("max %v s", *g.MaxDurationSeconds))
	}
	for _, name := range g.Unlocks {
		parts = append(parts, "unlock "+name)
	}
	return strings.Join(parts, ", ")
}

// RevokeRequest sets a device's level to none.
type RevokeRequest struct {
	Device string
	// Forget removes the device instead, which leaves it at each process's default level.
	Forget bool
}

// Revoke takes all access away. It stores the level none, and does not delete the grant, because a process's default
// level may be higher than what was granted.
var Revoke = hub.DefineForOwner("revoke", revoke)

func revoke(ctx context.Context, c *hub.OwnerCall, req RevokeRequest) (*GrantResult, error) {
	id, err := target.ExactID(req.Device)
	if err != nil {
		return nil, err
	}
	c.LogDevice(id)
	notes := []string{}
	withdraw := func(id string) error { return storeNoAccess(ctx, c, id) }
	if req.Forget {
		c.LogDetail("forget")
		withdraw = func(id string) error { return c.Store.Forget(ctx, c.Tenant, id) }
		notes = append(notes,
			"With no grant, agents have the level that --access gives them, which is read unless you set it.")
	}
	// A failure along the way must not keep the rest from being revoked.
	seen, routes, err := routesTo(ctx, c, id)
	for _, route := range routes {
		err = cmp.Or(err, withdraw(route))
		notes = append(notes, "The same goes for "+route+", which is this device through a gateway.")
	}
	if !seen && len(routes) == 0 {
		notes = append(notes, neverSeen)
	}
	device, more, failure := decide(ctx, c, id, withdraw)
	return &GrantResult{Device: newKnownDevice(device), Notes: append(notes, more...)}, cmp.Or(err, failure)
}

func storeNoAccess(ctx context.Context, c *hub.OwnerCall, id string) error {
	return c.Store.SetGrant(ctx, c.Tenant, store.Grant{DeviceID: id, Level: string(access.None)})
}

// decide applies the owner's decision to a device, and returns the device as it then stands. If pairing has given the
// device a new id, which the owner may never have seen, the decision applies there too.
func decide(
	ctx context.Context, c *hub.OwnerCall, id string, apply func(id string) error,
) (_ store.Device, notes []string, _ error) {
	newID, err := c.Store.RenamedTo(ctx, c.Tenant, id)
	if err == nil {
		err = apply(id)
	}
	if err == nil && newID != "" {
		note := fmt.Sprintf("Since it was paired, %s has the identifier %s; this applies to both.", id, newID)
		notes = append(notes, note)
		id = newID
		c.LogDevice(id)
		err = apply(id)
	}
	c.Grants.NoteChange()
	if err != nil {
		return store.Device{Grant: store.Grant{DeviceID: id}}, nil, err
	}
	for _, dir := range c.OtherDirsInUse() {
		notes = append(notes, "A Gattkeeper process is running with the data directory "+dir+
			", whose grants are its own. To change those, repeat this with --data-dir.")
	}
	device, err := storedDevice(ctx, c, id)
	return device, notes, err
}

// storedDevice returns a device from the store. If the store does not know it, only the id is set.
func storedDevice(ctx context.Context, c *hub.OwnerCall, id string) (store.Device, error) {
	devices, err := c.StoredDevices(ctx)
	if i := slices.IndexFunc(devices, func(d store.Device) bool { return d.DeviceID == id }); i >= 0 {
		return devices[i], err
	}
	return store.Device{Grant: store.Grant{DeviceID: id}}, err
}

// KnownDevice is a device as the owner sees it.
type KnownDevice struct {
	Identifier string  `json:"identifier"`
	Name       *string `json:"name"`
	// Access is nil for a device with no grant.
	Access             *string  `json:"access"`
	MaxPercent         *float64 `json:"max_percent"`
	MaxDurationSeconds *float64 `json:"max_duration_seconds"`
	Unlocks            []string `json:"unlocks"`
	LastSeen           *string  `json:"last_seen"`
	// Requested is the access that an agent has asked for, as the arguments of `gattkeeper grant` that would allow it.
	Requested *string `json:"requested"`
}

func newKnownDevice(d store.Device) KnownDevice {
	known := KnownDevice{
		Identifier:         d.DeviceID,
		Name:               results.OrNull(d.Name),
		Access:             results.OrNull(d.Level),
		Requested:          results.OrNull(d.Requested),
		MaxPercent:         d.MaxPercent,
		MaxDurationSeconds: d.MaxDurationSeconds,
		Unlocks:            append([]string{}, d.Unlocks...),
	}
	if !d.LastSeen.IsZero() {
		known.LastSeen = new(ble.Timestamp(d.LastSeen))
	}
	return known
}

// DevicesResult lists the devices that have a grant, were used, or were asked for.
type DevicesResult struct {
	results.Outcome
	Count   int           `json:"count"`
	Devices []KnownDevice `json:"devices"`
}

// Devices lists what the store knows. It needs no radio.
var Devices = hub.DefineForOwner("devices", listStored)

func listStored(ctx context.Context, c *hub.OwnerCall, _ hub.NoParameters) (*DevicesResult, error) {
	devices, err := c.StoredDevices(ctx)
	return &DevicesResult{Count: len(devices), Devices: lists.Map(devices, newKnownDevice)}, err
}
