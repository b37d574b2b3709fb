package evidence

import (
	"bytes"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// profileData returns the data of a profile event. As in BLEA, every list is sorted by UUID, and then by handle.
func profileData(p Profile) object {
	lacksHandle := func(s *ble.Service) bool { return s.Handle == 0 }
	if slices.ContainsFunc(p.Table.Services, lacksHandle) {
		p.SyntheticHandles = true
	}
	layout := tableLayout{Profile: p}
	services := []object{}
	for _, s := range p.Table.Services {
		services = append(services, layout.service(s))
	}

	data := object{
		"services":                          sortedByUUID(services),
		"service_count":                     len(services),
		"characteristic_count":              len(slices.Collect(p.Table.Characteristics())),
		"readable_characteristic_count":     len(p.Table.Filter((*ble.Characteristic).Readable)),
		"writable_characteristic_count":     len(p.Table.Filter((*ble.Characteristic).Writable)),
		"subscribable_characteristic_count": len(p.Table.Filter((*ble.Characteristic).Subscribable)),
	}
	if p.SyntheticHandles {
		data["synthetic_handles"] = true
	}
	if p.Table.Partial {
		data["partial"] = true
	}
	if p.MTU > 0 {
		data["mtu"] = p.MTU
	}
	return data
}

// tableLayout turns a table's attributes into JSON objects. It must be given them in handle order.
type tableLayout struct {
	Profile
	// count is the number of attributes so far, which gives the synthetic handles.
	count int
}

func (t *tableLayout) service(s *ble.Service) object {
	service := t.attribute(s.UUID, s.Handle, assigned.ServiceName(s.UUID))
	characteristics := []object{}
	for _, c := range s.Characteristics {
		characteristics = append(characteristics, t.characteristic(c))
	}
	service["characteristics"] = sortedByUUID(characteristics)
	return service
}

func (t *tableLayout) characteristic(c *ble.Characteristic) object {
	characteristic := t.attribute(c.UUID, c.Handle, assigned.CharacteristicName(c.UUID))
	descriptors := []object{}
	for _, d := range c.Descriptors {
		descriptor := t.attribute(d.UUID, d.Handle, assigned.DescriptorName(d.UUID))
		if value, recorded := t.Descriptors[d.Ref]; recorded {
			descriptor["value"] = ble.NewBytes(value)
		}
		descriptors = append(descriptors, descriptor)
	}
	characteristic["properties"] = append(ble.Properties{}, c.Properties...) // a list even if it is empty
	characteristic["descriptors"] = sortedByUUID(descriptors)
	return characteristic
}

// attribute returns the fields that services, characteristics and descriptors all have.
func (t *tableLayout) attribute(uuid ble.UUID, handle int, name string) object {
	t.count++
	if t.SyntheticHandles {
		handle = t.count
	}
	return object{"uuid": uuid, "uuid_namespace": uuid.Namespace(), "handle": handle, "description": orNull(name)}
}

func sortedByUUID(attributes []object) []object {
	slices.SortStableFunc(attributes, func(a, b object) int {
		first, second := a["uuid"].(ble.UUID), b["uuid"].(ble.UUID)
		return bytes.Compare(first[:], second[:])
	})
	return attributes
}
