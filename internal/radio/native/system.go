// Package native is the radio of Windows and of macOS, less the system calls. Those are behind
// System, and decide nothing, so that everything here can be tested on any machine.
package native

import (
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// System is a Bluetooth stack. It may call back from any thread, even before a method returns.
type System interface {
	Traits() Traits
	// Adapter describes the one in use, or says what keeps it from working.
	Adapter(ctx context.Context) (ble.Adapter, error)
	// Listen reports every packet until stop. There is one listener at a time.
	Listen(heard func(Packet), failed func(error)) (stop func(), err error)
	// Known lists the devices that are connected or paired, as far as the system tells.
	Known(ctx context.Context) ([]Packet, error)
	// Peer touches nothing until it is asked to Connect. There is one for an id at a time.
	Peer(id string, events Events) Peer
}

// Traits are the ways in which systems differ.
type Traits struct {
	Name string
	// ReadsComeAsValues says that a Read is answered through Events.Value, just as a notification is.
	ReadsComeAsValues bool
	// CommandsAreUnanswered says that nothing follows a WriteCommand, and that one may be dropped unless Peer.HasRoom.
	CommandsAreUnanswered bool
	// ValuesOvertake says that notifications come on several threads, and only their times give their order.
	ValuesOvertake bool
}

// Peer is the system's view of one device. Its methods never overlap, and none follows Close.
type Peer interface {
	// Begin does not wait for the answer.
	Begin(Request)
	HasRoom() bool
	MTU() int
	// Close gives up the link or the attempt, and every Object.
	Close()
}

// Object is the system's own reference to an attribute. It lasts until the next ListServices.
type Object uintptr

// Operation is what a Request asks.
type Operation int

// The operations. The first two have no target.
const (
	Connect Operation = iota
	ListServices
	ListCharacteristics
	ListDescriptors
	Read
	ReadDescriptor
	WriteRequest
	WriteCommand
	Notify
	Indicate
	Silence
)

// Request is one to a device.
type Request struct {
	Operation
	Target Object
	Value  []byte
	// Uncached says that a list must come from the device.
	Uncached bool
}

// Answer ends a Request.
type Answer struct {
	Value []byte
	Found []Attribute
	Err   error
}

// Attribute is a service, a characteristic or a descriptor.
type Attribute struct {
	Object
	UUID ble.UUID
	// Handle is 0 if the system keeps it to itself.
	Handle int
	// Properties has the bits of Core Specification Vol 3, Part G, 3.3.1.1.
	Properties uint8
}

// Events is what a Peer reports. None of it blocks.
type Events interface {
	// Answered is passed over unless that request is under way, and it is one of these operations.
	Answered(target Object, answer Answer, to ...Operation)
	Value(from Object, at time.Time, answer Answer)
	GainedRoom()
	ServicesChanged()
	Lost(why string)
}

// Causes that a System gives its errors.
var (
	// ErrUnreachable is that of a failure to connect which another attempt may mend.
	ErrUnreachable = errors.New("unreachable")
	// ErrReserved is that of a service which the system, or another program, keeps for itself.
	ErrReserved = errors.New("reserved")
)

// Problem is the error of a radio that cannot be used, in the terms of `gattkeeper doctor`.
func Problem(problem, message, remedy string) *ble.Error {
	reason := ble.DeviceUnavailable
	if problem == "no_permission" {
		reason = ble.PermissionDenied
	}
	return ble.Errorf(reason, "%s", message).With("problem", problem).WithHint("%s", remedy)
}

// NotSeen is the error for an id that the system does not know.
func NotSeen(id string) *ble.Error {
	return ble.Errorf(ble.DeviceUnavailable, "this computer has not seen a device with the id %s", ble.Quote(id)).Retry()
}
