package target

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// maxSightings bounds a scan among devices that keep changing address. Later ones are left out.
const maxSightings = 10_000

// Sightings holds the latest advertisement of each device, by id.
type Sightings map[string]ble.Advertisement

// Add keeps an advertisement, and reports whether its device is new.
func (s Sightings) Add(adv ble.Advertisement) bool {
	_, known := s[adv.ID]
	if !known && len(s) >= maxSightings {
		return false
	}
	s[adv.ID] = adv
	return !known
}

// Strength orders devices by how well they are heard. A connected device is the strongest of all.
func Strength(adv ble.Advertisement) int {
	if adv.Connected {
		return math.MaxInt
	}
	return *cmp.Or(adv.RSSI, new(math.MinInt))
}

// Filter accepts some advertisements.
type Filter func(ble.Advertisement) bool

// NewFilter accepts the devices that have some text in their name and advertise a service. Either may be empty.
func NewFilter(nameContains, serviceUUID string) (_ Filter, err error) {
	var service ble.UUID
	if serviceUUID != "" {
		if service, err = ble.ParseUUID(serviceUUID); err != nil {
			return nil, err
		}
	}
	return func(adv ble.Advertisement) bool {
		_, hasData := adv.ServiceData[service]
		hasService := serviceUUID == "" || hasData || slices.Contains(adv.ServiceUUIDs, service)
		names := FoldName(adv.Name) + "\n" + FoldName(adv.SystemName)
		return hasService && strings.Contains(names, FoldName(nameContains))
	}, nil
}
