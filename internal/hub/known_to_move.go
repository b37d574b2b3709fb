package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
)

// notDriven is the error for a device that no profile drives. It says so if the device is known to move.
func (c *call) notDriven(profiles *profile.Set, table *ble.Table) error {
	known := profiles.LockedBy(c.device, table)
	if known == nil {
		return ble.Errorf(ble.ConfigError, "no profile drives %s", c.device.ID).CausedBy(errNotDriven).
			WithHint("Inspect and read it with the diagnostics; " +
				"`gattkeeper profiles list` shows what can be driven, and only the owner adds profiles.")
	}
	return ble.Errorf(ble.ConfigError, "no profile drives %s, which may move or heat (profile %s: %s), so it is locked and not driven",
		c.device.ID, known.ID, known.Name).With("profile", known.ID).CausedBy(errNotDriven).
		WithHint("It can still be inspected and read. Gattkeeper cannot stop it either, so use its own controls; " +
			"only the owner adds profiles.")
}

// checkLoweredClass refuses an owner's profile that treats the identified device as safer than a shipped profile knows
// it to be, unless the owner has unlocked that. It leaves no request, since the console cannot open this lock.
func (c *call) checkLoweredClass(ctx context.Context) error {
	if c.control.Profile.File == "" || c.recording != nil || c.hub.settings.Delegated {
		return nil
	}
	lowers := c.control.Lowers
	if len(lowers) == 0 && !c.control.Profile.Guarded() {
		profiles, err := c.hub.profiles()
		if err != nil {
			return err
		}
		id, err := c.hub.store.Profile(ctx, c.hub.tenant, c.deviceID())
		if err != nil {
			return err
		}
		if once := profiles.Named(id); once != nil && once.File == "" && once.Guarded() {
			lowers = []string{fmt.Sprintf("it has only benign controls, and the device once fitted the shipped profile %s", id)}
		}
	}
	if len(lowers) == 0 {
		return nil
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	if err != nil || slices.Contains(current.unlocks, profile.LowerClassLock) {
		return err
	}
	return ble.Errorf(ble.GuardDenied, "the owner's profile %s lowers the class of this device: %s",
		c.control.Profile.ID, strings.Join(lowers, "; ")).
		With("lock", profile.LowerClassLock).With("profile", c.control.Profile.ID).With("expected_device", c.device.ID).
		WithHint("The owner can raise the class in that profile or, if sure, run `gattkeeper grant %s %s`.",
			shellSelector(c.device.ID), current.unlocking(profile.LowerClassLock))
}

// usesLoweredClass reports whether the call is a command of the owner's own profile, on a device whose class they have lowered.
func (c *call) usesLoweredClass(current access) bool {
	return c.operation == "run_command" && c.control != nil && c.control.Profile.File != "" &&
		slices.Contains(current.unlocks, profile.LowerClassLock)
}

// checkNotLoweringClass lets the console and the HTTP API keep that lock open, since they name every unlock afresh, but not open it.
func (c *call) checkNotLoweringClass(ctx context.Context, id string, unlocks []string) error {
	if !slices.Contains(unlocks, profile.LowerClassLock) {
		return nil
	}
	current, err := c.hub.accessTo(ctx, id)
	if err != nil || slices.Contains(current.unlocks, profile.LowerClassLock) {
		return err
	}
	return ble.Errorf(ble.GuardDenied, "the lock %s opens only at the command line, so nothing was changed", profile.LowerClassLock).
		WithHint("If you are sure, run `gattkeeper grant %s %s` on the server.",
			shellSelector(id), current.unlocking(profile.LowerClassLock))
}
