package corebluetooth

import (
	"context"
	"sync"

	"github.com/ebitengine/purego/objc"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// central is the process's only CBCentralManager. Its fields are used only on the dispatch queue.
type central struct {
	*framework
	manager, delegate objc.ID
	// stateChanged is closed and replaced at each change.
	stateChanged chan struct{}
	// heard and failed are nil unless it is scanning.
	heard  func(native.Packet)
	failed func(error)
	peers  map[objc.ID]*peer
}

// theCentral makes the central on first use, because making it causes macOS to ask the user for permission.
var theCentral = sync.OnceValues(func() (*central, error) {
	if err := survivesTrial(); err != nil {
		return nil, err
	}
	return newCentral()
})

func newCentral() (*central, error) {
	f, err := loadFramework()
	if err != nil {
		return nil, err
	}
	c := &central{framework: f, stateChanged: make(chan struct{}), peers: map[objc.ID]*peer{}}
	methods := append(c.centralMethods(), c.peripheralMethods()...)
	delegateClass, err := objc.RegisterClass("GattkeeperDelegate", objc.GetClass("NSObject"), nil, nil, methods)
	if err != nil {
		return nil, err
	}
	c.onQueue(func() {
		c.delegate = send(objc.ID(delegateClass), "new")
		options := newFlag(c.constant("CBCentralManagerOptionShowPowerAlertKey"), false)
		manager := send(class("CBCentralManager"), "alloc")
		c.manager = send(manager, "initWithDelegate:queue:options:", c.delegate, c.queue, options)
	})
	return c, nil
}

func (c *central) state() int { return get[int](c.manager, "state") }

func (c *central) centralMethods() []objc.MethodDef {
	return []objc.MethodDef{
		{Cmd: selector("centralManagerDidUpdateState:"), Fn: func(objc.ID, objc.SEL, objc.ID) { pooled(c.noteState) }},
		{
			Cmd: selector("centralManager:didDiscoverPeripheral:advertisementData:RSSI:"),
			Fn: func(_ objc.ID, _ objc.SEL, _, peripheral, data, rssi objc.ID) {
				if c.heard != nil {
					pooled(func() { c.heard(c.packetOf(peripheral, data, rssi)) })
				}
			},
		},
		{Cmd: selector("centralManager:didConnectPeripheral:"), Fn: func(_ objc.ID, _ objc.SEL, _, peripheral objc.ID) {
			c.withPeer(peripheral, func(p *peer) {
				p.connected = true
				p.events.Answered(0, native.Answer{}, native.Connect)
			})
		}},
		{
			Cmd: selector("centralManager:didFailToConnectPeripheral:error:"),
			Fn: func(_ objc.ID, _ objc.SEL, _, peripheral, failure objc.ID) {
				c.withPeer(peripheral, func(p *peer) { p.failToConnect(failure) })
			},
		},
		{
			Cmd: selector("centralManager:didDisconnectPeripheral:error:"),
			Fn: func(_ objc.ID, _ objc.SEL, _, peripheral, failure objc.ID) {
				c.withPeer(peripheral, func(p *peer) { p.disconnected(failure) })
			},
		},
	}
}

func (c *central) withPeer(peripheral objc.ID, act func(*peer)) {
	if p := c.peers[peripheral]; p != nil {
		pooled(func() { act(p) })
	}
}

// noteState handles a change of the manager's state. If the radio has become unusable, it ends the scan and every link,
// because macOS sends no other notice that they have ended.
func (c *central) noteState() {
	close(c.stateChanged)
	c.stateChanged = make(chan struct{})
	if err := stateError(c.state()); err != nil {
		if c.failed != nil {
			c.failed(err)
		}
		for _, p := range c.peers {
			p.events.Answered(0, native.Answer{Err: err}, native.Connect)
			p.events.Lost(err.Error())
		}
	}
}

func (c *central) packetOf(peripheral, data, rssi objc.ID) (p native.Packet) {
	field := func(key string) objc.ID {
		return send(data, "objectForKey:", c.constant("CBAdvertisementData"+key+"Key"))
	}
	p.ID = idOf(peripheral)
	p.SystemName = textOf(send(peripheral, "name"))
	p.RSSI = numberOf(rssi)
	p.Name = textOf(field("LocalName"))
	p.TxPower = numberOf(field("TxPowerLevel"))
	p.Sections = []native.Section{{Type: native.ManufacturerSection, Data: bytesOf(field("ManufacturerData"))}}
	for _, uuid := range append(items(field("ServiceUUIDs")), items(field("OverflowServiceUUIDs"))...) {
		p.ServiceUUIDs = append(p.ServiceUUIDs, uuidOf(uuid))
	}
	byService := field("ServiceData")
	p.ServiceData = map[ble.UUID][]byte{}
	for _, uuid := range items(send(byService, "allKeys")) {
		p.ServiceData[uuidOf(uuid)] = bytesOf(send(byService, "objectForKey:", uuid))
	}
	return p
}

// System is the native.System of macOS. Adapter must have succeeded before any other method is used.
type System struct{}

// Traits implements native.System.
func (System) Traits() native.Traits {
	return native.Traits{Name: "corebluetooth", ReadsComeAsValues: true, CommandsAreUnanswered: true}
}

// Adapter implements native.System. macOS does not reveal the adapter's address.
func (System) Adapter(ctx context.Context) (ble.Adapter, error) {
	c, err := theCentral()
	if err == nil {
		err = c.awaitState(ctx)
	}
	return ble.Adapter{Name: "Bluetooth"}, err
}

func (c *central) awaitState(ctx context.Context) error {
	for {
		var state int
		var changed <-chan struct{}
		c.onQueue(func() { state, changed = c.state(), c.stateChanged })
		if state != stateUnknown && state != stateResetting {
			return stateError(state)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return stateError(state)
		}
	}
}

// whilePoweredOn runs task on the dispatch queue if the radio is on, and otherwise returns an error. CoreBluetooth
// would only log a call made in any other state, and never answer it.
func whilePoweredOn(task func(*central)) error {
	c, err := theCentral()
	if err == nil {
		c.onQueue(func() {
			err = stateError(c.state())
			if err == nil {
				task(c)
			}
		})
	}
	return err
}

// Listen implements native.System.
func (System) Listen(heard func(native.Packet), failed func(error)) (stop func(), err error) {
	err = whilePoweredOn(func(c *central) {
		c.heard, c.failed = heard, failed
		options := newFlag(c.constant("CBCentralManagerScanOptionAllowDuplicatesKey"), true)
		send(c.manager, "scanForPeripheralsWithServices:options:", none, options)
		stop = func() {
			c.onQueue(func() {
				c.heard, c.failed = nil, nil
				if c.state() == statePoweredOn {
					send(c.manager, "stopScan")
				}
			})
		}
	})
	return stop, err
}

// Known implements native.System. macOS lists connected devices only by service, so this asks for the services that
// most devices have. macOS does not reveal which devices are paired.
func (System) Known(context.Context) (known []native.Packet, err error) {
	err = whilePoweredOn(func(c *central) {
		var usual []objc.ID
		for _, service := range []string{"1800", "1801", "180A", "180F"} {
			usual = append(usual, send(class("CBUUID"), "UUIDWithString:", newString(service)))
		}
		connected := send(c.manager, "retrieveConnectedPeripheralsWithServices:", newArray(usual...))
		for _, peripheral := range items(connected) {
			adv := ble.Advertisement{
				ID:         idOf(peripheral),
				SystemName: textOf(send(peripheral, "name")),
				Connected:  true,
			}
			known = append(known, native.Packet{Advertisement: adv})
		}
	})
	return known, err
}
