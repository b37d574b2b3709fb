package sniffer

import (
	"encoding/binary"

	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/att"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/ledger"
)

// connection follows the packets that have one access address.
type connection struct {
	id     string
	events *ledger.Link
	data   *att.Link
	// crcInit is nil if the log lacks the start of the connection.
	crcInit *uint32
	// lastCount is the number of its last packet in the log.
	lastCount          int
	wasHeard, hasEnded bool

	order   order
	senders senderGuess
	secrecy secrecy
	// missed says, for each side, that a packet of it was lost since the last one with data.
	missed [2]bool
	// damaged counts the packets with a bad CRC since the last good one, and nonsense those that began no L2CAP packet
	// since the last that did.
	damaged, nonsense int
}

// secrecy says whether a connection's packets can be read.
type secrecy int

const (
	plain secrecy = iota
	// encrypted packets are read only if the sniffer marks them as decrypted.
	encrypted
	// decryptedLater is for a log that a tool such as crackle has decrypted. That marks nothing, and keeps the old CRCs.
	decryptedLater
)

func newConnection(id string, events *ledger.Link) *connection {
	return &connection{id: id, events: events, data: att.NewLink(events)}
}

func (c *connection) close() {
	if !c.hasEnded {
		c.data.Close()
	}
	c.hasEnded = true
}

// take reads one packet of a data channel.
func (c *connection) take(p *airPacket) {
	if c.hasEnded {
		return
	}
	c.wasHeard = true
	if c.secrecy == encrypted && !p.decrypted && isControl(p, startEncryptionResponse) {
		c.secrecy = decryptedLater // this packet is sent encrypted, and so is longer on the air
	}
	if c.crcInit != nil && c.secrecy != decryptedLater {
		p.checkCRC(*c.crcInit)
	}
	if p.verdict == bad {
		c.damaged++
		return
	}
	if !p.hasSender {
		p.sender = c.senders.guess(p)
	}
	if c.followOrder(p) || p.isEmpty() {
		return
	}
	c.missed = [2]bool{}
	if !c.isReadable(p) {
		c.events.Note(encryptedNote)
		c.data.Close()
		return
	}
	switch p.contents() {
	case control:
		c.control(p)
	case start, continuation:
		c.fragment(p)
	}
}

// followOrder tells the attribute layer of any gap before a packet, and reports whether the packet is a repeat.
func (c *connection) followOrder(p *airPacket) (isRepeat bool) {
	// Sequence numbers have one bit, so a lost packet of each side can pass for a repeat, and two for nothing at all.
	mayHideLoss := c.damaged > 1 || c.order.unheardTurns(p) > 1
	c.damaged = 0
	isRepeat, lost := c.order.take(p)
	// Most lost packets are empty, so one is taken to matter only where it could have had a part of a value, or where a
	// response could now meet the wrong request.
	matters := false
	for _, side := range []att.Side{central, peripheral} {
		if (lost[side] || mayHideLoss) && c.order.hasEmpty {
			c.events.Note(lostPackets)
			c.missed[side] = true
		}
		matters = matters || (lost[side] || mayHideLoss) && c.data.IsSending(side)
	}
	if matters || c.missed[central] && c.missed[peripheral] {
		c.events.Note(lostPackets)
		c.data.Lost()
	}
	return isRepeat
}

func (c *connection) isReadable(p *airPacket) bool {
	isRefusal := isControl(p, reject) || isControl(p, rejectExtended)
	isSetUp := isControl(p, encryptionResponse) || isControl(p, startEncryptionRequest)
	switch {
	case p.undecrypted:
		c.secrecy = encrypted
		return false
	case c.secrecy == encrypted:
		return p.decrypted || isRefusal || isSetUp
	}
	return true
}

// controlKind is the opcode of a control packet, and its size (2.4.2). An encrypted packet has four more bytes, so it
// cannot pass for one of the short kinds.
type controlKind struct{ opcode, size byte }

var (
	connectionUpdate        = controlKind{0x00, 12}
	terminate               = controlKind{0x02, 2}
	encryptionRequest       = controlKind{0x03, 23}
	encryptionResponse      = controlKind{0x04, 13}
	startEncryptionRequest  = controlKind{0x05, 1}
	startEncryptionResponse = controlKind{0x06, 1}
	reject                  = controlKind{0x0d, 2}
	rejectExtended          = controlKind{0x11, 3}
)

func isControl(p *airPacket, kind controlKind) bool {
	return p.contents() == control && p.missing == 0 && len(p.payload) == int(kind.size) && p.payload[0] == kind.opcode
}

func (c *connection) control(p *airPacket) {
	const intervalAt = 4
	switch {
	case isControl(p, terminate):
		c.close()
		c.events.Emit(trace.Event{Kind: trace.Disconnect, Code: p.payload[1], Lost: p.sender == att.Device})
	case isControl(p, connectionUpdate):
		c.order.changeInterval(readInterval(p.payload[intervalAt:]))
	case isControl(p, encryptionRequest), isControl(p, encryptionResponse), isControl(p, startEncryptionRequest):
		// No data is sent between these, so any one of them will do if the sniffer missed the others (5.1.3.1).
		c.secrecy = encrypted
	case isControl(p, reject) && !p.decrypted,
		isControl(p, rejectExtended) && !p.decrypted && p.payload[1] == encryptionRequest.opcode:
		if c.secrecy == encrypted {
			c.secrecy = plain
		}
	}
}

func (c *connection) fragment(p *airPacket) {
	starts := p.contents() == start
	if starts && isNonsense(p.payload) {
		// The log may begin after encryption did. One such packet could still be damage that went unnoticed.
		c.nonsense++
		if c.nonsense > 1 && c.secrecy == plain {
			c.secrecy = encrypted
			c.events.Note(encryptedNote)
		}
		c.data.Close()
		return
	}
	if starts {
		c.nonsense = 0
	}
	if !p.hasSender {
		c.events.Note(noDirection)
	}
	c.data.Fragment(p.sender, starts, p.payload, p.missing)
}

// isNonsense reports whether a first fragment names a channel that no LE link has (Vol 3, Part A, 2.1).
func isNonsense(fragment []byte) bool {
	const headerSize, lastChannel = 4, 0x007f
	return len(fragment) >= headerSize && binary.LittleEndian.Uint16(fragment[2:]) > lastChannel
}
