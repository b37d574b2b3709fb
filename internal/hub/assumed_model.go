package hub

import (
	"context"
	"fmt"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// AssumedModel is the model that a device is taken for on the strength of a short or stock name alone.
type AssumedModel struct {
	Profile string `json:"profile"`
	Name    string `json:"name"`
	// Confirmed says that a grant has named it. Until then, only the owner's stop is written to the device.
	Confirmed bool `json:"confirmed"`
}

// checkAssumedModel refuses to drive a weak match until a grant has named the model. The device must have been
// identified. It binds the owner too, since the frames of one model may mean anything to another.
func (c *call) checkAssumedModel(ctx context.Context) error {
	if !c.control.Assumed || c.recording != nil || c.hub.settings.Delegated {
		return nil
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	if err != nil || current.confirmedProfile == c.control.Profile.ID {
		return err
	}
	level := Control
	if current.granted && current.level == Write {
		level = Write // so that the answer does not lower it
	}
	return c.askAboutModel(ctx, c.control.Profile, string(level))
}

// checkAssumedModelForRawWrite holds back a raw write under an unlock that never named the model,
// since that model's stop frames would follow the write.
func (c *call) checkAssumedModelForRawWrite(ctx context.Context, suspects []*profile.Profile, current access) error {
	profiles, err := c.hub.profiles()
	if err != nil {
		return err
	}
	assumed := profiles.Assumed(c.device)
	if assumed == nil || !assumed.Drives() || !slices.Contains(suspects, assumed) || current.confirmedProfile == assumed.ID {
		return nil
	}
	current.unlocks = slices.DeleteFunc(slices.Clone(current.unlocks), func(lock string) bool { return lock == rawLock })
	return c.askAboutModel(ctx, assumed, current.unlocking(rawLock))
}

// withholdsStop reports whether an idle device must not be sent the stop frames of a model that is only assumed.
// The owner's stop always writes. A disconnect goes ahead without them, and an agent's stop is refused.
func (c *call) withholdsStop(ctx context.Context, leaving bool) (bool, error) {
	if !c.control.Assumed || c.caller.Owner && !leaving {
		return false, nil
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	switch {
	case err == nil && current.confirmedProfile == c.control.Profile.ID:
		return false, nil
	case err != nil || leaving:
		return true, err
	}
	return true, c.unconfirmedModel(c.control.Profile).
		WithHint("Gattkeeper has started nothing on it. If it is running, ask the owner to stop it.")
}

func (c *call) unconfirmedModel(assumed *profile.Profile) *ble.Error {
	return ble.Errorf(ble.GuardDenied,
		"only its name suggests that %s is the model %s, so nothing is written to it until a grant has named that model",
		c.device.ID, assumed.Name).With("assumed_profile", assumed.ID)
}

// askAboutModel stores the question, so that a grant in any process can name the model without a radio.
func (c *call) askAboutModel(ctx context.Context, assumed *profile.Profile, request string) error {
	h := c.hub
	if err := h.store.Remember(ctx, h.tenant, c.deviceID(), storable(c.device.Name), c.device.Via, ""); err != nil {
		return err
	}
	if err := h.store.SetAssumedProfile(ctx, h.tenant, c.deviceID(), assumed.ID); err != nil {
		return err
	}
	if c.caller.Owner && h.settings.Serving {
		return c.unconfirmedModel(assumed).WithHint("If it is that model, confirm it on the device's card first.")
	}
	return c.askOwner(ctx, c.unconfirmedModel(assumed), request)
}

// assumedProfile is what a stored device is taken for by its name alone, or nil.
func (h *Hub) assumedProfile(d store.Device) *profile.Profile {
	profiles, err := h.profiles()
	if err != nil {
		return nil // nothing is written while the profiles do not load
	}
	if asked := profiles.Named(d.AssumedProfile); asked != nil {
		return asked
	}
	return profiles.Assumed(storedAdvertisement(d.Name, d.Services))
}

func storedAdvertisement(name string, services []string) ble.Advertisement {
	return ble.Advertisement{Name: name, ServiceUUIDs: convert(services, ble.MustParseUUID)}
}

// assumedModel is nil unless the device would be driven on the strength of its name.
func (h *Hub) assumedModel(d store.Device) *AssumedModel {
	p := h.assumedProfile(d)
	if p == nil || !p.Drives() {
		return nil
	}
	return &AssumedModel{Profile: p.ID, Name: p.Name, Confirmed: d.ConfirmedProfile == p.ID}
}

// nameAssumedModel gives a grant's note about the model that is assumed, if there is one, and the profile that the
// grant thereby confirms. Only a grant that lets something be written confirms: lowering a cap is not a yes.
func (c *call) nameAssumedModel(ctx context.Context, g store.Grant) (notes []string, confirmed string, err error) {
	device, err := c.storedDevice(ctx)
	p := c.hub.assumedProfile(device)
	if err != nil || p == nil || Level(g.Level) == None {
		return nil, "", err
	}
	note := fmt.Sprintf("Going by its name alone, this device is assumed to be the model %s (profile %s).", p.Name, p.ID)
	switch {
	case !p.Drives():
		note += " If it has that model's characteristic too, it is locked and not driven."
	case Level(g.Level).includes(Control) || slices.Contains(g.Unlocks, rawLock):
		note += " That model's frames can now be sent to it. If it is something else, revoke this grant."
		confirmed = p.ID
	case device.ConfirmedProfile != p.ID:
		note += " Nothing is written to it until you grant control."
	}
	return []string{note}, confirmed, nil
}
