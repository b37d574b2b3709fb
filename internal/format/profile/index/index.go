// Package index finds the few profiles that a device may fit, so that the rest need be neither tried nor parsed.
//
// Each profile is filed under some keys, such as a name or a company id, and a device that shows one of them is near
// that profile. The index only narrows the search. It may offer a profile that does not fit, and must never leave out
// one that does, since the device would lose its locks.
package index

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
)

// Index holds profiles by their keys. It knows each profile by its position in the list that it was made from.
type Index struct {
	// filed has a map for each of the kinds, in their order, from a key's value to the profiles that have that key.
	filed []map[string][]int
	// longestPrefix has, for each first byte, the length of the longest prefix that begins with it. That bounds how many
	// beginnings of a device's name are looked up.
	longestPrefix [256]int
}

// New makes an index from the keys of each profile.
func New(profiles [][]Key) *Index {
	x := &Index{}
	for range kinds {
		x.filed = append(x.filed, map[string][]int{})
	}
	for position, keys := range profiles {
		for _, key := range keys {
			byValue := x.ofKind(key.Kind)
			byValue[key.Value] = append(byValue[key.Value], position)
			if key.Kind == prefix && key.Value != "" {
				x.longestPrefix[key.Value[0]] = max(x.longestPrefix[key.Value[0]], len(key.Value))
			}
		}
	}
	return x
}

func (x *Index) ofKind(kind string) map[string][]int { return x.filed[slices.Index(kinds, kind)] }

// Near returns, in order, the positions of the profiles that a device may fit. table may be nil.
func (x *Index) Near(seen match.Advertisement, table *ble.Table) []int {
	const usualCount = 4
	positions := make([]int, 0, usualCount)
	lookUp := func(key Key) { positions = append(positions, x.ofKind(key.Kind)[key.Value]...) }
	lookUp(Always)
	for _, advertised := range seen.Names() {
		lookUp(Key{name, advertised})
		for length := range min(len(advertised), x.longestPrefix[advertised[0]]) + 1 {
			lookUp(Key{prefix, advertised[:length]})
		}
	}
	for _, uuid := range seen.ServiceUUIDs {
		lookUp(uuidKey(service, uuid))
	}
	for uuid := range seen.ServiceData {
		lookUp(uuidKey(serviceData, uuid))
	}
	for id := range seen.ManufacturerData {
		lookUp(companyKey(id))
	}
	if table != nil {
		for c := range table.Characteristics() {
			lookUp(placeKey(characteristic, c.Service, c.UUID))
			if seen.Nameless() {
				lookUp(placeKey(ifNameless, c.Service, c.UUID))
			}
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// Services lists, in no order, the services that any profile uses.
func (x *Index) Services() (services []ble.UUID) {
	for uuid := range x.ofKind(uses) {
		services = append(services, ble.MustParseUUID(uuid))
	}
	return services
}
