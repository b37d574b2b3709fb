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
	// MaxMTU carries the longest value with the longest header.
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
	// Assume is nil unless the radio cannot list characteristics. It returns one on the caller's word, or nil past a limit.
	Assume func(service, characteristic UUID) *Characteristic

	// A recording may lack the table, and may have values of characteristics that are not in it.
	NotRecorded bool
	Unlisted    []*Characteristic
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

// Descriptor is a fact about a characteristic.
type Descriptor struct {
	Ref    Ref
	UUID   UUID
	Handle int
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

// Property is something a characteristic supports, in BlueZ's and Bleak's words.
type Property string

// The properties that decide which operations a characteristic takes.
const (
	PropRead                 Property = "read"
	PropWrite                Property = "write"
	PropWriteWithoutResponse Property = "write-without-response"
	PropNotify               Property = "notify"
	PropIndicate             Property = "indicate"
)

// KnownProperties are all the words for the bits of the specification.
var KnownProperties = []string{
	"read", "write", "write-without-response", "notify", "indicate",
	"broadcast", "authenticated-signed-writes", "extended-properties", "reliable-write", "writable-auxiliaries",
}

// Properties is a sorted set.
type Properties []Property

// Has reports whether p is in the set.
func (ps Properties) Has(p Property) bool { return slices.Contains(ps, p) }

// Readable reports whether c can be read.
func (c *Characteristic) Readable() bool { return c.Properties.Has(PropRead) }

// Writable reports whether c takes either kind of write.
func (c *Characteristic) Writable() bool { return c.Takes(WithResponse) || c.Takes(WithoutResponse) }

// Takes reports whether c takes this kind of write.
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

// WriteLimit is the longest value that one write can carry. An MTU of 0 is
// unknown, and gives the length that is safe on every link.
func WriteLimit(kind WriteKind, mtu int) int {
	if kind == WithResponse {
		return MaxValueLength
	}
	return min(max(mtu, MinMTU)-writeHeader, MaxValueLength)
}

// CheckWrite says why a write of length bytes must not be sent, or returns nil.
// Radios call it with the MTU of the moment, which can grow after connecting.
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
		err := Errorf(ConfigError, "the value has %d bytes, and a write without response carries at most %d on this link", length, limit).
			With("length", length).With("limit", limit).
			WithHint("Write with response, or split the value as the device's protocol says; nothing was sent.")
		if mtu == 0 {
			err.Message += ", whose MTU is unknown"
		}
		return err
	}
}
