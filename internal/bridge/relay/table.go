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

// Attribute is a service, a characteristic or a descriptor. Ref is the bridge's number for it, which it never uses again.
type Attribute struct {
	UUID            ble.UUID       `json:"uuid"`
	Ref             uint64         `json:"ref,omitempty"`
	Handle          uint16         `json:"handle,omitempty"`
	Properties      ble.Properties `json:"properties,omitempty"`
	Characteristics []Attribute    `json:"characteristics,omitempty"`
	Descriptors     []Attribute    `json:"descriptors,omitempty"`
}

// TableOf is how a bridge sends a table of its own.
func TableOf(table *ble.Table) *Table {
	sent := &Table{Partial: table.Partial}
	for _, s := range table.Services {
		service := Attribute{UUID: s.UUID, Handle: uint16(s.Handle)}
		for _, c := range s.Characteristics {
			char := Attribute{UUID: c.UUID, Ref: uint64(c.Ref), Handle: uint16(c.Handle), Properties: c.Properties}
			for _, d := range c.Descriptors {
				char.Descriptors = append(char.Descriptors, Attribute{UUID: d.UUID, Ref: uint64(d.Ref), Handle: uint16(d.Handle)})
			}
			service.Characteristics = append(service.Characteristics, char)
		}
		sent.Services = append(sent.Services, service)
	}
	return sent
}

// place is how a command names an attribute.
type place struct {
	service, characteristic, descriptor ble.UUID
	ref                                 uint64
}

func (p place) command(kind string) Message {
	return Message{Type: kind, Service: p.service, Characteristic: p.characteristic, Descriptor: p.descriptor, Ref: p.ref}
}

// received gives each attribute a Ref of ours, since a bridge's numbers could be anything.
func (t *Table) received() (*ble.Table, map[ble.Ref]place) {
	table, places := &ble.Table{Partial: t.Partial}, map[ble.Ref]place{}
	for _, s := range t.Services {
		service := &ble.Service{UUID: s.UUID, Handle: int(s.Handle)}
		for _, c := range s.Characteristics {
			known := slices.DeleteFunc(c.Properties, func(p ble.Property) bool { return !slices.Contains(ble.KnownProperties, string(p)) })
			slices.Sort(known)
			char := &ble.Characteristic{Ref: ble.NewRef(), UUID: c.UUID, Service: s.UUID, Handle: int(c.Handle), Properties: append(ble.Properties{}, slices.Compact(known)...)}
			places[char.Ref] = place{service: s.UUID, characteristic: c.UUID, ref: c.Ref}
			for _, d := range c.Descriptors {
				descriptor := &ble.Descriptor{Ref: ble.NewRef(), UUID: d.UUID, Handle: int(d.Handle)}
				char.Descriptors, places[descriptor.Ref] = append(char.Descriptors, descriptor), place{s.UUID, c.UUID, d.UUID, d.Ref}
			}
			service.Characteristics = append(service.Characteristics, char)
		}
		table.Services = append(table.Services, service)
	}
	return table, places
}
