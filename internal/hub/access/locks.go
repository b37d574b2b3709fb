package access

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
)

// RawWrite is a write of the caller's own bytes, to which no cap or timer applies.
type RawWrite struct {
	Table *ble.Table
	To    *ble.Characteristic
	// ByOwnersProfile says that the bytes are a command of a profile that the owner installed.
	ByOwnersProfile bool
	// IsQuery says that the bytes are Gattkeeper's own, and change nothing. Only a profile can then forbid them.
	IsQuery bool
}

// IsCalledHarmless reports whether the owner has said, by lowering the device's class, that the write starts nothing.
func (w RawWrite) IsCalledHarmless(rights Rights) bool {
	return w.ByOwnersProfile && rights.IsUnlocked(drive.LowerClassLock)
}

// CheckLocks refuses a raw write that needs a lock to be opened, or that a profile forbids. Locks apply to the owner
// too.
func (g Guard) CheckLocks(ctx context.Context, w RawWrite) error {
	if g.Grants.config.OnRemoteRadio {
		return nil
	}
	table, char := w.Table, w.To
	if table.Assume != nil {
		// The bridge cannot list characteristics, so this one is all that is known of the device's table.
		service := &ble.Service{UUID: char.Service, Characteristics: []*ble.Characteristic{char}}
		table = &ble.Table{Services: []*ble.Service{service}}
	}
	suspects, movingProfile, err := g.suspects(ctx, table)
	if err != nil {
		return err
	}
	for _, p := range suspects {
		if p.Forbids(char) {
			return ble.Errorf(ble.GuardDenied, "the profile %s forbids writing to %s", p.ID, char.UUID.Compact()).
				With("characteristic", char.UUID).
				WithHint("Nothing unlocks this: a write there can leave the device unusable.")
		}
	}
	rights, err := g.Rights(ctx)
	if err != nil || w.IsQuery {
		return err
	}
	if endpoint, locked := FirmwareEndpoint(char); locked && !rights.IsUnlocked(drive.FirmwareLock) {
		refusal := ble.Errorf(ble.GuardDenied,
			"%s is a firmware-update endpoint (%s), and is locked: a wrong write can leave the device unusable",
			char.UUID.Compact(), endpoint).
			With("lock", drive.FirmwareLock).
			With("characteristic", char.UUID)
		return g.askOwner(ctx, refusal, rights.FlagsToUnlock(drive.FirmwareLock))
	}
	const bypasses = "this may be a device that moves or heats (profile %s), and a raw write would bypass %s"
	if movingProfile != "" && rights.bridge != (relay.Limits{}) {
		return ble.Errorf(ble.GuardDenied, bypasses, movingProfile, "its gateway's own limits").
			With("profile", movingProfile).
			WithHint("No grant opens this; the gateway would have to run without its limit flags.")
	}
	if movingProfile != "" && !rights.IsUnlocked(drive.RawLock) && !w.IsCalledHarmless(rights) {
		refusal := ble.Errorf(ble.GuardDenied, bypasses, movingProfile, "its cap and timer").
			With("lock", drive.RawLock).
			With("profile", movingProfile)
		return g.askOwner(ctx, refusal, rights.FlagsToUnlock(drive.RawLock))
	}
	return g.checkAssumedModelForRawWrite(ctx, suspects, rights)
}

// MayMove reports whether the device may be one that moves or heats, going by its advertisement, its table and what was
// stored when it was last seen.
func (g Guard) MayMove(ctx context.Context, table *ble.Table) (bool, error) {
	_, movingProfile, err := g.suspects(ctx, table)
	return movingProfile != "", err
}

// suspects returns the profiles that the device may have, or was once seen to have. movingProfile is the id of one
// whose outputs move or heat, if there is any.
func (g Guard) suspects(
	ctx context.Context, table *ble.Table,
) (suspects []*profile.Profile, movingProfile string, err error) {
	config := &g.Grants.config
	profiles, err := config.Profiles.Current()
	if err != nil {
		return nil, "", err
	}
	suspects = profiles.Suspects(g.Device, table)
	// A stored id counts even if its profile has since been removed.
	movingProfile, err = config.Store.Profile(ctx, config.Tenant, g.storedID())
	if stored := profiles.Named(movingProfile); stored != nil {
		suspects = append(suspects, stored)
	}
	if i := slices.IndexFunc(suspects, (*profile.Profile).Guarded); i >= 0 {
		movingProfile = suspects[i].ID
	}
	return suspects, movingProfile, err
}

// CheckLoweredClass refuses an owner's profile that treats the device as safer than a shipped profile knows it to be,
// unless the owner has unlocked that. It stores no request, since the console cannot open this lock.
func (g Guard) CheckLoweredClass(ctx context.Context, identified *profile.Device) error {
	config, owners := &g.Grants.config, identified.Profile
	if owners.File == "" || g.Recorded || config.OnRemoteRadio {
		return nil
	}
	lowers := identified.Lowers
	if len(lowers) == 0 && !owners.Guarded() {
		profiles, err := config.Profiles.Current()
		if err != nil {
			return err
		}
		id, err := config.Store.Profile(ctx, config.Tenant, g.storedID())
		if err != nil {
			return err
		}
		if stored := profiles.Named(id); stored != nil && stored.File == "" && stored.Guarded() {
			lowers = []string{"it has only benign controls, and the device once fitted the shipped profile " + id}
		}
	}
	if len(lowers) == 0 {
		return nil
	}
	rights, err := g.Rights(ctx)
	if err != nil || rights.IsUnlocked(drive.LowerClassLock) {
		return err
	}
	return ble.Errorf(ble.GuardDenied,
		"the owner's profile %s lowers the class of this device: %s", owners.ID, strings.Join(lowers, "; ")).
		With("lock", drive.LowerClassLock).
		With("profile", owners.ID).
		With("expected_device", g.Device.ID).
		WithHint("The owner can raise the class in that profile or, if sure, run `gattkeeper grant %s %s`.",
			g.shellID(), rights.FlagsToUnlock(drive.LowerClassLock))
}
