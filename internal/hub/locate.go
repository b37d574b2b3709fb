package hub

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// selector is how a request names a device: id:X, name:X, or a bare X that may be either.
type selector struct {
	kind, value string
}

func parseSelector(text string) selector {
	prefix, rest, found := strings.Cut(strings.TrimSpace(text), ":")
	if kind := strings.ToLower(prefix); found && (kind == "id" || kind == "name") {
		return selector{kind, strings.TrimSpace(rest)}
	}
	return selector{value: strings.TrimSpace(text)}
}

// looksLikeID knows addresses, and the UUIDs that macOS gives in their place.
func looksLikeID(text string) bool {
	const uuidLength = 36
	_, isAddress := ble.Address(text)
	text, _ = ble.CutBridge(text)
	_, err := ble.ParseUUID(text)
	return isAddress || err == nil && len(text) == uuidLength
}

// isID reports that the selector is meant as an identifier.
func (s selector) isID() bool {
	return s.value != "" && (s.kind == "id" || s.kind == "" && looksLikeID(s.value))
}

// matchesID lets an address stand for that device through any gateway.
func (s selector) matchesID(id string) bool {
	_, isAddress := ble.Address(id)
	return s.isExactly(id) || isAddress && s.isExactly(ble.OwnID(id))
}

func (s selector) isExactly(id string) bool {
	return s.kind != "name" && ble.CanonicalID(s.value) == ble.CanonicalID(id)
}

// matchesName never lets a device stand in for another by taking its address as a name.
func (s selector) matchesName(name string) bool {
	return name != "" && (s.kind == "name" || !looksLikeID(s.value)) && foldName(name) == foldName(s.value)
}

func (s selector) matchesNameOf(adv ble.Advertisement) bool {
	return s.matchesName(adv.Name) || s.matchesName(adv.SystemName)
}

// foldName compares names as people see them, which is without their invisible
// characters, and with one kind of space.
func foldName(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(ble.CleanText(name)), " "))
}

// locate sets the call's device: one that is connected, or else one found by scanning.
func (c *call) locate(ctx context.Context, target Target) (err error) {
	if c.timeout, err = c.positiveSeconds("timeout", target.Timeout); err != nil {
		return err
	}
	if pinned := c.caller.Connection; pinned != nil {
		c.device, c.recording = pinned.device, pinned.recording
		return nil
	}
	wanted := parseSelector(target.Device)
	if wanted.value == "" {
		return ble.Errorf(ble.ConfigError, "the device is empty").WithHint("Give an identifier or a name from a scan.")
	}
	if c.recording, err = c.hub.recordingFor(wanted); err != nil {
		return err
	}
	if wanted.value == RecordedDevice && c.recording != nil {
		wanted = selector{"id", c.recording.DeviceID()}
	}
	if err := c.hub.followRenames(ctx); err != nil {
		return err
	}
	if adv, ok := c.hub.connectedDevice(wanted); ok && c.considers(adv) {
		c.device = adv
		return nil
	}
	c.announce("Looking for %s", storable(wanted.value))
	seen, err := c.search(ctx, wanted)
	if err != nil {
		return err
	}
	return c.choose(ctx, wanted, target.Device, seen)
}

func (c *call) considers(adv ble.Advertisement) bool { return c.among == nil || c.among(adv) }

// search scans until it sees the identifier, or for a moment after it sees the name.
func (c *call) search(ctx context.Context, wanted selector) (sightings, error) {
	searching, stop := context.WithTimeout(ctx, c.timeout)
	defer stop()
	seen := c.hub.connectedDevices()
	maps.DeleteFunc(seen, func(_ string, adv ble.Advertisement) bool { return !c.considers(adv) })
	var twinTimer *time.Timer
	consider := func(adv ble.Advertisement) {
		if wanted.isExactly(adv.ID) {
			stop()
		} else if (wanted.matchesID(adv.ID) || wanted.kind != "id" && wanted.matchesNameOf(adv)) && twinTimer == nil {
			twinTimer = time.AfterFunc(twinWait, stop)
		}
	}
	// Connecting can replace a name with the one in the GATT table, so ours stands.
	held := maps.Clone(seen)
	for _, adv := range held {
		consider(adv)
	}
	err := c.radio().Scan(searching, func(adv ble.Advertisement) {
		if _, ok := held[adv.ID]; !ok && c.considers(adv) {
			seen.add(adv)
			consider(adv)
		}
	})
	if twinTimer != nil {
		twinTimer.Stop()
	}
	if err != nil {
		return nil, err
	}
	return seen, ctx.Err()
}

// bestRoutes lists the devices that match. Of one that several radios hear, it takes the route
// that the caller is allowed most on, then one that is connected, and then the strongest signal.
func (c *call) bestRoutes(ctx context.Context, wanted selector, seen sightings) (best []ble.Advertisement) {
	routes := map[string][]ble.Advertisement{}
	for id, adv := range seen {
		if wanted.matchesID(id) || wanted.matchesNameOf(adv) {
			if _, isAddress := ble.Address(id); isAddress {
				id = ble.OwnID(id)
			}
			routes[id] = append(routes[id], adv)
		}
	}
	allowed := func(adv ble.Advertisement) int {
		current, _ := c.hub.accessTo(ctx, adv.ID) // none, if the store fails
		return slices.Index(levels, string(current.level))
	}
	for _, each := range routes {
		if i := slices.IndexFunc(each, func(adv ble.Advertisement) bool { return wanted.isExactly(adv.ID) }); i >= 0 {
			return each[i : i+1]
		}
		best = append(best, slices.MaxFunc(each, func(a, b ble.Advertisement) int {
			return cmp.Or(cmp.Compare(allowed(a), allowed(b)), cmp.Compare(strength(a), strength(b)), cmp.Compare(b.ID, a.ID))
		}))
	}
	return best
}

func (c *call) choose(ctx context.Context, wanted selector, given string, seen sightings) error {
	var named []string
	for _, adv := range c.bestRoutes(ctx, wanted, seen) {
		if wanted.matchesID(adv.ID) {
			c.device, c.foundAs = adv, ble.CanonicalID(wanted.value)
			return nil
		}
		named = append(named, adv.ID)
	}
	slices.Sort(named)
	const mostCandidates = 50
	switch len(named) {
	case 0:
		return ble.Errorf(ble.DeviceUnavailable, "no device matches %s, of the %d in range", ble.Quote(given), len(seen)).Retry().
			With("selector", storable(given)).With("observed", c.strongest(ctx, seen, &budget{room: c.caller.ResultBytes / 2}))
	case 1:
		c.device, c.foundAs = seen[named[0]], foldName(wanted.value)
		return nil
	default:
		listed := named[:min(len(named), mostCandidates)]
		return ble.Errorf(ble.DeviceUnavailable, "%d devices are named %s: %s", len(named), ble.Quote(wanted.value), strings.Join(listed, ", ")).
			With("selector", storable(given)).With("candidates", listed).WithHint("Choose one by its identifier.")
	}
}
