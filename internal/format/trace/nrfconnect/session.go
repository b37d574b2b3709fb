package nrfconnect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/ledger"
)

// unknownID is the id of a device whose address the log lacks.
const unknownID = "no-address"

// session turns what the messages about one device say into events.
type session struct {
	pass          *ledger.Pass
	address, name string
	// link is nil between connections.
	link *ledger.Link
	// reason is why the link is ending, once the log has said.
	reason byte
	isLost bool

	// table is the latest whole one, and listing is nil unless another is being listed.
	table   *ble.Table
	listing *listing
	// subscribed is for iOS, which does not say whether a value was read or notified.
	subscribed map[ble.UUID]bool

	// request is nil unless one waits for its outcome.
	request *request
}

// request is a read or a write. A write is logged in full only once it is done, and by then the device may have
// answered. So what comes meanwhile is held back, and follows it.
type request struct {
	trace.Event
	hasValue bool
	held     []trace.Event
}

func newSession(pass *ledger.Pass) *session {
	return &session{pass: pass, table: &ble.Table{}, subscribed: map[ble.UUID]bool{}}
}

func (s *session) setAddress(text string) {
	if _, isAddress := ble.Address(text); isAddress {
		s.address = ble.CanonicalID(text)
	}
}

func (s *session) setName(text string) {
	if !strings.EqualFold(text, "No name") && text != "N/A" {
		s.name = strings.ToValidUTF8(text[:min(len(text), ble.MaxValueLength)], "")
	}
}

func (s *session) connect() {
	s.close()
	s.open(s.pass.Connect)
}

// open begins a link with Connect, or with Join if the log begins in the middle of one.
func (s *session) open(begin func(id string) *ledger.Link) {
	s.link = begin(cmp.Or(s.address, unknownID))
	if s.name != "" {
		s.link.Named(s.name)
	}
	if s.address == "" {
		s.link.Note(noAddress)
	}
}

func (s *session) currentLink() *ledger.Link {
	if s.link == nil {
		s.open(s.pass.Join)
	}
	return s.link
}

// lose takes Android's status for a disconnection, which comes on the lines before it.
func (s *session) lose(status string) {
	s.endRequest()
	s.reason = code(status)
	isAndroidsOwn := s.reason == 0 && strings.Trim(status, "0") != ""
	s.isLost = trace.IsLoss(s.reason) || isAndroidsOwn
}

func (s *session) disconnect() {
	link, reason, isLost := s.link, s.reason, s.isLost
	s.close()
	if link != nil { // otherwise an attempt to connect has failed
		link.Emit(trace.Event{Kind: trace.Disconnect, Code: reason, Lost: isLost})
	}
}

// close gives out what is unfinished, and forgets the link.
func (s *session) close() {
	s.endListing()
	s.endRequest()
	s.link, s.reason, s.isLost = nil, 0, false
	clear(s.subscribed)
}

func (s *session) beginListing() {
	s.endListing()
	s.listing = &listing{}
}

func (s *session) currentListing() *listing {
	if s.listing == nil {
		s.beginListing()
	}
	return s.listing
}

// endListing makes any table that was being listed the device's.
func (s *session) endListing() {
	if s.listing != nil && len(s.listing.table.Services) > 0 {
		s.table = s.currentLink().Listed(&s.listing.table)
	}
	s.listing = nil
}

func (s *session) setSubscribed(uuid ble.UUID, isOn bool) {
	if !isOn {
		delete(s.subscribed, uuid)
	} else if len(s.subscribed) < maxListed {
		s.subscribed[uuid] = true
	}
}

// ofCharacteristic returns an event of the characteristic that has a UUID. If the table has none, or several that could
// be meant, the event's characteristic has only that UUID.
func (s *session) ofCharacteristic(kind trace.Kind, uuid ble.UUID) trace.Event {
	s.endListing()
	found := s.table.Filter(func(c *ble.Characteristic) bool { return c.UUID == uuid })
	isRepeated := len(found) > 1
	if isRepeated {
		found = slices.DeleteFunc(found, func(c *ble.Characteristic) bool { return !allows(c, kind) })
	}
	e := trace.Event{Kind: kind, Time: s.pass.Now(), Characteristic: &ble.Characteristic{UUID: uuid}}
	switch {
	case len(found) == 1:
		e.Characteristic = found[0]
	case isRepeated:
		s.currentLink().Note(repeatedUUID)
	case len(s.table.Services) == 0:
		s.currentLink().Note(noTable)
	}
	// A line that says which kind of write it was overrules this.
	e.Response = kind == trace.Write && !e.Characteristic.Takes(ble.WithoutResponse)
	return e
}

func allows(c *ble.Characteristic, kind trace.Kind) bool {
	switch kind {
	case trace.Read:
		return c.Readable()
	case trace.Write:
		return c.Writable()
	}
	return c.Subscribable()
}

// ofDescriptor returns an event of a descriptor. The log does not say whose that is, so owner may be nil. It is then
// known only if one characteristic alone has such a descriptor.
func (s *session) ofDescriptor(kind trace.Kind, uuid ble.UUID, owner *ble.Characteristic) trace.Event {
	s.endListing()
	isIt := func(d *ble.Descriptor) bool { return d.UUID == uuid }
	owners := s.table.Filter(func(c *ble.Characteristic) bool { return slices.ContainsFunc(c.Descriptors, isIt) })
	if owner == nil && len(owners) == 1 {
		owner = owners[0]
	}
	e := trace.Event{
		Kind: kind, Time: s.pass.Now(), Characteristic: owner, Descriptor: &ble.Descriptor{UUID: uuid},
		Response: kind == trace.Write,
	}
	if slices.Contains(owners, owner) {
		e.Descriptor = owner.Descriptors[slices.IndexFunc(owner.Descriptors, isIt)]
	}
	return e
}

// isWaitingFor reports whether an event is of the request that waits.
func (s *session) isWaitingFor(e trace.Event) bool {
	switch r := s.request; {
	case r == nil || r.Kind != e.Kind || (r.Descriptor == nil) != (e.Descriptor == nil):
		return false
	case e.Descriptor != nil:
		return r.Descriptor.UUID == e.Descriptor.UUID
	default:
		return r.Characteristic.UUID == e.Characteristic.UUID
	}
}

// ask takes the line that announces a request.
func (s *session) ask(e trace.Event) {
	s.endRequest()
	s.request = &request{Event: e}
}

// send takes the line that hands a write to the system.
func (s *session) send(e trace.Event, v value) {
	if !s.isWaitingFor(e) || s.request.hasValue {
		s.ask(e)
	}
	s.request.setValue(v)
}

func (r *request) setValue(v value) { r.Value, r.Truncated, r.hasValue = v.data, v.isTruncated, true }

// complete takes the line that gives a value which was read, written or notified.
func (s *session) complete(e trace.Event, v value) {
	e.Value, e.Truncated = v.data, v.isTruncated
	switch {
	case !s.isWaitingFor(e):
		s.emit(e)
	case e.Kind == trace.Read:
		s.endRequest()
		s.emit(e)
	default:
		// The earlier line is believed, since Android may by now have put a notification in the value's place.
		if !s.request.hasValue || s.request.Truncated {
			s.request.setValue(v)
		}
		s.endRequest()
	}
}

// refuse takes an error. Its line does not say of what, so it is of the request that waits. A code of 0 is for a
// failure that may not have been the device's.
func (s *session) refuse(code byte) {
	r := s.request
	if r == nil || code == 0 {
		s.endRequest()
		return
	}
	if r.Kind == trace.Write && !r.hasValue {
		r.setValue(value{isTruncated: true}) // only the debug level has the value of a refused write
	}
	s.endRequest()
	s.emit(trace.Event{
		Kind: trace.Error, Refused: r.Kind, Code: code, Characteristic: r.Characteristic, Descriptor: r.Descriptor,
	})
}

// withdraw drops a request that the system did not send.
func (s *session) withdraw() {
	if s.request != nil {
		s.request.hasValue = false
	}
	s.endRequest()
}

// endRequest gives out any write whose value is known, and then what was held back.
func (s *session) endRequest() {
	r := s.request
	if r == nil {
		return
	}
	s.request = nil
	if r.hasValue {
		s.emit(r.Event)
	}
	for _, e := range r.held {
		s.emit(e)
	}
}

func (s *session) emit(e trace.Event) {
	const mostHeld = 256
	if s.request != nil && len(s.request.held) == mostHeld {
		s.endRequest()
	}
	if s.request == nil {
		s.currentLink().Emit(e)
		return
	}
	e.Time = s.pass.Now()
	s.request.held = append(s.request.held, e)
}
