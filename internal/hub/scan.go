package hub

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// ScanRequest listens for advertisements.
type ScanRequest struct {
	Timeout      float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to listen, above 0 and up to 600. The default of 5 hears most devices; beacons that save power can need 15."`
	NameContains string  `json:"name_contains,omitempty" jsonschema:"Keep only devices whose name has this text, in any letter case. The default keeps all, since many have no name."`
	ServiceUUID  string  `json:"service_uuid,omitempty" jsonschema:"Keep only devices that advertise this service, such as 180d. The default keeps all, since many advertise none."`
}

// ScanFilters repeats a scan's filters.
type ScanFilters struct {
	NameContains *string `json:"name_contains"`
	ServiceUUID  *string `json:"service_uuid"`
}

// ScanResult lists devices by identifier. If they do not all fit, it has the strongest.
type ScanResult struct {
	Outcome
	Filters ScanFilters `json:"filters"`
	Count   int         `json:"count"`
	Devices []Device    `json:"devices"`
	Page    Page        `json:"page"`
}

// Scan lists the devices in range.
func (h *Hub) Scan(ctx context.Context, caller Caller, req ScanRequest) (*ScanResult, error) {
	return perform(ctx, h, caller, "scan", func(ctx context.Context, c *call) (*ScanResult, error) {
		length, err := c.positiveSeconds("timeout", req.Timeout)
		if err != nil {
			return nil, err
		}
		wanted, err := req.filter()
		if err != nil {
			return nil, err
		}
		c.recording, _ = h.radio.(ble.Recording)
		c.announce("Scanning for %v", length)
		seen := sightings{}
		err = scanFor(ctx, everyRadio{h}, length, func(adv ble.Advertisement) {
			if wanted(adv) && seen.add(adv) && caller.OnDevice != nil {
				caller.OnDevice(c.visibleDevice(ctx, adv))
			}
		})
		if err != nil {
			return nil, err
		}
		result := &ScanResult{Filters: ScanFilters{orNull(storable(req.NameContains)), orNull(storable(req.ServiceUUID))}}
		result.Devices = c.strongest(ctx, seen, c.budgetBeside(result))
		result.Count = len(result.Devices)
		result.Page = newPage(result.Count, len(seen), "The weakest signals are left out; filter by name or service to see them.")
		return result, nil
	})
}

func (req ScanRequest) filter() (_ func(ble.Advertisement) bool, err error) {
	var service ble.UUID
	if req.ServiceUUID != "" {
		if service, err = ble.ParseUUID(req.ServiceUUID); err != nil {
			return nil, err
		}
	}
	return func(adv ble.Advertisement) bool {
		_, hasData := adv.ServiceData[service]
		return strings.Contains(foldName(adv.Name)+"\n"+foldName(adv.SystemName), foldName(req.NameContains)) &&
			(req.ServiceUUID == "" || hasData || slices.Contains(adv.ServiceUUIDs, service))
	}, nil
}

// scanFor fails if ctx ends, but not when the time is up.
func scanFor(ctx context.Context, radio ble.Radio, length time.Duration, found func(ble.Advertisement)) error {
	listening, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	return cmp.Or(radio.Scan(listening, found), ctx.Err())
}

// sightings holds the latest advertisement of each device, by id.
type sightings map[string]ble.Advertisement

// add reports whether the device is new.
func (s sightings) add(adv ble.Advertisement) bool {
	_, known := s[adv.ID]
	if !known && len(s) >= maxScanned {
		return false
	}
	s[adv.ID] = adv
	return !known
}

func strength(adv ble.Advertisement) int {
	if adv.Connected {
		return math.MaxInt
	}
	return *cmp.Or(adv.RSSI, new(math.MinInt))
}

// strongest returns as many devices as fit, by identifier.
func (c *call) strongest(ctx context.Context, seen sightings, room *budget) []Device {
	devices := []Device{}
	for _, adv := range slices.SortedFunc(maps.Values(seen), func(a, b ble.Advertisement) int {
		return cmp.Or(cmp.Compare(strength(b), strength(a)), cmp.Compare(a.ID, b.ID))
	}) {
		device := c.visibleDevice(ctx, adv)
		if !room.take(device) {
			break
		}
		devices = append(devices, device)
	}
	slices.SortFunc(devices, func(a, b Device) int {
		return cmp.Compare(strings.ToLower(a.Identifier), strings.ToLower(b.Identifier))
	})
	return devices
}

// visible shows an agent that may not read a device only enough to ask for it:
// advertisements carry readings too. The level is empty for the owner.
func (c *call) visible(ctx context.Context, adv ble.Advertisement) (ble.Advertisement, Level) {
	if c.caller.Owner {
		return adv, ""
	}
	current, _ := c.hub.accessTo(ctx, adv.ID) // none, if the store fails
	if !current.level.includes(Read) {
		adv.ManufacturerData, adv.ServiceData = nil, nil
	}
	return adv, current.level
}

func (c *call) visibleDevice(ctx context.Context, adv ble.Advertisement) Device {
	adv, level := c.visible(ctx, adv)
	device := c.hub.explainedDevice(adv)
	device.Access = level
	return device
}
