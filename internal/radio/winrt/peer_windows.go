package winrt

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-ole/go-ole"

	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// peer is a BluetoothLEDevice and its GattSession. Windows keeps the link up for as long as the device, the session or
// any of the device's services is open.
type peer struct {
	id     string
	events native.Events
	life   context.Context
	end    context.CancelFunc
	// last is closed when the latest request is over.
	last chan struct{}
	// linked says that the session has been active. A session starts out closed, which must not count as a lost link.
	linked  atomic.Bool
	session atomic.Pointer[ole.IUnknown]

	// Only the running request uses these. The link scope lasts until Close, and the table scope until the services are
	// listed again.
	link, table   scope
	device        object
	objects       map[native.Object]object
	subscriptions map[native.Object]*scope
}

// lastObject gives each attribute a new number. Its pointer would not do, because Windows can reuse an address.
var lastObject atomic.Uintptr

// Peer implements native.System.
func (System) Peer(id string, events native.Events) native.Peer {
	p := &peer{id: id, events: events, last: make(chan struct{})}
	p.life, p.end = context.WithCancel(context.Background())
	close(p.last)
	return p
}

// Begin runs a request after the previous one has finished. That one may still be running if it was given up because
// the table changed.
func (p *peer) Begin(request native.Request) {
	before, done := p.last, make(chan struct{})
	p.last = done
	go func() {
		defer close(done)
		<-before
		var s scope
		answer := p.serve(&s, request)
		s.close()
		if s.err != nil {
			answer = native.Answer{Err: s.err}
		}
		p.events.Answered(request.Target, answer, request.Operation)
	}()
}

// HasRoom is always true: a write without response completes when Windows has room for it.
func (*peer) HasRoom() bool { return true }

func (p *peer) MTU() int {
	return int(get[uint16](&scope{}, p.session.Load(), iGattSession_get_MaxPduSize))
}

func (p *peer) Close() {
	p.end()
	// This comes first, or Windows would go on reconnecting if anything below hung.
	new(scope).call(p.session.Load(), iGattSession_put_MaintainConnection, 0)
	<-p.last
	p.dropTable()
	p.link.close()
}

// dropTable releases the table's objects, and waits only briefly for that. The bleak project found that closing a
// service can hang, especially just after it was used.
func (p *peer) dropTable() {
	const (
		pauseBeforeClosing = 100 * time.Millisecond
		timeout            = 500 * time.Millisecond
	)
	table, subscriptions := p.table, p.subscriptions
	p.table = scope{}
	p.objects = map[native.Object]object{}
	p.subscriptions = map[native.Object]*scope{}
	if len(table.undo) == 0 {
		return
	}
	dropped := make(chan struct{})
	go func() {
		defer close(dropped)
		for _, subscription := range subscriptions {
			subscription.close()
		}
		time.Sleep(pauseBeforeClosing)
		table.close()
	}()
	select {
	case <-dropped:
	case <-time.After(timeout):
	}
}

// awaitLink waits until the link is really up. A list of services does not prove that, since it can come from the
// cache.
func (p *peer) awaitLink(s *scope) {
	const timeout, poll = 7 * time.Second, 20 * time.Millisecond
	deadline := time.Now().Add(timeout)
	for s.err == nil && !p.linked.Load() {
		s.fail(p.life.Err())
		if time.Now().After(deadline) {
			s.fail(unreachable())
		}
		time.Sleep(poll)
	}
}

// connect opens the device, and asks Windows to maintain a link. Windows makes the link when the services are first
// listed.
func (p *peer) connect() error {
	s := &p.link
	p.device = s.device(p.life, p.id)
	if p.device == nil {
		s.fail(native.NotSeen(p.id))
	}
	s.on(p.device, iBluetoothLEDevice_add_GattServicesChanged, iBluetoothLEDevice_remove_GattServicesChanged,
		p.onServicesChanged)
	id := s.object(p.device, iBluetoothLEDevice4_get_BluetoothDeviceId)
	session := s.closing(s.awaitStatic(p.life, gattSessionClass, iGattSessionStatics_FromDeviceIdAsync, word(id)))
	s.on(session, iGattSession_add_SessionStatusChanged, iGattSession_remove_SessionStatusChanged, p.onSessionStatus)
	if get[int32](s, session, iGattSession_get_SessionStatus) == gattSessionStatus_Active {
		p.linked.Store(true)
	}
	s.call(session, iGattSession_put_MaintainConnection, 1)
	s.later(session, iGattSession_put_MaintainConnection, 0)
	p.session.Store(session)
	return s.err
}

// onServicesChanged handles GattServicesChanged, which Windows also raises when an unpaired device disconnects.
func (p *peer) onServicesChanged(s *scope, device, _ object) {
	status := get[int32](s, device, iBluetoothLEDevice_get_ConnectionStatus)
	if status == bluetoothConnectionStatus_Disconnected && p.linked.Load() {
		p.events.Lost(whyClosed(bluetoothError_DeviceNotConnected))
	}
	p.events.ServicesChanged()
}

func (p *peer) onSessionStatus(s *scope, _, change object) {
	if get[int32](s, change, iGattSessionStatusChangedEventArgs_get_Status) == gattSessionStatus_Active {
		p.linked.Store(true)
	} else if p.linked.Load() {
		p.events.Lost(whyClosed(get[int32](s, change, iGattSessionStatusChangedEventArgs_get_Error)))
	}
}
