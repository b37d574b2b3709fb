// Package diagnose has the operations that look at a radio or a device, read and write its values, and pair with it.
package diagnose

import (
	"context"
	"runtime"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

// Defaults of the requests, in seconds and counts. All but the pairing timeout are the same as BLEA's.
const (
	DefaultScanTimeout   = 5.0
	DefaultDoctorTimeout = 1.0
	DefaultPairTimeout   = 60.0
	DefaultMaxReads      = 32
)

// DoctorRequest checks the radio.
type DoctorRequest struct {
	ScanTimeout float64 `json:"scan_timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds of trial scan. Default 1."`
}

// DoctorResult describes the radio. It is returned even if the radio does not work, and then Error is set.
type DoctorResult struct {
	results.Outcome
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
var Doctor = hub.Define("doctor", doctor)

func doctor(ctx context.Context, c *hub.Call, req DoctorRequest) (*DoctorResult, error) {
	length, err := c.Seconds("scan_timeout", req.ScanTimeout)
	if err != nil {
		return nil, err
	}
	c.Announce("Checking the radio")
	health, err := c.CheckRadio(ctx, length)
	result := &DoctorResult{
		Version:          version.Number,
		Platform:         runtime.GOOS + "/" + runtime.GOARCH,
		Backend:          c.RadioName(),
		AdapterAvailable: err == nil,
		Adapter:          health.Adapter,
		DevicesObserved:  health.DevicesObserved,
	}
	if err != nil {
		result.Error = ble.AsError(err)
		result.ExitCode = result.Error.ExitCode
	}
	return result, ctx.Err()
}
