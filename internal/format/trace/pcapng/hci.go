package pcapng

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
)

// The packet types of Core Specification Vol 4, Part A, 2, and the events of Part E, 7.7.
const (
	h4ACL   = 0x02
	h4Event = 0x04

	eventDisconnectionComplete = 0x05
	eventCommandComplete       = 0x0e
	eventLEMeta                = 0x3e

	leConnectionComplete        = 0x01
	leAdvertisingReport         = 0x02
	leExtendedAdvertisingReport = 0x0d

	publicAddress = 0x00
	randomAddress = 0x01
	// lastConnectionHandle is from Part E, 5.4.2.
	lastConnectionHandle = 0x0eff
)

// event writes an HCI event, whose parameters are fields and then v.
func (w *Writer) event(code byte, fields []byte, v value) {
	w.packet(received, append([]byte{h4Event, code, byte(len(fields) + v.length())}, fields...), v)
}

// note writes a comment on a Command Complete event for no command, which a controller may send at any time.
func (w *Writer) note(format string, args ...any) {
	const commandsAllowed, noCommand = 1, 0
	w.comment(format, args...)
	w.event(eventCommandComplete, withWords([]byte{commandsAllowed}, noCommand), value{})
}

// addressOf returns a device's address type and address, as HCI has them. For an id that is no address, as on macOS and
// in browsers, it makes up one that is always the same, and says so on the next packet.
func (w *Writer) addressOf(id string) []byte {
	const staticBits = 0xc0 // Core Specification Vol 6, Part B, 1.3.2.1
	kind := byte(publicAddress)
	address, known := ble.Address(id)
	if !known {
		digest := sha256.Sum256([]byte(ble.CanonicalID(id)))
		kind, address = randomAddress, digest[:6]
		address[0] |= staticBits
		w.comment("%s, since none is known. The device's id is %s.", madeUpAddress, id)
	}
	slices.Reverse(address)
	return append([]byte{kind}, address...)
}

type linkKey struct {
	device string
	number int
}

// linkOf returns an event's link, and opens it if it is new. The packets that follow go through its interface.
func (w *Writer) linkOf(e *trace.Event) *link {
	key := linkKey{e.Device.ID, e.Link}
	w.through = w.interfaceOf(key.device)
	if l := w.links[key]; l != nil {
		return l
	}
	l := &link{Writer: w, layout: newLayout(nil)}
	// A log that began after the connection was made names the device by the handle, which is then kept. A sniffer's
	// has an access address there, which is too large for one.
	_, err := fmt.Sscanf(key.device, "link-0x%x", &l.handle)
	if err != nil || l.handle > lastConnectionHandle {
		l.handle = w.freeHandle()
		w.connect(l.handle, key.device)
	}
	w.links[key] = l
	return l
}

// freeHandle returns the next connection handle that is not in use. If they all are, it returns one that is.
func (w *Writer) freeHandle() uint16 {
	isTaken := func(l *link) bool { return l.handle == w.lastHandle }
	open := slices.Collect(maps.Values(w.links))
	for range lastConnectionHandle {
		w.lastHandle = w.lastHandle%lastConnectionHandle + 1
		if !slices.ContainsFunc(open, isTaken) {
			break
		}
	}
	return w.lastHandle
}

func (w *Writer) connect(handle uint16, id string) {
	const success, asCentral, clockAccuracy = 0, 0, 0
	// These are usual values, in the units of HCI: 30 ms, none, and 5 s.
	const interval, latency, timeout = 24, 0, 500
	fields := withWords([]byte{leConnectionComplete, success}, int(handle))
	fields = append(append(fields, asCentral), w.addressOf(id)...)
	fields = append(withWords(fields, interval, latency, timeout), clockAccuracy)
	w.event(eventLEMeta, fields, value{})
}

func (w *Writer) disconnect(e *trace.Event) {
	const success = 0
	// The reason must tell a reader of this file who ended the link, even if it comes from a sniffer's.
	reason := e.Code
	if e.Lost && !trace.IsLoss(reason) {
		reason = trace.UnspecifiedError
	} else if !e.Lost && trace.IsLoss(reason) {
		reason = trace.EndedByLocalHost
	}
	fields := append(withWords([]byte{success}, int(w.linkOf(e).handle)), reason)
	w.event(eventDisconnectionComplete, fields, value{})
	delete(w.links, linkKey{e.Device.ID, e.Link})
}
