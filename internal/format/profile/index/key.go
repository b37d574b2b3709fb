package index

import (
	"encoding/hex"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Key is one thing that a profile is filed under.
type Key struct{ Kind, Value string }

// The kinds of key.
const (
	name           = "name"           // a whole advertised name
	prefix         = "prefix"         // the beginning of an advertised name
	service        = "service"        // an advertised service
	serviceData    = "service-data"   // the UUID of advertised service data
	company        = "company"        // the company id of advertised manufacturer data
	characteristic = "characteristic" // a service and a characteristic in the device's table
	ifNameless     = "if-nameless"    // the same, on a device that gives no name
	uses           = "uses"           // a service for Index.Services, which no device is looked up by
	always         = "always"
)

var kinds = []string{name, prefix, service, serviceData, company, characteristic, ifNameless, uses, always}

// Always is the key of a profile that is tried for every device.
var Always = Key{Kind: always}

// ForRule returns keys of which every device that fits the rule shows at least one. All of a rule's conditions must
// hold, so one of them is enough, and it takes the one that the fewest devices are likely to meet.
func ForRule(rule *match.Rule, endpoints endpoint.Map) []Key {
	switch {
	case len(rule.Names) > 0:
		return lists.Map(rule.Names, nameKey)
	case rule.Data != nil && rule.Data.Company != nil:
		return []Key{companyKey(uint16(*rule.Data.Company))}
	case rule.Data != nil && rule.Data.Service != nil:
		return []Key{uuidKey(serviceData, *rule.Data.Service)}
	case rule.Service != nil:
		return []Key{uuidKey(service, *rule.Service)}
	case rule.Endpoint != "":
		return lists.Map(endpoints[rule.Endpoint], Having)
	}
	return []Key{Always}
}

// Having is the key of any device that has a characteristic at the place.
func Having(place endpoint.Place) Key {
	return placeKey(characteristic, place.Service, place.Characteristic)
}

// NamelessHaving is the key of a device that has a characteristic at the place, and gives no name.
func NamelessHaving(place endpoint.Place) Key {
	return placeKey(ifNameless, place.Service, place.Characteristic)
}

// Uses is the key that puts a service in Index.Services.
func Uses(uuid ble.UUID) Key { return uuidKey(uses, uuid) }

func nameKey(pattern match.NamePattern) Key {
	beginning, isWhole := pattern.Beginning()
	if isWhole {
		return Key{name, beginning}
	}
	return Key{prefix, beginning}
}

func uuidKey(kind string, uuid ble.UUID) Key { return Key{kind, uuid.Compact()} }

func companyKey(id uint16) Key {
	return Key{company, hex.EncodeToString([]byte{byte(id >> 8), byte(id)})}
}

func placeKey(kind string, service, characteristic ble.UUID) Key {
	return Key{kind, service.Compact() + " " + characteristic.Compact()}
}

// valid reports whether the key is one that this package could have made, as far as using it depends on that.
func (k Key) valid() bool {
	if k.Kind == uses {
		_, err := ble.ParseUUID(k.Value)
		return err == nil
	}
	return slices.Contains(kinds, k.Kind)
}
