package evidence

import (
	"bytes"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// profileData lays a table out as BLEA does: every list by UUID, and then by handle.
func profileData(p Profile) object {
	synthetic := p.SyntheticHandles || slices.ContainsFunc(p.Table.Services, func(s *ble.Service) bool { return s.Handle == 0 })
	place := 0
	attribute := func(uuid ble.UUID, handle int, name string) object {
		if place++; synthetic {
			handle = place
		}
		return object{"uuid": uuid, "uuid_namespace": uuid.Namespace(), "handle": handle, "description": orNull(name)}
	}

	services := []object{}
	for _, s := range p.Table.Services {
		service, characteristics := attribute(s.UUID, s.Handle, decode.ServiceName(s.UUID)), []object{}
		for _, c := range s.Characteristics {
			characteristic, descriptors := attribute(c.UUID, c.Handle, decode.CharacteristicName(c.UUID)), []object{}
			for _, d := range c.Descriptors {
				descriptor := attribute(d.UUID, d.Handle, decode.DescriptorName(d.UUID))
				if value, recorded := p.Descriptors[d.Ref]; recorded {
					descriptor["value"] = ble.NewBytes(value)
				}
				descriptors = append(descriptors, descriptor)
			}
			characteristic["properties"], characteristic["descriptors"] = append(ble.Properties{}, c.Properties...), byUUID(descriptors)
			characteristics = append(characteristics, characteristic)
		}
		service["characteristics"] = byUUID(characteristics)
		services = append(services, service)
	}

	data := object{
		"services": byUUID(services), "service_count": len(services),
		"characteristic_count":              len(slices.Collect(p.Table.Characteristics())),
		"readable_characteristic_count":     len(p.Table.Filter((*ble.Characteristic).Readable)),
		"writable_characteristic_count":     len(p.Table.Filter((*ble.Characteristic).Writable)),
		"subscribable_characteristic_count": len(p.Table.Filter((*ble.Characteristic).Subscribable)),
	}
	if synthetic {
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

func byUUID(attributes []object) []object {
	slices.SortStableFunc(attributes, func(a, b object) int {
		first, second := a["uuid"].(ble.UUID), b["uuid"].(ble.UUID)
		return bytes.Compare(first[:], second[:])
	})
	return attributes
}
