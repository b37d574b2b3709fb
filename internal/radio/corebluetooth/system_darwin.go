package corebluetooth

import (
	"context"
	"sync"

	"github.com/ebitengine/purego/objc"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// central is the process's one CBCentralManager. Its fields belong to the queue.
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

// theCentral is made on first use, since making it is what has macOS ask for permission.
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
	delegateClass, err := objc.RegisterClass("GattkeeperDelegate", objc.GetClass("NSObject"), nil, nil, append(c.centralMethods(), c.peripheralMethods()...))
	if err != nil {
		return nil, err
	}
	c.onQueue(func() {
		c.delegate = send(objc.ID(delegateClass), "new")
		options := newFlag(c.constant("CBCentralManagerOptionShowPowerAlertKey"), false)
		c.manager = send(send(class("CBCentralManager"), "alloc"), "initWithDelegate:queue:options:", c.delegate, c.queue, options)
	})
	return c, nil
}

func (c *central) state() int { return get[int](c.manager, "state") }

func (c *central) centralMethods() []objc.MethodDef {
	return []objc.MethodDef{
		{Cmd: selector("centralManagerDidUpdateState:"), Fn: func(objc.ID, objc.SEL, objc.ID) { pooled(c.noteState) }},
		{Cmd: selector("centralManager:didDiscoverPeripheral:advertisementData:RSSI:"), Fn: func(_ objc.ID, _ objc.SEL, _, peripheral, data, rssi objc.ID) {
			if c.heard != nil {
				pooled(func() { c.heard(c.packetOf(peripheral, data, rssi)) })
			}
		}},
		{Cmd: selector("centralManager:didConnectPeripheral:"), Fn: func(_ objc.ID, _ objc.SEL, _, peripheral objc.ID) {
			c.withPeer(peripheral, func(p *peer) {
				p.connected = true
				p.events.Answered(0, native.Answer{}, native.Connect)
			})
		}},
		{Cmd: selector("centralManager:didFailToConnectPeripheral:error:"), Fn: func(_ objc.ID, _ objc.SEL, _, peripheral, failure objc.ID) {
			c.withPeer(peripheral, func(p *peer) { p.failToConnect(failure) })
		}},
		{Cmd: selector("centralManager:didDisconnectPeripheral:error:"), Fn: func(_ objc.ID, _ objc.SEL, _, peripheral, failure objc.ID) {
			c.withPeer(peripheral, func(p *peer) { p.disconnected(failure) })
		}},
	}
}

func (c *central) withPeer(peripheral objc.ID, act func(*peer)) {
	if p := c.peers[peripheral]; p != nil {
		pooled(func() { act(p) })
	}
}

// noteState ends everything when the radio goes, of which nothing else tells.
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
	p.ID, p.SystemName, p.RSSI = idOf(peripheral), textOf(send(peripheral, "name")), numberOf(rssi)
	p.Name, p.TxPower = textOf(field("LocalName")), numberOf(field("TxPowerLevel"))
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

// System is CoreBluetooth. Adapter must have succeeded before anything else is used.
type System struct{}

// Traits implements native.System.
func (System) Traits() native.Traits {
	return native.Traits{Name: "corebluetooth", ReadsComeAsValues: true, CommandsAreUnanswered: true}
}

// Adapter implements native.System. macOS does not tell its address.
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

// whilePoweredOn runs task on the queue. CoreBluetooth would only log a call made in another state, and never answer.
func whilePoweredOn(task func(*central)) error {
	c, err := theCentral()
	if err == nil {
		c.onQueue(func() {
			if err = stateError(c.state()); err == nil {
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
		send(c.manager, "scanForPeripheralsWithServices:options:", none, newFlag(c.constant("CBCentralManagerScanOptionAllowDuplicatesKey"), true))
		stop = func() {
			c.onQueue(func() {
				if c.heard, c.failed = nil, nil; c.state() == statePoweredOn {
					send(c.manager, "stopScan")
				}
			})
		}
	})
	return stop, err
}

// Known implements native.System. macOS lists connected devices only by service, and does not tell which are paired.
func (System) Known(context.Context) (known []native.Packet, err error) {
	err = whilePoweredOn(func(c *central) {
		var usual []objc.ID
		for _, service := range []string{"1800", "1801", "180A", "180F"} {
			usual = append(usual, send(class("CBUUID"), "UUIDWithString:", newString(service)))
		}
		for _, peripheral := range items(send(c.manager, "retrieveConnectedPeripheralsWithServices:", newArray(usual...))) {
			known = append(known, native.Packet{Advertisement: ble.Advertisement{ID: idOf(peripheral), SystemName: textOf(send(peripheral, "name")), Connected: true}})
		}
	})
	return known, err
}
