package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// A browser may give a device a new id at each visit, and a device may change its own address. Nothing proves that the
// new id is the old device, since any unit of that model looks the same. So the owner is asked, and no access passes
// from one id to another without their answer.

// EarlierDevice is a device that a newer one may be, with what a yes would carry over.
type EarlierDevice struct {
	ID                 string       `json:"id"`
	Nickname           string       `json:"nickname,omitempty"`
	Access             access.Level `json:"access"`
	MaxPercent         float64      `json:"max_percent"`
	MaxDurationSeconds float64      `json:"max_duration_seconds"`
	LastSeen           string       `json:"last_seen"`
	// MayBeRunning says that it is owed a stop, or has had a raw write and no stop since.
	MayBeRunning bool `json:"may_be_running,omitempty"`
}

func newEarlierDevice(c *hub.Call, d hub.Known) EarlierDevice {
	return EarlierDevice{
		ID:                 d.Spelling,
		Nickname:           d.Nickname,
		Access:             carriedLevel(d.Rights.Level),
		MaxPercent:         d.Rights.Cap,
		MaxDurationSeconds: d.Rights.MaxDuration.Seconds(),
		LastSeen:           ble.Timestamp(d.LastSeen),
		MayBeRunning:       mayBeRunning(c, d.Device),
	}
}

// carriedLevel is the level that a yes carries over. Raw writes, like locks, have to be allowed afresh.
func carriedLevel(level access.Level) access.Level {
	if level == access.Write {
		return access.Control
	}
	return level
}

// missingDevices lists the devices that are not present, and so may come back under a new id, the latest first.
func missingDevices(c *hub.Call, all []store.Device) (missing []hub.Known) {
	for _, d := range all {
		// A device of the machine's own radio that has no settings has nothing worth a question.
		isWorthAsking := isOnList(d) && (hasSettings(d) || d.Via != "" && !isUnanswered(d, all))
		if !isWorthAsking && !mayBeRunning(c, d) {
			continue
		}
		if known := c.Know(d); !isPresent(c, known) {
			missing = append(missing, known)
		}
	}
	slices.SortFunc(missing, func(a, b hub.Known) int { return b.LastSeen.Compare(a.LastSeen) })
	return missing
}

// earlierDevices lists those of the missing devices that d may be. It is empty if there is nothing to ask.
func earlierDevices(d store.Device, missing []hub.Known) (earlier []hub.Known) {
	if d.Settled {
		return nil
	}
	for _, other := range missing {
		if couldHaveBecome(other.Device, d) {
			earlier = append(earlier, other)
		}
	}
	return earlier
}

// couldHaveBecome reports whether two devices look alike, and the first has not been seen since the second appeared.
// One address through two routes does not count: each route has its own grant.
func couldHaveBecome(earlier, later store.Device) bool {
	if !earlier.LastSeen.Before(later.FirstSeen) || earlier.LastSeen.IsZero() {
		return false
	}
	looksAlike := earlier.Name == later.Name &&
		(later.Name != "" || len(later.Services) > 0 && slices.Equal(earlier.Services, later.Services))
	return looksAlike && ble.OwnID(earlier.DeviceID) != ble.OwnID(later.DeviceID)
}

func hasSettings(d store.Device) bool {
	hasLimits := d.MaxPercent != nil || d.MaxDurationSeconds != nil
	return hasLimits || d.Nickname != "" || access.Level(d.Level).Includes(access.Read)
}

// isUnanswered reports whether d came after a device like it, and the owner has neither answered nor set anything.
func isUnanswered(d store.Device, all []store.Device) bool {
	cameBefore := func(other store.Device) bool { return isOnList(other) && couldHaveBecome(other, d) }
	return !d.Settled && !hasSettings(d) && slices.ContainsFunc(all, cameBefore)
}

func isPresent(c *hub.Call, d hub.Known) bool {
	return d.Connected || d.Held || c.ActivityOf(d.DeviceID).Running != nil
}

func mayBeRunning(c *hub.Call, d store.Device) bool {
	activity := c.ActivityOf(d.DeviceID)
	return activity.StopUnconfirmed || activity.Untimed
}

// keepEarlierLimits is for a grant to a device whose question is open. Where neither the grant nor the device has a
// limit, it adds the lowest that any of the earlier devices has, unless the default is lower still. It reports whether
// it added any.
func keepEarlierLimits(g *store.Grant, d hub.Known, earlier []hub.Known) (added bool) {
	lowestCap, shortestRun := d.Rights.Cap, d.Rights.MaxDuration
	for _, e := range earlier {
		lowestCap, shortestRun = min(lowestCap, e.Rights.Cap), min(shortestRun, e.Rights.MaxDuration)
	}
	if g.MaxPercent == nil && d.MaxPercent == nil && lowestCap < d.Rights.Cap {
		g.MaxPercent, added = &lowestCap, true
	}
	if g.MaxDurationSeconds == nil && d.MaxDurationSeconds == nil && shortestRun < d.Rights.MaxDuration {
		g.MaxDurationSeconds, added = new(shortestRun.Seconds()), true
	}
	return added
}

// IdentityAnswer is the owner's answer to "Is this your …?".
type IdentityAnswer struct {
	ID     string `json:"id"`
	SameAs string `json:"same_as,omitempty" jsonschema:"The id of the device in its may_be that it is. Leave it out to say that it is none of them."`
}

// Identify takes the owner's word for which device this is. If it is an earlier one, it takes over that one's access,
// limits, nickname, history and any owed stop, and the earlier id leaves the list.
var Identify = hub.DefineForOwner("identify", identify)

func identify(ctx context.Context, c *hub.OwnerCall, req IdentityAnswer) (*DeviceResult, error) {
	device, err := findOnList(ctx, c, req.ID)
	if err != nil {
		return nil, err
	}
	all, err := c.StoredDevices(ctx)
	if err != nil {
		return nil, err
	}
	sameAs := ble.CanonicalID(req.SameAs)
	earlier := earlierDevices(device, missingDevices(c.Call, all))
	switch i := slices.IndexFunc(earlier, func(e hub.Known) bool { return e.DeviceID == sameAs }); {
	case sameAs == "":
		c.LogDetail("a new one")
		err = c.Store.Settle(ctx, c.Tenant, device.DeviceID)
	case slices.Contains(device.EarlierIDs, sameAs):
		c.LogNothingForOwner() // the answer has been given already
	case i < 0:
		err = ble.Errorf(ble.ConfigError, "this device cannot be %s, so nothing was changed", ble.Quote(req.SameAs)).
			WithHint("That one may have come back by itself, or the question has been answered. Look at the list again.")
	default:
		c.LogDetail("the one that had the id " + earlier[i].Spelling)
		if err = takeOver(ctx, c, device, earlier[i].Device); err == nil {
			err = forgetUnanswered(ctx, c, device, all)
		}
	}
	if err != nil {
		return nil, err
	}
	return newDeviceResult(ctx, c, device.DeviceID, nil)
}

// takeOver gives a device what it had under an earlier id. What the owner has already set under the new id stands. The
// stop goes first, so that nothing can be started before it. If a later step fails, the question stays open.
func takeOver(ctx context.Context, c *hub.OwnerCall, device, earlier store.Device) error {
	if err := c.RetireID(ctx, earlier.DeviceID, device); err != nil {
		return err
	}
	defer c.Grants.NoteChange()
	g := store.Grant{
		DeviceID:           device.DeviceID,
		MaxPercent:         cmp.Or(device.MaxPercent, earlier.MaxPercent),
		MaxDurationSeconds: cmp.Or(device.MaxDurationSeconds, earlier.MaxDurationSeconds),
		ConfirmedProfile:   earlier.ConfirmedProfile,
		KeepUnlocks:        true,
	}
	if !access.Level(device.Level).Includes(access.Read) {
		g.Level = string(carriedLevel(access.Level(earlier.Level)))
	}
	if err := c.Store.SetGrant(ctx, c.Tenant, g); err != nil {
		return err
	}
	err := c.Store.Merge(ctx, c.Tenant, earlier.DeviceID, device.DeviceID)
	if err != nil || access.Level(g.Level) == access.None { // carrying No access over declines nothing
		return err
	}
	return dropAnswered(ctx, c, g)
}

// forgetUnanswered removes the cards that a browser's device left on visits when the owner did not answer. They have no
// settings, so nothing is lost.
func forgetUnanswered(ctx context.Context, c *hub.OwnerCall, device store.Device, all []store.Device) (err error) {
	for _, d := range all {
		isLeftOver := d.Via != "" && couldHaveBecome(d, device) && isUnanswered(d, all) && len(d.Requests) == 0
		if isLeftOver && !isPresent(c.Call, c.Know(d)) && !mayBeRunning(c.Call, d) {
			err = cmp.Or(err, c.Store.Forget(ctx, c.Tenant, d.DeviceID))
		}
	}
	return err
}
