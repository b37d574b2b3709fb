package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// This file makes the notes that tell the owner what a grant means.

var unlockNotes = map[string]string{
	drive.FirmwareLock: "Firmware-update endpoints are unlocked; a wrong write there can leave the device unusable.",
	drive.RawLock: "Raw writes are unlocked; they bypass the cap and the timer, " +
		"and what they start runs until someone stops it.",
	drive.LowerClassLock: "Your own profile now decides this device's class. " +
		"What it calls benign has no cap and no timer, and Stop may not end it.",
}

// grantNotes explains a grant, and must be called before it is stored. device is as it was before.
func grantNotes(ctx context.Context, c *hub.OwnerCall, g store.Grant, device store.Device) []string {
	level := access.Level(g.Level)
	notes := []string{}
	if level == access.Write {
		notes = append(notes, "Raw writes are neither capped nor timed: an agent can send this device any bytes.")
	}
	for _, name := range g.Unlocks {
		ofProfile := fmt.Sprintf("Any hazard output or command with the lock %q can now be driven.", name)
		notes = append(notes, cmp.Or(unlockNotes[name], ofProfile))
	}
	rights, err := c.RightsTo(ctx, g.DeviceID)
	if err != nil || g.MaxPercent == nil && !level.Includes(access.Control) {
		return notes
	}
	known := profileNamed(c.Call, device.Profile)
	if known != nil && known.LockOnly() != "" {
		note := fmt.Sprintf("The profile %s (%s) locks this device, and does not drive it.", known.ID, known.Name)
		return append(notes, note)
	}
	models := modelsOf(known, c.Know(device))
	if known != nil && len(models) == 0 {
		return append(notes, "Nothing drives this device: "+known.WhyNotDriven(storedAdvertisement(device))+".")
	}
	return append(notes, reachableSteps(models, *cmp.Or(g.MaxPercent, &rights.Cap), g.Unlocks)...)
}

// reachableSteps says how many steps a cap leaves, of each output that the device has whichever of the models it is.
func reachableSteps(models []drive.Variant, maxPercent float64, unlocks []string) (notes []string) {
	dependsOnModel := false
	for _, o := range outputsOf(models) {
		isSame := func(other drive.Output) bool {
			return other.Name == o.Name && other.Steps == o.Steps && other.Lock == o.Lock && other.Class == o.Class
		}
		if slices.ContainsFunc(
			models,
			func(m drive.Variant) bool { return !slices.ContainsFunc(m.Outputs, isSame) },
		) {
			dependsOnModel = true
			continue
		}
		note := fmt.Sprintf("%s: a cap of %v%% reaches %d of its %d steps.",
			o.Name, maxPercent, o.Reachable(maxPercent), o.Steps)
		if o.Lock != "" && !slices.Contains(unlocks, o.Lock) {
			note = o.Name + ": locked."
		}
		isCapped := o.Steps > 0 && !o.Undrivable && o.Class != drive.Benign
		if isCapped && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if notes == nil {
		notes = []string{fmt.Sprintf("Outputs that move or heat are capped at %v%%; "+
			"`gattkeeper status --device` shows the steps that this leaves.", maxPercent)}
	} else if dependsOnModel {
		notes = append(notes, "Some models have more outputs, under the same cap. "+
			"`gattkeeper status --device` shows this one's.")
	}
	return notes
}

// nameAssumedModel returns a note about the model that is assumed for a device, if there is one, and the profile that
// the grant thereby confirms. Only a grant that lets something be written confirms one: lowering a cap does not.
func nameAssumedModel(c *hub.Call, device store.Device, g store.Grant) (notes []string, confirmed string) {
	p, level := assumedProfile(c, device), access.Level(g.Level)
	if p == nil || level == access.None {
		return nil, ""
	}
	note := fmt.Sprintf("Going by its name alone, this device is assumed to be the model %s (profile %s).",
		p.Name, p.ID)
	switch {
	case !p.Drives():
		note += " If it has that model's characteristic too, it is locked and not driven."
	case level.Includes(access.Control) || slices.Contains(g.Unlocks, drive.RawLock):
		note += " That model's frames can now be sent to it. If it is something else, revoke this grant."
		confirmed = p.ID
	case device.ConfirmedProfile != p.ID:
		note += " Nothing is written to it until you grant control."
	}
	return []string{note}, confirmed
}
