// Package hci follows what a host and its adapters say to each other (Core Specification Vol 4, Part E). It takes from
// that the LE connections, their data, and the advertisements that were heard. Nothing else is looked at, so the keys
// in other commands and events go no further.
package hci

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/att"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/ledger"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/packet"
)

// MaxLinks is how many connections may be open at once.
const MaxLinks = 256

// Decoder reads the HCI packets of one log.
type Decoder struct {
	pass  *ledger.Pass
	links map[linkKey]*link
	// unnamed counts, for each handle, the connections whose addresses the log lacks.
	unnamed map[linkKey]int
	// chains has the advertisements whose last fragment has yet to come.
	chains map[chainKey]*chain
	// hasLE and hasOtherData say whether any LE connection was seen, and any data that is not of one.
	hasLE, hasOtherData bool
}

// linkKey names a connection while it lasts. Its handle may then be given to another.
type linkKey struct {
	adapter int
	handle  uint16
}

// link is an LE connection.
type link struct {
	events *ledger.Link
	data   *att.Link
	// marksSent says that the host marks the packets that it starts, which matters in a log without directions.
	marksSent bool
	// isClosing says that the host has asked to disconnect. Some controllers then report the reason that it gave.
	isClosing bool
}

// NewDecoder returns a Decoder that tells pass what it finds.
func NewDecoder(pass *ledger.Pass) *Decoder {
	return &Decoder{pass: pass, links: map[linkKey]*link{}, unnamed: map[linkKey]int{}, chains: map[chainKey]*chain{}}
}

// Packet takes the next packet.
func (d *Decoder) Packet(p *packet.Packet) {
	const reset, disconnect = 0x0c03, 0x0406
	if p.AfterLoss {
		for _, key := range d.openLinks() {
			d.links[key].data.Lost()
		}
	}
	switch p.Kind {
	case packet.ACL:
		d.acl(p)
	case packet.Event:
		d.event(p)
	case packet.Command:
		if len(p.Data) >= 2 && binary.LittleEndian.Uint16(p.Data) == reset {
			d.closeAdapter(p.Adapter)
		}
		const handleAt = 3
		if len(p.Data) >= handleAt+2 && binary.LittleEndian.Uint16(p.Data) == disconnect {
			if l := d.links[keyOf(p.Adapter, p.Data[handleAt:])]; l != nil {
				l.isClosing = true
			}
		}
	case packet.AdapterClosed:
		d.closeAdapter(p.Adapter)
	}
}

// Close gives out what is unfinished at the end of the log.
func (d *Decoder) Close() {
	for _, key := range d.openLinks() {
		d.forget(key)
	}
	if d.hasOtherData && !d.hasLE {
		d.pass.Note(classicOnly)
	}
}

// keyOf reads the connection handle that data begins with. Its top four bits are flags.
func keyOf(adapter int, data []byte) linkKey {
	return linkKey{adapter, binary.LittleEndian.Uint16(data) & 0x0fff}
}

func (d *Decoder) openLinks() []linkKey {
	return slices.SortedFunc(maps.Keys(d.links), func(a, b linkKey) int {
		return cmp.Or(cmp.Compare(a.adapter, b.adapter), cmp.Compare(a.handle, b.handle))
	})
}

// open begins a connection, with Pass.Connect or Pass.Join. It returns nil if there are too many.
func (d *Decoder) open(key linkKey, id string, begin func(id string) *ledger.Link) *link {
	d.forget(key)
	d.hasLE = true
	if len(d.links) >= MaxLinks {
		d.pass.Note(tooManyLinks)
		return nil
	}
	events := begin(id)
	d.links[key] = &link{events: events, data: att.NewLink(events)}
	return d.links[key]
}

// join begins a connection that was made before the log began.
func (d *Decoder) join(key linkKey) *link {
	if len(d.links) >= MaxLinks || len(d.unnamed) >= ledger.MaxDevices {
		d.pass.Note(tooManyLinks)
		return nil
	}
	id := fmt.Sprintf("link-0x%04x", key.handle)
	if key.adapter != 0 {
		id += fmt.Sprintf("-hci%d", key.adapter)
	}
	d.unnamed[key]++
	if count := d.unnamed[key]; count > 1 { // it may well be another device
		id += fmt.Sprintf("-%d", count)
	}
	l := d.open(key, id, d.pass.Join)
	l.events.Note(noAddress)
	return l
}

// forget ends a connection, of whose end the log says nothing.
func (d *Decoder) forget(key linkKey) {
	if l := d.links[key]; l != nil {
		l.data.Close()
		delete(d.links, key)
	}
}

func (d *Decoder) disconnect(key linkKey, reason byte) {
	if l := d.links[key]; l != nil {
		d.forget(key)
		l.events.Emit(trace.Event{Kind: trace.Disconnect, Code: reason, Lost: trace.IsLoss(reason) && !l.isClosing})
	}
}

func (d *Decoder) closeAdapter(adapter int) {
	for _, key := range d.openLinks() {
		if key.adapter == adapter {
			d.disconnect(key, 0)
		}
	}
}
