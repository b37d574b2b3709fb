package trace

import (
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Kind says what an event is.
type Kind string

// The kinds of event. Discovery makes none: it gives the device's Table.
const (
	Advertisement Kind = "advertisement"
	Connect       Kind = "connect"
	Disconnect    Kind = "disconnect"
	MTU           Kind = "mtu"
	// A Write or a Read is of a characteristic or a descriptor, and is whole: the parts of a long one are joined.
	// Subscribing is a Write to a descriptor, as it is on the link.
	Write        Kind = "write"
	Read         Kind = "read"
	Notification Kind = "notification"
	Indication   Kind = "indication"
	// Error is the refusal of a read or a write. The Write that was refused has come before it.
	Error Kind = "error"
)

// Kinds lists them all.
var Kinds = []Kind{Advertisement, Connect, Disconnect, MTU, Write, Read, Notification, Indication, Error}

// KindFrom says how a characteristic's values come, where nothing tells: as notifications, unless it only indicates.
func KindFrom(c *ble.Characteristic) Kind {
	if c.Properties.Has(ble.PropIndicate) && !c.Properties.Has(ble.PropNotify) {
		return Indication
	}
	return Notification
}

// Event is one thing that happened between a device and the machine that made the log.
type Event struct {
	Time   time.Time
	Device *Device
	Kind   Kind
	// Link numbers the device's connections from 1. It is 0 for an advertisement.
	Link int

	// Handle is the attribute's handle as it is on the link. It is 0 if the log names attributes only by UUID.
	Handle int
	// Characteristic is nil if it is not known. For a descriptor, it is the characteristic that the descriptor is of.
	Characteristic *ble.Characteristic
	// Descriptor is nil unless the attribute is known to be one.
	Descriptor *ble.Descriptor
	// OnHost says that the attribute is not the device's. It belongs to the machine that made the log, and the device
	// is the one that reads or writes it.
	OnHost bool

	// Value is an attribute's value, or an advertisement's data as it was sent.
	Value []byte
	// Truncated says that the log holds only the beginning of the value. Missing counts the bytes that it lacks, and is
	// 0 if that is not known.
	Truncated bool
	Missing   int
	// Response says that a Write asked for a response.
	Response bool

	// Advertised is what this one packet of an Advertisement says. It may be kept.
	Advertised *ble.Advertisement
	// MTU is what an MTU event agreed.
	MTU int
	// Refused is Read or Write, for an Error.
	Refused Kind
	// Code is the ATT error code of an Error, or the HCI reason of a Disconnect. It is 0 if the log does not give it.
	Code byte
	// Lost says that the log shows that a Disconnect was the device's doing, or the radio's, and not the host's.
	Lost bool
}

// Two of the HCI reasons for a Disconnect (Core Specification Vol 1, Part F, 1.3).
const (
	EndedByLocalHost = 0x16
	UnspecifiedError = 0x1f
)

// IsLoss reports whether the reason that a host was given for a Disconnect says that the host did not ask for it.
func IsLoss(reason byte) bool { return reason != 0 && reason != EndedByLocalHost }

// LossError is the error of a Disconnect that is Lost.
func (e *Event) LossError() *ble.Error {
	if e.Code == 0 || e.Code == UnspecifiedError {
		return ble.Disconnected("the link was lost")
	}
	return ble.Disconnected(fmt.Sprintf("the link was lost, with HCI reason 0x%02x", e.Code))
}

// Clone returns a copy that can be kept.
func (e *Event) Clone() Event {
	clone := *e
	clone.Value = slices.Clone(e.Value)
	return clone
}

// HasValue reports whether the event carries an attribute's value.
func (e *Event) HasValue() bool {
	return e.Kind == Write || e.Kind == Read || e.Kind == Notification || e.Kind == Indication
}
