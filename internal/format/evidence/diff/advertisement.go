package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// RSSIPath is the path of the one field that has a tolerance.
const RSSIPath = "/advertisement/rssi"

func (c *Comparison) compareAdvertisements(options Options) {
	before, after := c.before.Device, c.after.Device
	c.field(Place{Advertisement, "/device/identifier", "Identifier"}, SameDevice(c.before.Capture, c.after.Capture),
		described(before.Identifier, "%s", before.Identifier), described(after.Identifier, "%s", after.Identifier))

	at := func(subject string, segments ...string) Place {
		return Place{Advertisement, "/advertisement", subject}.below(segments...)
	}
	compareOptional(c, at("Name", "name"), "%q", before.Name, after.Name)
	if c.before.partial() || c.after.partial() {
		c.NotCompared = append(c.NotCompared, "the advertisement")
		return
	}
	compareOptional(c, at("Local name", "local_name"), "%q", before.LocalName, after.LocalName)
	compareOptional(c, at("TX power", "tx_power"), "%d dBm", before.TxPower, after.TxPower)
	if before.RSSI != nil && after.RSSI != nil && math.Abs(float64(*after.RSSI-*before.RSSI)) <= options.RSSITolerance {
		c.Summary.Unchanged++
	} else {
		compareOptional(c, Place{Advertisement, RSSIPath, "RSSI"}, "%d dBm", before.RSSI, after.RSSI)
	}

	compareSets(c, before.ServiceUUIDs, after.ServiceUUIDs, compareUUIDs, func(service ble.UUID) (Place, string) {
		return at("Services", "service_uuids", service.String()), title(decode.ServiceName(service), service.Compact())
	})
	for _, company := range keysOfBoth(before.ManufacturerData, after.ManufacturerData, cmp.Compare) {
		id := fmt.Sprintf("0x%04x", company)
		c.compareAdvertised(at("Manufacturer data of "+title(decode.CompanyName(company), id), "manufacturer_data", id), options,
			func(s *side) ([]byte, ble.Advertisement) {
				data := s.Device.ManufacturerData[company]
				return data, ble.Advertisement{ManufacturerData: map[uint16][]byte{company: data}}
			})
	}
	for _, service := range keysOfBoth(before.ServiceData, after.ServiceData, compareUUIDs) {
		c.compareAdvertised(at("Service data of "+title(decode.ServiceName(service), service.Compact()), "service_data", service.String()), options,
			func(s *side) ([]byte, ble.Advertisement) {
				data := s.Device.ServiceData[service]
				return data, ble.Advertisement{ServiceData: map[ble.UUID][]byte{service: data}}
			})
	}
}

// compareAdvertised compares one payload. pick returns it, or nil if a side lacks it, and an
// advertisement of nothing else, so that what is decoded is this payload's meaning.
func (c *Comparison) compareAdvertised(at Place, options Options, pick func(*side) ([]byte, ble.Advertisement)) {
	value := func(s *side) ([]byte, *Value) {
		data, alone := pick(s)
		if data == nil {
			return nil, nil
		}
		alone.ID = s.Device.Identifier
		decoded := decode.Advertisement(alone, options.BTHomeKeys[ble.OwnID(alone.ID)])
		if whole := s.advertisement(); len(decoded) == 0 && options.AdvertisedReadings != nil {
			alone.Name, alone.ServiceUUIDs = whole.Name, whole.ServiceUUIDs // a profile may need them to match
			decoded = options.AdvertisedReadings(alone)
		}
		return data, bytesValue(data, cmp.Or(decoded...))
	}
	was, before := value(c.before)
	now, after := value(c.after)
	c.field(at, before != nil && after != nil && bytes.Equal(was, now), before, after)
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

// compareSets compares lists whose order means nothing. In BLEA's tree each member is a key set to true.
func compareSets[T comparable](c *Comparison, before, after []T, order func(T, T) int, describe func(T) (at Place, words string)) {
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

func keysOfBoth[K comparable, V any](a, b map[K]V, order func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, order)
	return slices.Compact(keys)
}
