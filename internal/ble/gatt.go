package ble

import (
	"iter"
	"slices"
	"sync/atomic"
)

const (
	// MaxValueLength is the longest attribute value (Core Specification Vol 3, Part F, 3.2.9).
	MaxValueLength = 512
	// MinMTU is the ATT MTU that every link supports.
	MinMTU = 23
	// MaxMTU is the ATT MTU that fits the longest value together with the longest header.
	MaxMTU = 517
	// writeHeader is the opcode and handle that precede a written value.
	writeHeader = 3
)

// Table is a device's GATT table, in handle order. UUIDs may repeat at every level.
// Handles are 0 on a radio that does not reveal them.
type Table struct {
	Services []*Service

	// Partial says that the device may have services that the radio is not allowed to see.
	Partial bool
	// Assume is set only by a radio that cannot list characteristics. It trusts the caller that the device has this
	// characteristic, and returns it. It returns nil once too many have been assumed.
	Assume func(service, characteristic UUID) *Characteristic

	// NotRecorded says that the radio plays back a recording which does not include the table.
	NotRecorded bool
	// Unlisted are the characteristics that have values in a recording, but are not in its table.
	Unlisted []*Characteristic
}

// Service is a group of characteristics.
type Service struct {
	UUID            UUID
	Handle          int
	Characteristics []*Characteristic
}

// Characteristic is a value that a device offers.
type Characteristic struct {
	Ref         Ref
	UUID        UUID
	Service     UUID
	Handle      int
	Properties  Properties
	Descriptors []*Descriptor
}

// Descriptor is an attribute that describes or configures a characteristic.
type Descriptor struct {
	Ref    Ref
	UUID   UUID
	Handle int
}

// ClientConfiguration is the descriptor that is written to subscribe (Core Specification Vol 3, Part G, 3.3.3.3).
var ClientConfiguration = ShortUUID(0x2902)

// Descriptor returns c's first descriptor with this UUID, or nil.
func (c *Characteristic) Descriptor(uuid UUID) *Descriptor {
	for _, d := range c.Descriptors {
		if d.UUID == uuid {
			return d
		}
	}
	return nil
}

// Ref identifies one attribute on one connection for as long as the device keeps
// it. Unlike a handle it is never reused, so a stale one cannot reach another attribute.
type Ref uint64

var lastRef atomic.Uint64

// NewRef returns a Ref that no attribute has had.
func NewRef() Ref { return Ref(lastRef.Add(1)) }

// Characteristics yields every characteristic, in order.
func (t *Table) Characteristics() iter.Seq[*Characteristic] {
	return func(yield func(*Characteristic) bool) {
		for _, s := range t.Services {
			for _, c := range s.Characteristics {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// OwnerOf returns the characteristic that has a descriptor, or nil if the descriptor is not in the table.
func (t *Table) OwnerOf(d *Descriptor) *Characteristic {
	for c := range t.Characteristics() {
		if slices.Contains(c.Descriptors, d) {
			return c
		}
	}
	return nil
}

// Filter returns the characteristics that keep accepts, in order.
func (t *Table) Filter(keep func(*Characteristic) bool) []*Characteristic {
	var kept []*Characteristic
	for c := range t.Characteristics() {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

// Property is something that a characteristic supports. The names are the ones that BlueZ and Bleak use.
type Property string

// The properties that decide which operations a characteristic takes.
const (
	PropRead                 Property = "read"
	PropWrite                Property = "write"
	PropWriteWithoutResponse Property = "write-without-response"
	PropNotify               Property = "notify"
	PropIndicate             Property = "indicate"
)

// KnownProperties has a name for every property bit in the specification.
var KnownProperties = []string{
	"read", "write", "write-without-response", "notify", "indicate",
	"broadcast", "authenticated-signed-writes", "extended-properties", "reliable-write", "writable-auxiliaries",
}

// Properties is a sorted set.
type Properties []Property

// propertyBits names the bits of a characteristic's declaration, starting with the lowest (Core Specification Vol 3,
// Part G, 3.3.1.1).
var propertyBits = []Property{
	"broadcast", PropRead, PropWriteWithoutResponse, PropWrite, PropNotify, PropIndicate,
	"authenticated-signed-writes", "extended-properties",
}

// PropertiesOf reads the bits of a characteristic's declaration.
func PropertiesOf(bits uint8) Properties {
	properties := Properties{}
	for i, property := range propertyBits {
		if bits>>i&1 == 1 {
			properties = append(properties, property)
		}
	}
	slices.Sort(properties)
	return properties
}

// Bits is the reverse of PropertiesOf.
func (ps Properties) Bits() (bits uint8) {
	for i, property := range propertyBits {
		if ps.Has(property) {
			bits |= 1 << i
		}
	}
	return bits
}

// Has reports whether p is in the set.
func (ps Properties) Has(p Property) bool { return slices.Contains(ps, p) }

// Readable reports whether c can be read.
func (c *Characteristic) Readable() bool { return c.Properties.Has(PropRead) }

// Writable reports whether c accepts either kind of write.
func (c *Characteristic) Writable() bool { return c.Takes(WithResponse) || c.Takes(WithoutResponse) }

// Takes reports whether c accepts this kind of write.
func (c *Characteristic) Takes(kind WriteKind) bool {
	if kind == WithResponse {
		return c.Properties.Has(PropWrite)
	}
	return c.Properties.Has(PropWriteWithoutResponse)
}

// Subscribable reports whether c notifies or indicates.
func (c *Characteristic) Subscribable() bool {
	return c.Properties.Has(PropNotify) || c.Properties.Has(PropIndicate)
}

// WriteLimit is the longest value that one write can carry. An MTU of 0 means that it is unknown, and gives the length
// that is safe on every link.
func WriteLimit(kind WriteKind, mtu int) int {
	if kind == WithResponse {
		return MaxValueLength
	}
	return min(max(mtu, MinMTU)-writeHeader, MaxValueLength)
}

// CheckWrite says why a write of length bytes must not be sent, or returns nil. Radios pass it the current MTU each
// time, because the MTU can grow after connecting.
func CheckWrite(c *Characteristic, length int, kind WriteKind, mtu int) error {
	switch limit := WriteLimit(kind, mtu); {
	case !c.Writable():
		return Lacks(c, "be written")
	case !c.Takes(kind) && kind == WithResponse:
		return Lacks(c, "be written with response").WithHint("Set response to false (--no-response).")
	case !c.Takes(kind):
		return Lacks(c, "be written without response").WithHint("Set response to true (leave out --no-response).")
	case length <= limit:
		return nil
	case kind == WithResponse:
		return TooLong(length)
	default:
		const tooLong = "the value has %d bytes, and a write without response carries at most %d on this link"
		err := Errorf(ConfigError, tooLong, length, limit).
			With("length", length).With("limit", limit).
			WithHint("Write with response, or split the value as the device's protocol says; nothing was sent.")
		if mtu == 0 {
			err.Message += ", whose MTU is unknown"
		}
		return err
	}
}

// CheckDescriptorWrite says why a write of length bytes to a descriptor must not be sent, or returns nil. Every system
// keeps ClientConfiguration to itself, and macOS ends a program that writes it.
func CheckDescriptorWrite(d *Descriptor, length int) error {
	switch {
	case d.UUID == ClientConfiguration:
		return Errorf(
			ConfigError,
			"only the system may write the Client Characteristic Configuration descriptor (2902)",
		).
			WithHint("Subscribe to the characteristic, which writes it; nothing was sent.")
	case length > MaxValueLength:
		return TooLong(length)
	}
	return nil
}
