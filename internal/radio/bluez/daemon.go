package bluez

import (
	"context"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// housekeepingTimeout bounds calls that must be made even though the caller has given up.
const housekeepingTimeout = 10 * time.Second

// daemon is a bus connection to one run of bluetoothd. It closes when that run ends.
type daemon struct {
	address string
	bus     *dbus.Conn
	hangUp  context.CancelFunc
	guard   pairingGuard

	discoveryMu sync.Mutex
	scans       map[dbus.ObjectPath]int

	mu sync.Mutex
	// owner is bluetoothd's unique name. Messages from anyone else are ignored.
	owner    string
	watchers map[*func(event)]bool
}

type eventKind int

const (
	changed eventKind = iota
	added
	removed
	// disconnecting carries the reason, from BlueZ versions that give one.
	disconnecting
	// pairingRefused comes from our own guard.
	pairingRefused
)

type event struct {
	kind       eventKind
	path       dbus.ObjectPath
	iface      string
	properties properties
	reason     string
	// sequence orders the event among the replies to calls.
	sequence dbus.Sequence
}

func dial(ctx context.Context, options Options) (*daemon, error) {
	life, hangUp := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, hangUp)()
	d := &daemon{address: options.BusAddress, hangUp: hangUp, scans: map[dbus.ObjectPath]int{}, watchers: map[*func(event)]bool{}}
	d.guard.daemon = d

	var err error
	if options.BusAddress == "" {
		d.bus, err = dbus.ConnectSystemBus(dbus.WithContext(life), dbus.WithSignalHandler(d))
	} else {
		d.bus, err = dbus.Connect(options.BusAddress, dbus.WithContext(life), dbus.WithSignalHandler(d))
	}
	if err == nil {
		err = d.findOwner()
	}
	if err == nil {
		return d, nil
	}
	hangUp()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, diagnoseDial(err, options.Sysfs)
}

// findOwner does not let the bus start bluetoothd: with no adapter, that waits 25 s to fail.
func (d *daemon) findOwner() error {
	for _, rule := range [][]dbus.MatchOption{
		{dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, busName)},
		{dbus.WithMatchSender(busName)},
	} {
		if err := d.bus.AddMatchSignal(rule...); err != nil {
			return err
		}
	}
	var owner string
	err := d.bus.BusObject().Call("org.freedesktop.DBus.GetNameOwner", 0, busName).Store(&owner)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.owner = owner
	return err
}

func (d *daemon) ownerName() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.owner
}

func (d *daemon) close() {
	d.guard.stopTimer()
	_ = d.bus.Close() // nothing is left to flush
	d.hangUp()
}

func (d *daemon) call(ctx context.Context, path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return d.bus.Object(d.ownerName(), path).CallWithContext(ctx, method, 0, args...)
}

// tidy makes a call that no caller's deadline should cut short.
func (d *daemon) tidy(path dbus.ObjectPath, method string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), housekeepingTimeout)
	defer cancel()
	return d.call(ctx, path, method, args...).Err
}

func (d *daemon) objects(ctx context.Context) (objects, error) {
	var all objects
	err := d.call(ctx, "/", objectManagerInterface+".GetManagedObjects").Store(&all)
	return all, translate(err)
}

// deviceState returns a device's properties, and their place among events.
func (d *daemon) deviceState(ctx context.Context, path dbus.ObjectPath) (properties, dbus.Sequence, error) {
	var state properties
	call := d.call(ctx, path, propertiesInterface+".GetAll", deviceInterface)
	err := call.Store(&state)
	return state, call.ResponseSequence, translate(err)
}

// watch passes every event to watcher, which must not block or use the bus.
func (d *daemon) watch(watcher func(event)) (unwatch func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchers[&watcher] = true
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.watchers, &watcher)
	}
}

func (d *daemon) publish(e event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for watcher := range d.watchers {
		(*watcher)(e)
	}
}

// DeliverSignal implements dbus.SignalHandler. godbus calls it on the goroutine that
// reads the socket, so signals keep their order, also relative to replies, and
// nothing queues. Its default handler reorders; its sequential one has no bound.
func (d *daemon) DeliverSignal(iface, member string, s *dbus.Signal) {
	owner := d.ownerName()
	if s.Sender == "org.freedesktop.DBus" && member == "NameOwnerChanged" && owner != "" && argument[string](s, 1) == owner {
		d.hangUp()
	}
	if s.Sender != owner {
		return
	}
	switch member {
	case "PropertiesChanged":
		d.publish(event{kind: changed, path: s.Path, iface: argument[string](s, 0), properties: argument[properties](s, 1), sequence: s.Sequence})
	case "InterfacesAdded":
		for iface, p := range argument[map[string]properties](s, 1) {
			d.publish(event{kind: added, path: argument[dbus.ObjectPath](s, 0), iface: iface, properties: p, sequence: s.Sequence})
		}
	case "InterfacesRemoved":
		for _, iface := range argument[[]string](s, 1) {
			d.publish(event{kind: removed, path: argument[dbus.ObjectPath](s, 0), iface: iface, sequence: s.Sequence})
		}
	case "Disconnected":
		d.publish(event{kind: disconnecting, path: s.Path, iface: iface, reason: argument[string](s, 1), sequence: s.Sequence})
	}
}

func argument[T any](s *dbus.Signal, i int) (value T) {
	if i < len(s.Body) {
		value, _ = s.Body[i].(T)
	}
	return value
}

// becameFalse reports whether e turns the property off.
func (e event) becameFalse(name string) bool { return e.properties[name].Value() == false }

// nudge wakes the reader of a channel of capacity one, without ever blocking.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func clearNudge(wake <-chan struct{}) {
	select {
	case <-wake:
	default:
	}
}
