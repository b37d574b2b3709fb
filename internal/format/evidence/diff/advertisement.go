package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// RSSIPath is the path of the one field that has a tolerance.
const RSSIPath = "/advertisement/rssi"

func (c *Comparison) compareAdvertisements(options Options) {
	before, after := c.before.Device, c.after.Device
	c.field(Place{Advertisement, "/device/identifier", "Identifier"}, SameDevice(c.before.Capture, c.after.Capture),
		described(before.Identifier, "%s", before.Identifier), described(after.Identifier, "%s", after.Identifier))

	compareOptional(c, advertised("Name", "name"), "%q", before.Name, after.Name)
	if c.before.partial() || c.after.partial() {
		c.NotCompared = append(c.NotCompared, "the advertisement")
		return
	}
	if len(c.before.Changes)+len(c.after.Changes) > 0 {
		c.NotCompared = append(c.NotCompared, "the advertisements after the first")
	}
	compareOptional(c, advertised("Local name", "local_name"), "%q", before.LocalName, after.LocalName)
	compareOptional(c, advertised("TX power", "tx_power"), "%d dBm", before.TxPower, after.TxPower)
	bothHaveRSSI := before.RSSI != nil && after.RSSI != nil
	if bothHaveRSSI && math.Abs(float64(*after.RSSI-*before.RSSI)) <= options.RSSITolerance {
		c.Summary.Unchanged++
	} else {
		compareOptional(c, Place{Advertisement, RSSIPath, "RSSI"}, "%d dBm", before.RSSI, after.RSSI)
	}

	compareSets(c, before.ServiceUUIDs, after.ServiceUUIDs, compareUUIDs, func(service ble.UUID) (Place, string) {
		return advertised("Services", "service_uuids", service.String()), serviceTitle(service)
	})
	for _, company := range keysOfBoth(before.ManufacturerData, after.ManufacturerData, cmp.Compare) {
		id := fmt.Sprintf("0x%04x", company)
		at := advertised("Manufacturer data of "+title(assigned.CompanyName(company), id), "manufacturer_data", id)
		c.comparePayloads(at, c.before.manufacturerData(company), c.after.manufacturerData(company))
	}
	for _, service := range keysOfBoth(before.ServiceData, after.ServiceData, compareUUIDs) {
		at := advertised("Service data of "+serviceTitle(service), "service_data", service.String())
		c.comparePayloads(at, c.before.serviceData(service), c.after.serviceData(service))
	}
}

// advertised returns a place in the advertisement.
func advertised(subject string, segments ...string) Place {
	return Place{Advertisement, "/advertisement", subject}.below(segments...)
}

func serviceTitle(service ble.UUID) string {
	return title(assigned.ServiceName(service), service.Compact())
}

// comparePayloads compares manufacturer data or service data. A value is nil on the side that lacks it.
func (c *Comparison) comparePayloads(at Place, before, after *Value) {
	c.field(at, before != nil && after != nil && *before.Data == *after.Data, before, after)
}

func (s *side) manufacturerData(company uint16) *Value {
	return s.payload(s.Device.ManufacturerData[company], decode.Source{Company: company})
}

func (s *side) serviceData(service ble.UUID) *Value {
	return s.payload(s.Device.ServiceData[service], decode.Source{Service: service})
}

// payload returns advertised data with its meaning, or nil if data is nil.
func (s *side) payload(data []byte, source decode.Source) *Value {
	if data == nil {
		return nil
	}
	var meaning *decode.Value
	if s.options.Advertised != nil {
		// A profile's reading comes after an open format that carries it, such as iBeacon, and says more.
		for _, value := range s.options.Advertised(s.advertisement()) {
			if value.Source == source {
				meaning = value
			}
		}
	}
	return bytesValue(data, meaning)
}

// compareOptional compares a field that is always there, but may be null.
func compareOptional[T comparable](c *Comparison, at Place, format string, before, after *T) {
	value := func(v *T) *Value {
		if v == nil {
			return described(nil, "none")
		}
		return described(*v, format, *v)
	}
	was, now := value(before), value(after)
	c.field(at, was.JSON == now.JSON, was, now)
}

// compareSets compares lists whose order means nothing. In BLEA's tree, each member is a key whose value is true.
func compareSets[T comparable](
	c *Comparison, before, after []T, order func(T, T) int, describe func(T) (at Place, words string),
) {
	members := func(list []T) map[T]*Value {
		set := map[T]*Value{}
		for _, member := range list {
			_, words := describe(member)
			set[member] = described(true, "%s", words)
		}
		return set
	}
	was, now := members(before), members(after)
	for _, member := range keysOfBoth(was, now, order) {
		at, _ := describe(member)
		c.field(at, was[member] != nil && now[member] != nil, was[member], now[member])
	}
}

// keysOfBoth returns the keys that are in either map, sorted.
func keysOfBoth[K comparable, V any](a, b map[K]V, order func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, order)
	return slices.Compact(keys)
}
