package diagnose

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// ScanRequest listens for advertisements.
type ScanRequest struct {
	Timeout      float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to listen. Default 5; slow beacons need 15."`
	NameContains string  `json:"name_contains,omitempty" jsonschema:"Keep names with this text. Default all."`
	ServiceUUID  string  `json:"service_uuid,omitempty" jsonschema:"Keep those advertising this, such as 180d. Default all."`
}

// ScanFilters repeats a scan's filters.
type ScanFilters struct {
	NameContains *string `json:"name_contains"`
	ServiceUUID  *string `json:"service_uuid"`
}

// ScanResult lists devices by identifier. If they do not all fit, those with the strongest signals are listed.
type ScanResult struct {
	results.Outcome
	Filters ScanFilters      `json:"filters"`
	Count   int              `json:"count"`
	Devices []results.Device `json:"devices"`
	Page    results.Page     `json:"page"`
}

// Scan lists the devices in range.
var Scan = hub.Define("scan", scan)

func scan(ctx context.Context, c *hub.Call, req ScanRequest) (*ScanResult, error) {
	length, err := c.PositiveSeconds("timeout", req.Timeout)
	if err != nil {
		return nil, err
	}
	filter, err := target.NewFilter(req.NameContains, req.ServiceUUID)
	if err != nil {
		return nil, err
	}
	result := &ScanResult{Filters: ScanFilters{
		NameContains: results.OrNull(ble.StorableText(req.NameContains)),
		ServiceUUID:  results.OrNull(ble.StorableText(req.ServiceUUID)),
	}}
	c.Announce("Scanning for %v", length)
	devices, heard, err := c.Scan(ctx, length, filter, c.BudgetBeside(result))
	if err != nil {
		return nil, err
	}
	result.Devices = devices
	result.Count = len(devices)
	result.Page = results.NewPage(len(devices), heard,
		"The weakest signals are left out; filter by name or service to see them.")
	return result, nil
}
