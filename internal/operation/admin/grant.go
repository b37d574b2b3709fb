package admin

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/store"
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

// parseWhole is parse for a request that is a whole grant, and so must name something.
func (req GrantRequest) parseWhole() (store.Grant, error) {
	g, err := req.parse()
	if err == nil && describeGrant(g) == "" {
		return g, ble.Errorf(ble.ConfigError, "the grant names no level, limit or lock").
			WithHint("Add a level: read, control, write or none.")
	}
	return g, err
}

func (req GrantRequest) parse() (g store.Grant, err error) {
	const mostUnlocks = 32
	g = store.Grant{MaxPercent: req.MaxPercent, MaxDurationSeconds: req.MaxDurationSeconds}
	if g.DeviceID, err = target.ExactID(req.Device); err != nil {
		return g, err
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
	g, err := req.parseWhole()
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
	before, all, err := storedDevice(ctx, c, g.DeviceID)
	if err != nil {
		return store.Device{}, nil, err
	}
	known := profileNamed(c.Call, before.Profile)
	// A profile that only locks a device cannot know which locks an owner's profile for it has.
	if known != nil && known.Drives() {
		locks := append(locksOf(known), drive.LowerClassLock)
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
	if earlier := earlierDevices(before, missingDevices(c.Call, all)); len(earlier) == 0 {
		err = c.Store.Settle(ctx, c.Tenant, g.DeviceID)
	} else if keepEarlierLimits(&g, c.Know(before), earlier) {
		modelNotes = append(modelNotes, "This may be an earlier device under a new identifier, "+
			"so it starts with that one's lower limits. The console asks which device it is.")
	}
	if err != nil {
		return store.Device{}, nil, err
	}
	notes = append(grantNotes(ctx, c, g, before), modelNotes...)
	device, more, err := decide(ctx, c, g.DeviceID, func(id string) error {
		g.DeviceID = id
		return setGrant(ctx, c, g)
	})
	if access.Level(g.Level) == access.None || leavesWrite(before, g) {
		more = append(more, stopRawWrite(ctx, c, device.DeviceID)...)
	}
	return device, append(notes, more...), err
}

// leavesWrite reports whether a grant takes a device from the level write to a lower one.
func leavesWrite(before store.Device, g store.Grant) bool {
	return access.Level(before.Level) == access.Write && g.Level != "" && access.Level(g.Level) != access.Write
}

// setGrant stores a grant, and removes the requests that it answers.
func setGrant(ctx context.Context, c *hub.OwnerCall, g store.Grant) error {
	if err := c.Store.SetGrant(ctx, c.Tenant, g); err != nil {
		return err
	}
	return dropAnswered(ctx, c, g)
}

// stopRawWrite is called when agents lose the right to send a device raw writes. A program notices that by itself, but
// what a raw write started runs until it is stopped. It returns a note if the device may still be running.
func stopRawWrite(ctx context.Context, c *hub.OwnerCall, id string) (notes []string) {
	if !c.ActivityOf(id).Untimed {
		return nil
	}
	stop := hub.StopDeviceRequest{Device: "id:" + id, Reason: "Access was taken away after a raw write."}
	if result, err := hub.StopDevice.Run(ctx, c.Hub(), c.Caller, stop); err != nil || result.Error != nil {
		return []string{"It has taken a raw write, and its stop is unconfirmed. Turn it off by hand."}
	}
	return nil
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
	var notes []string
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
		notes = append(notes, stopRawWrite(ctx, c, route)...)
		notes = append(notes, "The same goes for "+route+", which is this device through a gateway.")
	}
	if !seen && len(routes) == 0 {
		notes = append(notes, neverSeen)
	}
	device, more, failure := decide(ctx, c, id, withdraw)
	notes = slices.Concat(notes, more, stopRawWrite(ctx, c, device.DeviceID))
	return &GrantResult{Device: newKnownDevice(device), Notes: append([]string{}, notes...)}, cmp.Or(err, failure)
}

func storeNoAccess(ctx context.Context, c *hub.OwnerCall, id string) error {
	return setGrant(ctx, c, store.Grant{DeviceID: id, Level: string(access.None)})
}

// decide applies the owner's decision to a device, and returns the device as it then stands. If the device has a new
// id, as after pairing, which the owner may never have seen, the decision applies there too.
func decide(
	ctx context.Context, c *hub.OwnerCall, id string, apply func(id string) error,
) (_ store.Device, notes []string, _ error) {
	newID, err := c.Store.RenamedTo(ctx, c.Tenant, id)
	if err == nil {
		err = apply(id)
	}
	if err == nil && newID != "" {
		note := fmt.Sprintf("%s now has the identifier %s; this applies to both.", id, newID)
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
	device, _, err := storedDevice(ctx, c, id)
	return device, notes, err
}

// storedDevice returns a device from the store, and all the others. If the store does not know it, only its id is set.
func storedDevice(ctx context.Context, c *hub.OwnerCall, id string) (_ store.Device, all []store.Device, _ error) {
	all, err := c.StoredDevices(ctx)
	if i := slices.IndexFunc(all, func(d store.Device) bool { return d.DeviceID == id }); i >= 0 {
		return all[i], all, err
	}
	return store.Device{Grant: store.Grant{DeviceID: id}}, all, err
}
