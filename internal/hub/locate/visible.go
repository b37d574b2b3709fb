package locate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// Visible returns what the caller may see of an advertisement, and an agent's level on the device. Advertisements carry
// readings too, so an agent that may not read a device sees only enough to ask for it. The level is empty for the
// owner.
func (s Search) Visible(ctx context.Context, adv ble.Advertisement) (ble.Advertisement, access.Level) {
	if s.Owner {
		return adv, ""
	}
	rights, _ := s.Grants.RightsTo(ctx, adv.ID) // they allow nothing if the store fails
	if !rights.Level.Includes(access.Read) {
		adv = adv.WithoutReadings()
	}
	return adv, rights.Level
}

// Describe shows what the caller may see of an advertisement, with names and decoded readings.
func (s Search) Describe(ctx context.Context, adv ble.Advertisement) results.Device {
	adv, level := s.Visible(ctx, adv)
	device := s.Explainer.Device(adv)
	device.Access = level
	if reason := s.leftOutReason(adv.ID); reason != "" {
		device.Controllable, device.NotDriven = false, reason
		device.Profiles, device.ProfileNames = nil, nil
	}
	return device
}

// Strongest describes as many devices as fit in room, taking the strongest signals first, and lists them by identifier.
func (s Search) Strongest(ctx context.Context, seen target.Sightings, room *results.Budget) []results.Device {
	strongestFirst := slices.SortedFunc(maps.Values(seen), func(a, b ble.Advertisement) int {
		return cmp.Or(cmp.Compare(target.Strength(b), target.Strength(a)), cmp.Compare(a.ID, b.ID))
	})
	devices := []results.Device{}
	for _, adv := range strongestFirst {
		device := s.Describe(ctx, adv)
		if !room.Take(device) {
			break
		}
		devices = append(devices, device)
	}
	slices.SortFunc(devices, func(a, b results.Device) int {
		return cmp.Compare(strings.ToLower(a.Identifier), strings.ToLower(b.Identifier))
	})
	return devices
}
