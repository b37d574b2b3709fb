package winrt

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-ole/go-ole"

	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// peer is a BluetoothLEDevice and its GattSession. Windows keeps the link up for as long as either, or a service, is open.
type peer struct {
	id     string
	events native.Events
	life   context.Context
	end    context.CancelFunc
	// last is closed when the latest request is over.
	last chan struct{}
	// linked keeps the session's first state, which is closed, from counting as a loss.
	linked  atomic.Bool
	session atomic.Pointer[ole.IUnknown]

	// These belong to whichever request is running.
	link, table   scope
	device        object
	objects       map[native.Object]object
	subscriptions map[native.Object]*scope
}

// lastObject numbers attributes, since an address can be used again.
var lastObject atomic.Uintptr

// Peer implements native.System.
func (System) Peer(id string, events native.Events) native.Peer {
	p := &peer{id: id, events: events, last: make(chan struct{})}
	p.life, p.end = context.WithCancel(context.Background())
	close(p.last)
	return p
}

// Begin waits behind a request that was given up when the table changed.
func (p *peer) Begin(request native.Request) {
	before, done := p.last, make(chan struct{})
	p.last = done
	go func() {
		defer close(done)
		<-before
		var s scope
		answer := p.serve(&s, request)
		if s.close(); s.err != nil {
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

// dropTable does not wait long. bleak found that closing a service can hang, above all straight after using it.
func (p *peer) dropTable() {
	const settle, patience = 100 * time.Millisecond, 500 * time.Millisecond
	table, subscriptions, dropped := p.table, p.subscriptions, make(chan struct{})
	if p.table, p.objects, p.subscriptions = (scope{}), map[native.Object]object{}, map[native.Object]*scope{}; len(table.undo) == 0 {
		return
	}
	go func() {
		defer close(dropped)
		for _, subscription := range subscriptions {
			subscription.close()
		}
		time.Sleep(settle)
		table.close()
	}()
	select {
	case <-dropped:
	case <-time.After(patience):
	}
}

// awaitLink is there because a list can come from the cache.
func (p *peer) awaitLink(s *scope) {
	const patience, poll = 7 * time.Second, 20 * time.Millisecond
	for until := time.Now().Add(patience); s.err == nil && !p.linked.Load(); time.Sleep(poll) {
		if s.fail(p.life.Err()); time.Now().After(until) {
			s.fail(unreachable())
		}
	}
}

// connect only asks Windows to keep a link. It makes one when the services are first listed.
func (p *peer) connect() error {
	s := &p.link
	if p.device = s.device(p.life, p.id); p.device == nil {
		s.fail(native.NotSeen(p.id))
	}
	// Windows raises this too when an unpaired device disconnects.
	s.on(p.device, iBluetoothLEDevice_add_GattServicesChanged, iBluetoothLEDevice_remove_GattServicesChanged, func(s *scope, device, _ object) {
		if get[int32](s, device, iBluetoothLEDevice_get_ConnectionStatus) == bluetoothConnectionStatus_Disconnected && p.linked.Load() {
			p.events.Lost(whyClosed(bluetoothError_DeviceNotConnected))
		}
		p.events.ServicesChanged()
	})
	id := s.object(p.device, iBluetoothLEDevice4_get_BluetoothDeviceId)
	session := s.closing(s.awaitStatic(p.life, gattSessionClass, iGattSessionStatics_FromDeviceIdAsync, word(id)))
	s.on(session, iGattSession_add_SessionStatusChanged, iGattSession_remove_SessionStatusChanged, func(s *scope, _, change object) {
		if get[int32](s, change, iGattSessionStatusChangedEventArgs_get_Status) == gattSessionStatus_Active {
			p.linked.Store(true)
		} else if p.linked.Load() {
			p.events.Lost(whyClosed(get[int32](s, change, iGattSessionStatusChangedEventArgs_get_Error)))
		}
	})
	if get[int32](s, session, iGattSession_get_SessionStatus) == gattSessionStatus_Active {
		p.linked.Store(true)
	}
	s.call(session, iGattSession_put_MaintainConnection, 1)
	s.later(session, iGattSession_put_MaintainConnection, 0)
	p.session.Store(session)
	return s.err
}
