package hub

import (
	"context"
	"runtime"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

// DoctorRequest checks the radio.
type DoctorRequest struct {
	ScanTimeout float64 `json:"scan_timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds of trial scan, from 0 to 600. The default of 1 is enough to show that scanning works."`
}

// DoctorResult keeps its shape when the radio does not work, and then has Error.
type DoctorResult struct {
	Outcome
	Version          string       `json:"version"`
	Platform         string       `json:"platform"`
	Backend          string       `json:"backend"`
	AdapterAvailable bool         `json:"adapter_available"`
	Adapter          *ble.Adapter `json:"adapter,omitempty"`
	DevicesObserved  int          `json:"devices_observed"`
	Error            *ble.Error   `json:"error,omitempty"`
	// These are always null. Scripts written for BLEA read them.
	Python       *string `json:"python"`
	BleakVersion *string `json:"bleak_version"`
}

// Doctor says whether the radio works, and if not, what would mend it.
func (h *Hub) Doctor(ctx context.Context, caller Caller, req DoctorRequest) (*DoctorResult, error) {
	return perform(ctx, h, caller, "doctor", func(ctx context.Context, c *call) (*DoctorResult, error) {
		length, err := c.seconds("scan_timeout", req.ScanTimeout)
		if err != nil {
			return nil, err
		}
		result := &DoctorResult{Version: version.Number, Platform: runtime.GOOS + "/" + runtime.GOARCH, Backend: h.radio.Name()}
		c.announce("Checking the radio")
		if inspector, ok := h.radio.(ble.Inspector); ok {
			c.timeout = DefaultTimeout * time.Second
			var adapter ble.Adapter
			if adapter, err = step(ctx, c, "adapter check", inspector.Adapter); err == nil {
				result.Adapter = &adapter
			}
		}
		seen := sightings{}
		radio := h.radio
		if len(h.bridges.Held()) > 0 || h.settings.Serving && h.bridges.Attached() > 0 {
			radio, err = everyRadio{h}, nil
		}
		if err == nil {
			err = scanFor(ctx, radio, length, func(adv ble.Advertisement) { seen.add(adv) })
		}
		result.AdapterAvailable, result.DevicesObserved = err == nil, len(seen)
		if err != nil {
			result.Error = ble.AsError(err)
			result.ExitCode = result.Error.ExitCode
		}
		return result, ctx.Err()
	})
}
