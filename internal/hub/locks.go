package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
)

const rawLock = "raw"

// checkLocks refuses a raw write that something stands against. Locks bind the owner too.
func (c *call) checkLocks(ctx context.Context, table *ble.Table, char *ble.Characteristic) error {
	if err := cmp.Or(c.checkLatch(ctx), c.checkNotRunning()); err != nil || c.hub.settings.Delegated {
		return err
	}
	if table.Assume != nil {
		table = &ble.Table{Services: []*ble.Service{{UUID: char.Service, Characteristics: []*ble.Characteristic{char}}}}
	}
	suspects, guardedBy, err := c.suspects(ctx, table)
	if err != nil {
		return err
	}
	for _, p := range suspects {
		if p.Forbids(char) {
			return ble.Errorf(ble.GuardDenied, "the profile %s forbids writing to %s", p.ID, char.UUID.Compact()).With("characteristic", char.UUID).
				WithHint("Nothing unlocks this: a write there can leave the device unusable.")
		}
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	if err != nil {
		return err
	}
	if endpoint, locked := firmwareEndpoint(char); locked && !slices.Contains(current.unlocks, firmwareLock) {
		refusal := ble.Errorf(ble.GuardDenied, "%s is a firmware-update endpoint (%s), and is locked: a wrong write can leave the device unusable",
			char.UUID.Compact(), endpoint).With("lock", firmwareLock).With("characteristic", char.UUID)
		return c.askOwner(ctx, refusal, current.unlocking(firmwareLock))
	}
	if guardedBy != "" && current.bridge != (relay.Limits{}) {
		return ble.Errorf(ble.GuardDenied, "this may be a device that moves or heats (profile %s), and a raw write would bypass its gateway's own limits", guardedBy).
			With("profile", guardedBy).WithHint("No grant opens this; the gateway would have to run without its limit flags.")
	}
	if guardedBy != "" && !slices.Contains(current.unlocks, rawLock) && !c.usesLoweredClass(current) {
		refusal := ble.Errorf(ble.GuardDenied, "this may be a device that moves or heats (profile %s), and a raw write would bypass its cap and timer", guardedBy).
			With("lock", rawLock).With("profile", guardedBy)
		return c.askOwner(ctx, refusal, current.unlocking(rawLock))
	}
	return c.checkAssumedModelForRawWrite(ctx, suspects, current)
}

// recordOfRawWrite is nil unless the device may move or heat. There is then no telling what the write starts, so the
// owner's Stop must find the device, and its stop frames if a profile has them.
func (c *call) recordOfRawWrite(ctx context.Context, table *ble.Table) (*output.Record, error) {
	if _, guardedBy, err := c.suspects(ctx, table); err != nil || guardedBy == "" || c.hub.settings.Delegated {
		return nil, err
	}
	var stop []program.Frame
	if err := c.identify(ctx); err != nil && !errors.Is(err, errNotDriven) {
		return nil, err
	} else if err == nil && c.control.Profile.Guarded() && len(c.control.Stop()) > 0 { // a harmless profile's stop would not do
		stop = c.control.coldStop(c.control.Stop())
	}
	c.link.RegisterStop(stop)
	return c.newRecord(output.RawWrite, stop), c.checkStopFindsUs()
}

// unlocking is the flags that open one more lock. A grant closes those that it does not name.
func (a access) unlocking(lock string) (flags string) {
	for _, open := range a.unlocks {
		flags += "--unlock " + open + " "
	}
	return flags + "--unlock " + lock
}

// suspects returns the profiles that the call's device may have, or was once seen to,
// and the id of one with outputs that move or heat, if there is any.
func (c *call) suspects(ctx context.Context, table *ble.Table) (suspects []*profile.Profile, guardedBy string, err error) {
	profiles, err := c.hub.profiles()
	if err != nil {
		return nil, "", err
	}
	suspects = profiles.Suspects(c.device, table)
	if guardedBy, err = c.hub.store.Profile(ctx, c.hub.tenant, c.deviceID()); profiles.Named(guardedBy) != nil {
		suspects = append(suspects, profiles.Named(guardedBy))
	}
	if i := slices.IndexFunc(suspects, (*profile.Profile).Guarded); i >= 0 {
		guardedBy = suspects[i].ID
	}
	return suspects, guardedBy, err
}

// rememberProfile keeps a match, so that a device stays locked when it is seen under
// another name, or none. Profiles that do not load refuse every write by themselves.
func (c *call) rememberProfile(ctx context.Context) error {
	profiles, err := c.hub.profiles()
	if err != nil {
		return nil
	}
	// The table is not known yet, and an empty one leaves out the names that need an endpoint beside them.
	if p := profiles.LockedBy(c.device, &ble.Table{}); p != nil {
		return c.hub.store.SetProfile(ctx, c.hub.tenant, c.deviceID(), p.ID)
	}
	return nil
}

// checkNotRunning refuses a request to a device on which any process is running an output.
func (c *call) checkNotRunning() error {
	return c.supervisor().CheckFree()
}

// checkNotRunningElsewhere leaves this process's own output to its link, which lets the profile's readings through.
func (c *call) checkNotRunningElsewhere() error {
	if c.recording != nil || c.supervisor().Running() != nil {
		return nil
	}
	return c.checkNotRunning()
}
