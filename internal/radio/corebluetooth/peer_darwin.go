package corebluetooth

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/ebitengine/purego/objc"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// The values of CBCharacteristicWriteType.
const withResponse, withoutResponse int = 0, 1

// peer is a CBPeripheral. Its fields are used only on the dispatch queue.
type peer struct {
	id         string
	events     native.Events
	peripheral objc.ID
	connected  bool
	// attributes are retained, so that it is still safe to refer to one that the device has dropped.
	attributes []objc.ID
}

// Peer implements native.System.
func (System) Peer(id string, events native.Events) native.Peer { return &peer{id: id, events: events} }

func (p *peer) Begin(request native.Request) {
	if err := whilePoweredOn(func(c *central) { p.begin(c, request) }); err != nil {
		p.events.Answered(request.Target, native.Answer{Err: err}, request.Operation)
	}
}

func (p *peer) begin(c *central, request native.Request) {
	switch target := objc.ID(request.Target); request.Operation {
	case native.Connect:
		p.connect(c)
	case native.ListServices:
		p.dropAttributes()
		send(p.peripheral, "discoverServices:", none)
	case native.ListCharacteristics:
		send(p.peripheral, "discoverCharacteristics:forService:", none, target)
	case native.ListDescriptors:
		send(p.peripheral, "discoverDescriptorsForCharacteristic:", target)
	case native.Read:
		send(p.peripheral, "readValueForCharacteristic:", target)
	case native.ReadDescriptor:
		send(p.peripheral, "readValueForDescriptor:", target)
	case native.WriteRequest:
		send(p.peripheral, "writeValue:forCharacteristic:type:", newData(request.Value), target, withResponse)
	case native.WriteCommand:
		send(p.peripheral, "writeValue:forCharacteristic:type:", newData(request.Value), target, withoutResponse)
	case native.WriteDescriptor:
		send(p.peripheral, "writeValue:forDescriptor:", newData(request.Value), target)
	case native.Notify, native.Indicate, native.Silence:
		if on := request.Operation != native.Silence; on == get[bool](target, "isNotifying") {
			p.events.Answered(request.Target, native.Answer{}, request.Operation)
		} else {
			send(p.peripheral, "setNotifyValue:forCharacteristic:", on, target)
		}
	}
}

func (p *peer) connect(c *central) {
	id := send(send(class("NSUUID"), "alloc"), "initWithUUIDString:", newString(p.id))
	id = send(id, "autorelease")
	if id != none {
		matches := send(c.manager, "retrievePeripheralsWithIdentifiers:", newArray(id))
		p.peripheral = send(send(matches, "firstObject"), "retain")
	}
	if p.peripheral == none {
		p.events.Answered(0, native.Answer{Err: native.NotSeen(p.id)}, native.Connect)
		return
	}
	c.peers[p.peripheral] = p
	send(p.peripheral, "setDelegate:", c.delegate)
	send(c.manager, "connectPeripheral:options:", p.peripheral, none)
}

func (p *peer) failToConnect(failure objc.ID) {
	err := cmp.Or(errorOf(failure), error(ble.Disconnected("macOS could not connect")))
	p.events.Answered(0, native.Answer{Err: err}, native.Connect)
}

// disconnected handles the end of a link. macOS can report the end of an earlier link after we have asked for the next
// one. Such a report has no error, and is ignored.
func (p *peer) disconnected(failure objc.ID) {
	if p.connected {
		p.events.Lost(cmp.Or(textOf(send(failure, "localizedDescription")), "macOS ended it"))
	} else if failure != none {
		p.failToConnect(failure)
	}
}

func (p *peer) HasRoom() (room bool) {
	// The error is ignored, because noteState reports the link as lost when the radio is off.
	_ = whilePoweredOn(func(*central) { room = get[bool](p.peripheral, "canSendWriteWithoutResponse") })
	return room
}

func (p *peer) MTU() (mtu int) {
	const header = 3
	// The error is ignored, as in HasRoom.
	_ = whilePoweredOn(func(*central) {
		mtu = int(get[uint](p.peripheral, "maximumWriteValueLengthForType:", withoutResponse)) + header
	})
	return mtu
}

func (p *peer) Close() {
	c, err := theCentral()
	if err != nil {
		return
	}
	c.onQueue(func() {
		if p.peripheral != none && c.state() == statePoweredOn {
			send(c.manager, "cancelPeripheralConnection:", p.peripheral)
		}
		delete(c.peers, p.peripheral)
		p.dropAttributes()
		send(p.peripheral, "setDelegate:", none)
		send(p.peripheral, "release")
	})
}

func (p *peer) dropAttributes() {
	for _, attribute := range p.attributes {
		send(attribute, "release")
	}
	p.attributes = nil
}

// listed answers a request for a list with the attributes in one of parent's properties. They have no handles, because
// macOS does not reveal those.
func (p *peer) listed(operation native.Operation, target, parent objc.ID, property string, failure objc.ID) {
	answer := native.Answer{Err: errorOf(failure)}
	for _, item := range items(send(parent, property)) {
		p.attributes = append(p.attributes, send(item, "retain"))
		attribute := native.Attribute{Object: native.Object(item), UUID: uuidOf(send(item, "UUID"))}
		if operation == native.ListCharacteristics {
			attribute.Properties = uint8(get[uint](item, "properties"))
		}
		answer.Found = append(answer.Found, attribute)
	}
	p.events.Answered(native.Object(target), answer, operation)
}

// valueOf returns an attribute's value as bytes. CoreBluetooth decodes the descriptors that it knows into strings and
// numbers, so those are encoded again.
func valueOf(attribute, failure objc.ID) native.Answer {
	switch value := send(attribute, "value"); {
	case failure != none:
		return native.Answer{Err: errorOf(failure)}
	case get[bool](value, "isKindOfClass:", class("NSString")):
		return native.Answer{Value: []byte(textOf(value))}
	case get[bool](value, "isKindOfClass:", class("NSNumber")):
		return native.Answer{Value: binary.LittleEndian.AppendUint16(nil, uint16(*numberOf(value)))}
	case value == none || get[bool](value, "isKindOfClass:", class("NSData")):
		return native.Answer{Value: bytesOf(value)}
	}
	return native.Answer{Err: ble.Errorf(ble.ProtocolError, "macOS does not give this value's bytes")}
}

func (c *central) peripheralMethods() []objc.MethodDef {
	about := func(name string, act func(p *peer, attribute, failure objc.ID)) objc.MethodDef {
		implementation := func(_ objc.ID, _ objc.SEL, peripheral, attribute, failure objc.ID) {
			c.withPeer(peripheral, func(p *peer) { act(p, attribute, failure) })
		}
		return objc.MethodDef{Cmd: selector(name), Fn: implementation}
	}
	return []objc.MethodDef{
		{
			Cmd: selector("peripheral:didDiscoverServices:"),
			Fn: func(_ objc.ID, _ objc.SEL, peripheral, failure objc.ID) {
				c.withPeer(peripheral, func(p *peer) {
					p.listed(native.ListServices, none, peripheral, "services", failure)
				})
			},
		},
		about("peripheral:didDiscoverCharacteristicsForService:error:", func(p *peer, service, failure objc.ID) {
			p.listed(native.ListCharacteristics, service, service, "characteristics", failure)
		}),
		about("peripheral:didDiscoverDescriptorsForCharacteristic:error:", func(p *peer, char, failure objc.ID) {
			p.listed(native.ListDescriptors, char, char, "descriptors", failure)
		}),
		about("peripheral:didUpdateValueForCharacteristic:error:", func(p *peer, char, failure objc.ID) {
			p.events.Value(native.Object(char), time.Now(), valueOf(char, failure))
		}),
		about("peripheral:didUpdateValueForDescriptor:error:", func(p *peer, descriptor, failure objc.ID) {
			p.events.Answered(native.Object(descriptor), valueOf(descriptor, failure), native.ReadDescriptor)
		}),
		about("peripheral:didWriteValueForCharacteristic:error:", func(p *peer, char, failure objc.ID) {
			p.events.Answered(native.Object(char), native.Answer{Err: errorOf(failure)}, native.WriteRequest)
		}),
		about("peripheral:didWriteValueForDescriptor:error:", func(p *peer, descriptor, failure objc.ID) {
			p.events.Answered(native.Object(descriptor), native.Answer{Err: errorOf(failure)}, native.WriteDescriptor)
		}),
		about("peripheral:didUpdateNotificationStateForCharacteristic:error:", func(p *peer, char, failure objc.ID) {
			answer := native.Answer{Err: errorOf(failure)}
			p.events.Answered(native.Object(char), answer, native.Notify, native.Indicate, native.Silence)
		}),
		{Cmd: selector("peripheral:didModifyServices:"), Fn: func(_ objc.ID, _ objc.SEL, peripheral, _ objc.ID) {
			c.withPeer(peripheral, func(p *peer) { p.events.ServicesChanged() })
		}},
		{
			Cmd: selector("peripheralIsReadyToSendWriteWithoutResponse:"),
			Fn: func(_ objc.ID, _ objc.SEL, peripheral objc.ID) {
				c.withPeer(peripheral, func(p *peer) { p.events.GainedRoom() })
			},
		},
	}
}
