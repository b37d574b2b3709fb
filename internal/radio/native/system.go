// Package native has the logic of the Windows and macOS radios. Their system calls are behind the System interface, and
// make no decisions, so everything here can be tested on any machine.
package native

import (
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// System is an operating system's Bluetooth stack. It may call back from any thread, even before the method that was
// given the callback returns.
type System interface {
	Traits() Traits
	// Adapter describes the adapter in use, or says what keeps it from working.
	Adapter(ctx context.Context) (ble.Adapter, error)
	// Listen reports every advertising packet until stop is called. There is one listener at a time.
	Listen(heard func(Packet), failed func(error)) (stop func(), err error)
	// Known lists the devices that are connected or paired, as far as the system reveals them.
	Known(ctx context.Context) ([]Packet, error)
	// Peer returns the Peer of a device, which does nothing until it gets a Connect request. Each id has one Peer at a
	// time.
	Peer(id string, events Events) Peer
}

// Traits are the ways in which systems differ.
type Traits struct {
	Name string
	// ReadsComeAsValues says that a Read is answered through Events.Value, just as a notification is.
	ReadsComeAsValues bool
	// CommandsAreUnanswered says that a WriteCommand gets no answer, and may be dropped unless Peer.HasRoom is true.
	CommandsAreUnanswered bool
	// ValuesOvertake says that notifications arrive on several threads, so only their timestamps give their order.
	ValuesOvertake bool
	// LinksWhileListing says that the link is made only when the services are listed, so the two cannot be timed apart.
	LinksWhileListing bool
}

// Peer is the system's view of one device. Its methods are never called concurrently, or after Close.
type Peer interface {
	// Begin starts a request, and does not wait. The answer comes through Events.
	Begin(Request)
	// HasRoom reports whether the system's queue can take a WriteCommand.
	HasRoom() bool
	MTU() int
	// Close ends the link, or the attempt to make one, and releases every Object.
	Close()
}

// Object is the system's own reference to an attribute. It is valid until the next ListServices.
type Object uintptr

// Operation is what a Request asks.
type Operation int

// The operations. Connect and ListServices have no target. WriteRequest is a write with response, and WriteCommand is
// one without. Notify and Indicate subscribe, and Silence unsubscribes.
const (
	Connect Operation = iota
	ListServices
	ListCharacteristics
	ListDescriptors
	Read
	ReadDescriptor
	WriteRequest
	WriteCommand
	WriteDescriptor
	Notify
	Indicate
	Silence
)

// Request is one operation on a device.
type Request struct {
	Operation
	Target Object
	Value  []byte
	// Uncached says that a list must come from the device, and not from the system's cache.
	Uncached bool
}

// Answer is the result of a Request.
type Answer struct {
	Value []byte
	Found []Attribute
	Err   error
}

// Attribute is a service, a characteristic or a descriptor.
type Attribute struct {
	Object
	UUID ble.UUID
	// Handle is 0 if the system does not reveal it.
	Handle int
	// Properties has the bits of Core Specification Vol 3, Part G, 3.3.1.1.
	Properties uint8
}

// Events receives what a Peer reports. None of its methods blocks.
type Events interface {
	// Answered gives the answer to a request. It is ignored unless the pending request has this target, and is one
	// of the operations in to.
	Answered(target Object, answer Answer, to ...Operation)
	// Value gives a notification or, with Traits.ReadsComeAsValues, the answer to a Read.
	Value(from Object, at time.Time, answer Answer)
	// GainedRoom says that Peer.HasRoom has become true.
	GainedRoom()
	// ServicesChanged says that the device has changed its table.
	ServicesChanged()
	// Lost says that the link has ended.
	Lost(why string)
}

// Causes that a System gives its errors.
var (
	// ErrUnreachable is the cause when the device could not be reached, and another attempt may work.
	ErrUnreachable = errors.New("unreachable")
	// ErrReserved is the cause when the system, or another program, keeps a service for itself.
	ErrReserved = errors.New("reserved")
)

// Problem is the error of a radio that cannot be used. problem is the code that `gattkeeper doctor` reports.
func Problem(problem, message, remedy string) *ble.Error {
	reason := ble.DeviceUnavailable
	if problem == "no_permission" {
		reason = ble.PermissionDenied
	}
	return ble.Errorf(reason, "%s", message).With("problem", problem).WithHint("%s", remedy)
}

// NotSeen is the error for an id that the system does not know.
func NotSeen(id string) *ble.Error {
	return ble.Errorf(ble.DeviceUnavailable, "this computer has not seen a device with the id %s", ble.Quote(id)).
		Retry()
}
