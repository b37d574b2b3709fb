package bluez

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

// conn is our use of bluetoothd's link to one device, which other programs may share.
type conn struct {
	daemon *daemon
	path   dbus.ObjectPath
	life   context.Context
	cancel context.CancelCauseFunc
	// stateChanged is nudged when the device's properties change.
	stateChanged chan struct{}
	// refused is nudged when the pairing guard refuses this device, and refusedOther when it refuses any other.
	refused, refusedOther chan struct{}
	// detach stops the daemon's events from reaching this conn.
	detach    func()
	takeovers sync.WaitGroup
	// timing and linkedAt are set by Connect. linkedAt is when bluetoothd answered the latest request for a link, which
	// it does as it begins to discover services. It is zero if that request failed.
	timing   ble.Timing
	linkedAt time.Time

	mu sync.Mutex
	id string
	// opened says that we asked for the current link, or the current attempt at one, so Close must disconnect it.
	opened bool
	// established is false until Connect has finished. Until then, a lost link is only a failed attempt.
	established bool
	// lastDown is the sequence number of the latest event that reported the link down.
	lastDown      dbus.Sequence
	downReason    string
	largestMTU    int
	attributes    attributes
	subscriptions map[dbus.ObjectPath]*subscription
}

func newConn(d *daemon, path dbus.ObjectPath) *conn {
	c := &conn{
		daemon:        d,
		path:          path,
		stateChanged:  make(chan struct{}, 1),
		refused:       make(chan struct{}, 1),
		refusedOther:  make(chan struct{}, 1),
		attributes:    newAttributes(),
		subscriptions: map[dbus.ObjectPath]*subscription{},
	}
	c.life, c.cancel = context.WithCancelCause(context.Background())
	unwatch := d.watch(c.observe)
	stop := context.AfterFunc(d.bus.Context(), func() { c.end(daemonGone()) })
	c.detach = func() {
		unwatch()
		stop()
	}
	return c
}

func (c *conn) Done() <-chan struct{} { return c.life.Done() }
func (c *conn) Err() error            { return context.Cause(c.life) }

func (c *conn) ID() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id
}

// Timing implements ble.Timed.
func (c *conn) Timing() ble.Timing { return c.timing }

// noteTiming keeps the timing of a connection that has just been established, unless another program made the link.
func (c *conn) noteTiming(began time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.opened {
		c.timing = ble.TimingSince(began, c.linkedAt)
	}
}

// LeaveUp implements ble.Sharer.
func (c *conn) LeaveUp() { c.setOpened(false) }

func (c *conn) setOpened(opened bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opened = opened
}

// establish marks the connection as established, given a state in which the link was ready and the sequence number of
// that state. It reports false if the link has gone down since.
func (c *conn) establish(state properties, at dbus.Sequence) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.id = get[string](state, "Address")
	c.established = c.lastDown < at
	c.downReason = ""
	return c.established
}

func (c *conn) observe(e event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case e.path == c.path && e.kind == pairingRefused:
		nudge.Send(c.refused)
	case e.kind == pairingRefused:
		nudge.Send(c.refusedOther)
	case e.path == c.path && e.iface == deviceInterface:
		c.observeDeviceLocked(e)
	case isBelow(e.path, c.path) && c.life.Err() == nil:
		c.observeAttributeLocked(e)
	}
}

func (c *conn) observeDeviceLocked(e event) {
	c.id = cmp.Or(get[string](e.properties, "Address"), c.id)
	c.downReason = cmp.Or(e.reason, c.downReason)
	linkGone := e.kind == removed || e.becameFalse("Connected")
	if linkGone || e.becameFalse("ServicesResolved") {
		c.lastDown = e.sequence
		// Once our link is gone, any later link to the device belongs to another program.
		c.opened = c.opened && !linkGone
		if c.established {
			c.endLocked(ble.Disconnected(cmp.Or(c.downReason, "the device disconnected or went out of range")))
		}
	}
	nudge.Send(c.stateChanged)
}

func (c *conn) observeAttributeLocked(e event) {
	s := c.subscriptions[e.path]
	if e.kind == changed {
		if value, ok := e.properties["Value"].Value().([]byte); ok && s != nil {
			s.receive(value, e.sequence)
		}
		if s != nil && s.shared && e.becameFalse("Notifying") {
			s.shared = false
			c.takeovers.Go(func() { c.takeOver(e.path, s) })
		}
		return
	}
	c.attributes.invalidate(e.path)
	if s != nil && e.kind == removed {
		delete(c.subscriptions, e.path)
		s.lose(ble.TableChanged())
	}
}

func (c *conn) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(cause)
}

func (c *conn) endLocked(cause error) {
	if c.life.Err() != nil {
		return
	}
	c.cancel(cause)
	for _, s := range c.subscriptions {
		s.lose(cause)
	}
}

func (c *conn) Close(ctx context.Context) error {
	c.mu.Lock()
	c.endLocked(ble.Disconnected("it was closed"))
	subscriptions, opened := c.subscriptions, c.opened
	c.subscriptions = map[dbus.ObjectPath]*subscription{}
	c.opened = false
	c.mu.Unlock()
	c.detach()
	c.takeovers.Wait()

	// bluetoothd keeps subscriptions past a disconnect, and would renew them on the next link.
	for path := range subscriptions {
		c.daemon.call(ctx, path, characteristicInterface+".StopNotify")
	}
	if !opened {
		return nil
	}
	return c.daemon.disconnect(ctx, c.path)
}

// disconnect ends a link, or an attempt to make one. bluetoothd takes two seconds over this, and disconnect waits for
// it, because otherwise the next program would start using a link that is about to go down.
func (d *daemon) disconnect(ctx context.Context, device dbus.ObjectPath) error {
	err := d.call(ctx, device, deviceInterface+".Disconnect").Err
	if name, _ := busError(err); name == bluezError+"NotConnected" || isGone(translate(err)) {
		return nil
	}
	return translate(err)
}
