package admin

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// KnownDevice is a device as the owner sees it at the command line.
type KnownDevice struct {
	Identifier string  `json:"identifier"`
	Name       *string `json:"name"`
	// Nickname is the owner's own name for it.
	Nickname string `json:"nickname,omitempty"`
	// Access is nil for a device with no grant.
	Access             *string  `json:"access"`
	MaxPercent         *float64 `json:"max_percent"`
	MaxDurationSeconds *float64 `json:"max_duration_seconds"`
	Unlocks            []string `json:"unlocks"`
	LastSeen           *string  `json:"last_seen"`
	// Requested is the arguments of a `gattkeeper grant` that would allow all of Requests.
	Requested *string          `json:"requested"`
	Requests  []access.Request `json:"requests,omitempty"`
}

func newKnownDevice(d store.Device) KnownDevice {
	known := KnownDevice{
		Identifier:         d.DeviceID,
		Name:               results.OrNull(d.Name),
		Nickname:           d.Nickname,
		Access:             results.OrNull(d.Level),
		Requested:          results.OrNull(argumentsToAllow(d.Requests, d.Unlocks)),
		Requests:           lists.Map(d.Requests, access.ShowRequest),
		MaxPercent:         d.MaxPercent,
		MaxDurationSeconds: d.MaxDurationSeconds,
		Unlocks:            append([]string{}, d.Unlocks...),
	}
	if !d.LastSeen.IsZero() {
		known.LastSeen = new(ble.Timestamp(d.LastSeen))
	}
	return known
}

// DevicesResult lists the devices that have a grant, were used, or were asked for.
type DevicesResult struct {
	results.Outcome
	Count   int           `json:"count"`
	Devices []KnownDevice `json:"devices"`
}

// Devices lists what the store knows. It needs no radio.
var Devices = hub.DefineForOwner("devices", listStored)

func listStored(ctx context.Context, c *hub.OwnerCall, _ hub.NoParameters) (*DevicesResult, error) {
	devices, err := c.StoredDevices(ctx)
	return &DevicesResult{Count: len(devices), Devices: lists.Map(devices, newKnownDevice)}, err
}
