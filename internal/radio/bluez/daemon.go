package bluez

import (
	"context"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// housekeepingTimeout limits the calls that must be made even if the caller has given up.
const housekeepingTimeout = 10 * time.Second

// daemon is a bus connection to one bluetoothd process. It closes when that process exits.
type daemon struct {
	address string
	bus     *dbus.Conn
	hangUp  context.CancelFunc
	guard   pairingGuard

	discoveryMu sync.Mutex
	// scans counts the running scans of each adapter.
	scans map[dbus.ObjectPath]int

	mu sync.Mutex
	// owner is bluetoothd's unique name on the bus. Messages from any other sender are ignored.
	owner    string
	watchers map[*func(event)]bool
}

type eventKind int

const (
	changed eventKind = iota
	added
	removed
	// disconnecting carries the reason for a disconnect. Only some versions of BlueZ send it.
	disconnecting
	// pairingRefused comes from our own pairingGuard, and not from bluetoothd.
	pairingRefused
)

// event is a signal from bluetoothd about one interface of one object.
type event struct {
	kind       eventKind
	path       dbus.ObjectPath
	iface      string
	properties properties
	reason     string
	// sequence numbers everything that the bus delivers, so it orders the event relative to replies too.
	sequence dbus.Sequence
}

func dial(ctx context.Context, options Options) (*daemon, error) {
	life, hangUp := context.WithCancel(context.Background())
	// ctx limits the dialling only, and not the life of the connection.
	unbind := context.AfterFunc(ctx, hangUp)
	defer unbind()
	d := &daemon{
		address:  options.BusAddress,
		hangUp:   hangUp,
		scans:    map[dbus.ObjectPath]int{},
		watchers: map[*func(event)]bool{},
	}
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

// findOwner subscribes to bluetoothd's signals, and looks up its unique name. It does not let the bus start bluetoothd,
// because on a machine with no adapter that takes 25 s to fail.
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

// callDetached makes a call that no caller's deadline should cut short. It has a time limit of its own.
func (d *daemon) callDetached(path dbus.ObjectPath, method string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), housekeepingTimeout)
	defer cancel()
	return d.call(ctx, path, method, args...).Err
}

func (d *daemon) objects(ctx context.Context) (objects, error) {
	var all objects
	err := d.call(ctx, "/", objectManagerInterface+".GetManagedObjects").Store(&all)
	return all, translate(err)
}

// deviceState returns a device's properties, and the sequence number of the reply, to compare with those of events.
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

// DeliverSignal implements dbus.SignalHandler. godbus calls it on the goroutine that reads the socket, so signals stay
// in order with each other and with replies, and nothing is queued. The handlers that come with godbus do not fit: the
// default one reorders signals, and the sequential one has an unbounded queue.
func (d *daemon) DeliverSignal(iface, member string, s *dbus.Signal) {
	owner := d.ownerName()
	ownerChanged := s.Sender == "org.freedesktop.DBus" && member == "NameOwnerChanged"
	if ownerChanged && owner != "" && argument[string](s, 1) == owner {
		d.hangUp()
	}
	if s.Sender != owner {
		return
	}
	switch member {
	case "PropertiesChanged":
		d.publish(event{
			kind: changed, path: s.Path, iface: argument[string](s, 0),
			properties: argument[properties](s, 1), sequence: s.Sequence,
		})
	case "InterfacesAdded":
		path := argument[dbus.ObjectPath](s, 0)
		for iface, p := range argument[map[string]properties](s, 1) {
			d.publish(event{kind: added, path: path, iface: iface, properties: p, sequence: s.Sequence})
		}
	case "InterfacesRemoved":
		for _, iface := range argument[[]string](s, 1) {
			d.publish(event{kind: removed, path: argument[dbus.ObjectPath](s, 0), iface: iface, sequence: s.Sequence})
		}
	case "Disconnected":
		reason := argument[string](s, 1)
		d.publish(event{kind: disconnecting, path: s.Path, iface: iface, reason: reason, sequence: s.Sequence})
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
