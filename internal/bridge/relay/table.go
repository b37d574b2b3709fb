package relay

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Table is a GATT table as a bridge sends it.
type Table struct {
	Services []Attribute `json:"services"`
	// Partial says that the device may have services that the bridge is not allowed to see.
	Partial bool `json:"partial,omitempty"`
}

// Attribute is a service, a characteristic or a descriptor. Ref is the bridge's number for it, which the bridge never
// reuses.
type Attribute struct {
	UUID            ble.UUID       `json:"uuid"`
	Ref             uint64         `json:"ref,omitempty"`
	Handle          uint16         `json:"handle,omitempty"`
	Properties      ble.Properties `json:"properties,omitempty"`
	Characteristics []Attribute    `json:"characteristics,omitempty"`
	Descriptors     []Attribute    `json:"descriptors,omitempty"`
}

// TableOf converts a GATT table for a bridge to send.
func TableOf(table *ble.Table) *Table {
	sent := &Table{Partial: table.Partial}
	for _, s := range table.Services {
		service := Attribute{UUID: s.UUID, Handle: uint16(s.Handle)}
		for _, c := range s.Characteristics {
			char := Attribute{UUID: c.UUID, Ref: uint64(c.Ref), Handle: uint16(c.Handle), Properties: c.Properties}
			for _, d := range c.Descriptors {
				descriptor := Attribute{UUID: d.UUID, Ref: uint64(d.Ref), Handle: uint16(d.Handle)}
				char.Descriptors = append(char.Descriptors, descriptor)
			}
			service.Characteristics = append(service.Characteristics, char)
		}
		sent.Services = append(sent.Services, service)
	}
	return sent
}

// location is how a command names an attribute to a bridge.
type location struct {
	service, characteristic, descriptor ble.UUID
	ref                                 uint64
}

func (p location) command(kind string) Message {
	return Message{
		Type:           kind,
		Service:        p.service,
		Characteristic: p.characteristic,
		Descriptor:     p.descriptor,
		Ref:            p.ref,
	}
}

// received converts a table from a bridge. It gives each attribute a new Ref, because a bridge's numbers cannot be
// trusted, and returns the location of each.
func (t *Table) received() (*ble.Table, map[ble.Ref]location) {
	table := &ble.Table{Partial: t.Partial}
	locations := map[ble.Ref]location{}
	for _, s := range t.Services {
		service := &ble.Service{UUID: s.UUID, Handle: int(s.Handle)}
		for _, c := range s.Characteristics {
			known := slices.DeleteFunc(c.Properties, func(p ble.Property) bool {
				return !slices.Contains(ble.KnownProperties, string(p))
			})
			slices.Sort(known)
			char := &ble.Characteristic{
				Ref:        ble.NewRef(),
				UUID:       c.UUID,
				Service:    s.UUID,
				Handle:     int(c.Handle),
				Properties: append(ble.Properties{}, slices.Compact(known)...),
			}
			locations[char.Ref] = location{service: s.UUID, characteristic: c.UUID, ref: c.Ref}
			for _, d := range c.Descriptors {
				descriptor := &ble.Descriptor{Ref: ble.NewRef(), UUID: d.UUID, Handle: int(d.Handle)}
				char.Descriptors = append(char.Descriptors, descriptor)
				locations[descriptor.Ref] = location{s.UUID, c.UUID, d.UUID, d.Ref}
			}
			service.Characteristics = append(service.Characteristics, char)
		}
		table.Services = append(table.Services, service)
	}
	return table, locations
}
