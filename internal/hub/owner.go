package hub

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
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

// RevokeRequest sets a device's level to none.
type RevokeRequest struct {
	Device string
	// Forget removes the device instead, which leaves it at each process's default level.
	Forget bool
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
	// Requested is the end of the grant command that an agent has asked for.
	Requested *string `json:"requested"`
}

// GrantResult is the grant as it now stands.
type GrantResult struct {
	Outcome
	Device KnownDevice `json:"device"`
	Notes  []string    `json:"notes"`
}

// DevicesRequest has no parameters.
type DevicesRequest struct{}

// DevicesResult lists the devices that have a grant, were used, or were asked for.
type DevicesResult struct {
	Outcome
	Count   int           `json:"count"`
	Devices []KnownDevice `json:"devices"`
}

// asOwner is perform for what no agent may do.
func asOwner[R Result](ctx context.Context, h *Hub, caller Caller, operation string, body func(context.Context, *call) (R, error)) (R, error) {
	if !caller.Owner {
		var none R
		return none, ble.Errorf(ble.GuardDenied, "only the owner may use %s", operation)
	}
	return perform(ctx, h, caller, operation, body)
}

// exactID reads a selector that must name one device with no radio's help.
func exactID(text string) (string, error) {
	if s := parseSelector(text); s.isID() {
		return ble.CanonicalID(s.value), nil
	}
	return "", ble.Errorf(ble.ConfigError, "%s is not a device identifier, and a name is not enough: any device can claim one", ble.Quote(text)).
		WithHint("Take the identifier from `gattkeeper devices` or `gattkeeper scan`; put id: before one that is not an address.")
}

var lockName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)

func (req GrantRequest) parse() (g store.Grant, err error) {
	if g.DeviceID, err = exactID(req.Device); err != nil {
		return g, err
	}
	g.MaxPercent, g.MaxDurationSeconds = req.MaxPercent, req.MaxDurationSeconds
	if req.Level == "" && req.MaxPercent == nil && req.MaxDurationSeconds == nil && len(req.Unlock) == 0 {
		return g, ble.Errorf(ble.ConfigError, "the grant names no level, limit or lock").WithHint("Add a level: read, control, write or none.")
	} else if req.Level != "" {
		level, err := ParseLevel(req.Level)
		if err != nil {
			return g, err
		}
		g.Level = string(level)
	}
	const mostUnlocks = 32
	if len(req.Unlock) > mostUnlocks {
		return g, ble.Errorf(ble.ConfigError, "%d locks are named, and no device has more than %d", len(req.Unlock), mostUnlocks)
	}
	if err := CheckLimits(req.MaxPercent, req.MaxDurationSeconds); err != nil {
		return g, err
	}
	for _, name := range req.Unlock {
		if name = strings.ToLower(strings.TrimSpace(name)); !lockName.MatchString(name) {
			return g, ble.Errorf(ble.ConfigError, "%s is not the name of a lock", ble.Quote(name)).WithHint("Name one lock, such as firmware.")
		}
		g.Unlocks = append(g.Unlocks, name)
	}
	slices.Sort(g.Unlocks)
	g.Unlocks = slices.Compact(g.Unlocks)
	return g, nil
}

// Grant stores a grant. It needs no radio, and counts at once in running processes.
func (h *Hub) Grant(ctx context.Context, caller Caller, req GrantRequest) (*GrantResult, error) {
	return asOwner(ctx, h, caller, "grant", func(ctx context.Context, c *call) (*GrantResult, error) {
		grant, err := req.parse()
		if err != nil {
			return nil, err
		}
		seen, routes, err := h.routesTo(ctx, grant.DeviceID)
		if err != nil {
			return nil, err
		} else if !seen && len(routes) > 0 && parseSelector(req.Device).kind == "" {
			return nil, ble.Errorf(ble.ConfigError, "%s is reached through a gateway, where its identifier is %s", grant.DeviceID, strings.Join(routes, " or ")).
				WithHint("Grant that identifier. For this machine's own radio, put id: before the address.")
		}
		result, err := c.grant(ctx, grant)
		if err == nil && !seen {
			result.Notes = append(result.Notes, neverSeen)
		}
		return result, err
	})
}

const neverSeen = "No device with this identifier has been used here yet. Check it against `gattkeeper scan` or `gattkeeper devices`."

// routesTo reports whether a device has been used under an id, and lists its ids through bridges.
func (h *Hub) routesTo(ctx context.Context, id string) (seen bool, routes []string, err error) {
	devices, err := h.store.Devices(ctx, h.tenant)
	for _, d := range devices {
		if d.DeviceID == id {
			seen = !d.LastSeen.IsZero()
		} else if ble.OwnID(d.DeviceID) == id {
			routes = append(routes, d.DeviceID)
		}
	}
	return seen, routes, err
}

func (c *call) grant(ctx context.Context, grant store.Grant) (*GrantResult, error) {
	c.device.ID, c.detail = grant.DeviceID, describeGrant(grant)
	known := c.knownProfile(ctx)
	locks := append(locksOf(known), profile.LowerClassLock)
	for _, name := range grant.Unlocks {
		// A lock-only profile does not know the hazards of an owner's profile for the same device.
		if known != nil && known.Drives() && !slices.Contains(locks, name) {
			return nil, ble.Errorf(ble.ConfigError, "this device has no lock %s, so nothing was changed", ble.Quote(name)).WithHint("%s", spelling.Hint(name, locks))
		}
	}
	modelNotes, confirmed, err := c.nameAssumedModel(ctx, grant)
	if err != nil {
		return nil, err
	}
	if confirmed != "" {
		grant.ConfirmedProfile, c.detail = confirmed, c.detail+", as "+confirmed
	}
	return c.decide(ctx, append(c.grantNotes(ctx, grant), modelNotes...), func(id string) error {
		grant.DeviceID = id
		return c.hub.store.SetGrant(ctx, c.hub.tenant, grant)
	})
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

// grantNotes says what a grant amounts to.
func (c *call) grantNotes(ctx context.Context, g store.Grant) []string {
	notes := []string{}
	if Level(g.Level) == Write {
		notes = append(notes, "Raw writes are neither capped nor timed: an agent can send this device any bytes.")
	}
	known := c.knownProfile(ctx)
	for _, name := range g.Unlocks {
		notes = append(notes, cmp.Or(map[string]string{
			firmwareLock: "Firmware-update endpoints are unlocked; a wrong write there can leave the device unusable.",
			rawLock:      "Raw writes are unlocked; they bypass the cap and the timer, and what they start runs until someone stops it.",
			profile.LowerClassLock: "Your own profile now decides this device's class. What it calls benign has no cap and no timer, " +
				"and Stop may not end it.",
		}[name], fmt.Sprintf("Any hazard output or command with the lock %q can now be driven.", name)))
	}
	current, err := c.hub.accessTo(ctx, g.DeviceID)
	if err != nil || g.MaxPercent == nil && !Level(g.Level).includes(Control) {
		return notes
	}
	if known != nil && known.LockOnly() != "" {
		return append(notes, fmt.Sprintf("The profile %s (%s) locks this device, and does not drive it.", known.ID, known.Name))
	}
	current.maxPercent, current.unlocks = *cmp.Or(g.MaxPercent, &current.maxPercent), g.Unlocks
	return append(notes, reachableSteps(known, current)...)
}

// knownProfile is nil until the device has been connected to, and for one that neither moves nor heats.
func (c *call) knownProfile(ctx context.Context) *profile.Profile {
	id, _ := c.hub.store.Profile(ctx, c.hub.tenant, c.device.ID) // it is only for notes
	if profiles, err := c.hub.profiles(); err == nil {
		return profiles.Named(id)
	}
	return nil
}

func locksOf(p *profile.Profile) []string {
	locks := []string{rawLock, firmwareLock}
	if p == nil {
		return locks
	}
	for _, variant := range p.Variants() {
		locks = append(locks, convert(variant.Outputs, func(o profile.Output) string { return o.Lock })...)
		locks = append(locks, convert(variant.Commands, func(c profile.Command) string { return c.Lock })...)
	}
	slices.Sort(locks)
	return slices.DeleteFunc(slices.Compact(locks), func(lock string) bool { return lock == "" })
}

func reachableSteps(known *profile.Profile, current access) (notes []string) {
	if known != nil {
		for _, variant := range known.Variants() {
			for _, output := range variant.Outputs {
				note := fmt.Sprintf("%s: a cap of %v%% reaches %d of its %d steps.", output.Name, current.maxPercent, output.Reachable(current.maxPercent), output.Steps)
				if output.Lock != "" && !slices.Contains(current.unlocks, output.Lock) {
					note = output.Name + ": locked."
				}
				if output.Steps > 0 && !output.Undrivable && output.Class != profile.Benign && !slices.Contains(notes, note) {
					notes = append(notes, note)
				}
			}
		}
	}
	if notes == nil {
		notes = []string{fmt.Sprintf("Outputs that move or heat are capped at %v%%; `gattkeeper status --device` shows the steps that this leaves.", current.maxPercent)}
	}
	return notes
}

// Revoke takes all access away. It stores the level none rather than deleting the
// grant, because a process's default level may be higher than what was granted.
func (h *Hub) Revoke(ctx context.Context, caller Caller, req RevokeRequest) (*GrantResult, error) {
	return asOwner(ctx, h, caller, "revoke", func(ctx context.Context, c *call) (_ *GrantResult, err error) {
		if c.device.ID, err = exactID(req.Device); err != nil {
			return nil, err
		}
		notes, withdraw := []string{}, func(id string) error {
			return h.store.SetGrant(ctx, h.tenant, store.Grant{DeviceID: id, Level: string(None)})
		}
		if req.Forget {
			c.detail, withdraw = "forget", func(id string) error { return h.store.Forget(ctx, h.tenant, id) }
			notes = append(notes, "With no grant, agents have the level that --access gives them, which is read unless you set it.")
		}
		seen, routes, err := h.routesTo(ctx, c.device.ID)
		for _, id := range routes {
			err, notes = cmp.Or(err, withdraw(id)), append(notes, "The same goes for "+id+", which is this device through a gateway.")
		}
		if !seen && len(routes) == 0 {
			notes = append(notes, neverSeen)
		}
		result, failure := c.decide(ctx, notes, withdraw)
		return result, cmp.Or(err, failure)
	})
}

// decide applies the owner's decision to the call's device. If pairing has given the
// device a new id, which the owner may never have seen, it applies there too.
func (c *call) decide(ctx context.Context, notes []string, apply func(id string) error) (*GrantResult, error) {
	identity, err := c.hub.store.RenamedTo(ctx, c.hub.tenant, c.device.ID)
	if err == nil {
		err = apply(c.device.ID)
	}
	if err == nil && identity != "" {
		notes = append(notes, fmt.Sprintf("Since it was paired, %s has the identifier %s; this applies to both.", c.device.ID, identity))
		c.device.ID, err = identity, apply(identity)
	}
	c.hub.noteAccessChanged()
	if err != nil {
		return nil, err
	}
	device, err := c.storedDevice(ctx)
	return &GrantResult{Device: newKnownDevice(device), Notes: append(notes, c.hub.notesOnOtherDirs()...)}, err
}

func (c *call) storedDevice(ctx context.Context) (store.Device, error) {
	devices, err := c.hub.store.Devices(ctx, c.hub.tenant)
	if i := slices.IndexFunc(devices, func(d store.Device) bool { return d.DeviceID == c.device.ID }); i >= 0 {
		return devices[i], err
	}
	return store.Device{Grant: store.Grant{DeviceID: c.device.ID}}, err
}

// Devices lists what the store knows. It needs no radio.
func (h *Hub) Devices(ctx context.Context, caller Caller, _ DevicesRequest) (*DevicesResult, error) {
	return asOwner(ctx, h, caller, "devices", func(ctx context.Context, _ *call) (*DevicesResult, error) {
		devices, err := h.store.Devices(ctx, h.tenant)
		return &DevicesResult{Count: len(devices), Devices: convert(devices, newKnownDevice)}, err
	})
}

func newKnownDevice(d store.Device) KnownDevice {
	known := KnownDevice{
		Identifier: d.DeviceID, Name: orNull(d.Name), Access: orNull(d.Level), Requested: orNull(d.Requested),
		MaxPercent: d.MaxPercent, MaxDurationSeconds: d.MaxDurationSeconds, Unlocks: append([]string{}, d.Unlocks...),
	}
	if !d.LastSeen.IsZero() {
		known.LastSeen = new(ble.Timestamp(d.LastSeen))
	}
	return known
}
