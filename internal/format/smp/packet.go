// Package smp has the packets of MCUmgr's Simple Management Protocol, by which Zephyr and Mynewt devices are updated.
// A packet is a header of eight bytes and a CBOR map. On Bluetooth LE, requests are written to one characteristic, and
// answers are notified on it. The facts are from Zephyr's documentation, under "SMP Protocol Specification".
package smp

import (
	"encoding/binary"
	"errors"

	"github.com/fxamacker/cbor/v2"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// Where a device takes SMP packets.
var (
	Service        = ble.MustParseUUID("8d53dc1d-1db7-4cd3-868b-8a527460aa84")
	Characteristic = ble.MustParseUUID("da2e7828-fbce-4e01-ae9e-261174997c48")
)

// ErrNoService is the cause of Find's error.
var ErrNoService = errors.New("no SMP service")

// Find returns the characteristic that takes SMP packets.
func Find(table *ble.Table) (*ble.Characteristic, error) {
	if char := (program.Endpoint{Service: Service, Characteristic: Characteristic}).Find(table); char != nil {
		return char, nil
	}
	err := ble.Errorf(ble.ProtocolError, "the device has no SMP service, so MCUmgr cannot reach its firmware").
		CausedBy(ErrNoService).
		WithHint("Build it with CONFIG_MCUMGR_TRANSPORT_BT, or use its maker's own tool. No other kind of update is supported.")
	if table.Partial {
		err.Message = "the device has no SMP service, or its bridge hides that"
		err.Hint = "Add it again in the console, or reach it through a gateway. It needs CONFIG_MCUMGR_TRANSPORT_BT."
	}
	return nil, err
}

// HeaderSize is the number of bytes before a packet's body.
const HeaderSize = 8

// Framing says how fragments are joined into packets.
var Framing = program.Framing{
	Length: &program.Length{At: 2, Layout: program.Layout{Size: 2, BigEndian: true}, Plus: HeaderSize},
}

// The first byte of a header holds the protocol's version, and whether the packet is a write and an answer.
const (
	isAnswerBit = 1 << 0
	isWriteBit  = 1 << 1
	// A device that knows version 2 then gives more exact errors. An older one ignores the bit.
	version2Bit = 1 << 3
)

// Group is a family of commands.
type Group uint16

// The groups that an update uses.
const (
	SystemGroup Group = 0
	ImageGroup  Group = 1
)

// Command is one thing that a device can be asked. Only a write changes the device.
type Command struct {
	Group   Group
	ID      uint8
	IsWrite bool
}

// The commands. messages.go has the body of each request and answer.
var (
	Reset          = Command{SystemGroup, 5, true}
	ReadBuffers    = Command{SystemGroup, 6, false}
	ReadBootloader = Command{SystemGroup, 8, false}
	ReadState      = Command{ImageGroup, 0, false}
	WriteState     = Command{ImageGroup, 0, true}
	Upload         = Command{ImageGroup, 1, true}
	ReadSlots      = Command{ImageGroup, 6, false}
)

// Header says what a packet is. An answer repeats the Command and the Sequence of its request.
type Header struct {
	Command
	IsAnswer bool
	Sequence uint8
}

// Packet is a request or an answer.
type Packet struct {
	Header
	Body []byte
}

// Encode returns the bytes of a packet. body must be one of this package's messages.
func Encode(h Header, body any) []byte {
	encoded, _ := cbor.Marshal(body) // the messages are plain data
	var kind byte = version2Bit
	if h.IsWrite {
		kind |= isWriteBit
	}
	if h.IsAnswer {
		kind |= isAnswerBit
	}
	const noFlags = 0
	packet := binary.BigEndian.AppendUint16([]byte{kind, noFlags}, uint16(len(encoded)))
	packet = binary.BigEndian.AppendUint16(packet, uint16(h.Group))
	packet = append(packet, h.Sequence, h.ID)
	return append(packet, encoded...)
}

// Parse reads a packet. isWhole is false unless data is exactly one packet, and the header is then still filled in if
// there is one.
func Parse(data []byte) (p Packet, isWhole bool) {
	if len(data) < HeaderSize {
		return p, false
	}
	p.IsAnswer = data[0]&isAnswerBit != 0
	p.IsWrite = data[0]&isWriteBit != 0
	p.Group = Group(binary.BigEndian.Uint16(data[4:]))
	p.Sequence, p.ID = data[6], data[7]
	p.Body = data[HeaderSize:]
	return p, len(p.Body) == int(binary.BigEndian.Uint16(data[2:]))
}

// Decode fills in body, which points to one of this package's messages. If the packet is a refusal, it returns that.
func (p Packet) Decode(body any) error {
	var refusal Refusal
	err := cbor.Unmarshal(p.Body, &refusal)
	if err == nil && refusal.isRefusal() {
		return refusal.explain()
	}
	if err == nil {
		err = cbor.Unmarshal(p.Body, body)
	}
	if err != nil {
		return ble.Errorf(ble.ProtocolError, "the device's SMP answer cannot be read: %s", ble.StorableText(err.Error())).
			WithHint("Record the traffic with --record, and compare it with Zephyr's SMP specification.")
	}
	return nil
}
