package bluez

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// subscribeLockTimeout is how long to wait for another process that is subscribing.
	subscribeLockTimeout = 2 * time.Second
	subscribeLockPoll    = 20 * time.Millisecond
)

// Subscribe uses StartNotify. AcquireNotify is faster, but it drops values that arrive before the device confirms, does
// not support indications, and locks other programs out.
func (c *conn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	if !char.Subscribable() {
		return ble.Lacks(char, "notify or indicate")
	}
	path, err := c.locate(char.Ref)
	if err != nil {
		return err
	}
	s := &subscription{listener: l}
	c.mu.Lock()
	c.subscriptions[path] = s
	c.mu.Unlock()
	err = c.startOrShare(ctx, path, s, func() error {
		_, err := c.request(ctx, char.Ref, characteristicInterface+".StartNotify", nil)
		return err
	})
	if err != nil {
		_ = c.stopNotify(path) // StartNotify may have worked even though waiting for it failed
	}
	return err
}

// startOrShare calls start only if no other program is subscribed, and otherwise shares that program's subscription.
// bluetoothd sends everyone one signal per subscriber, so a second subscriber would double every value.
func (c *conn) startOrShare(ctx context.Context, path dbus.ObjectPath, s *subscription, start func() error) error {
	unlock := c.daemon.lockSubscribing(ctx, path)
	defer unlock()
	setShared := func(shared bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.shared = shared
	}
	// Set this before asking, so that we notice if the other program unsubscribes in between.
	setShared(true)
	var notifying bool
	// A failure is ignored here, because start then reports it.
	_ = c.daemon.call(ctx, path, propertiesInterface+".Get", characteristicInterface, "Notifying").Store(&notifying)
	if notifying {
		return nil
	}
	setShared(false)
	return start()
}

// takeOver subscribes after the program whose subscription s was sharing has unsubscribed.
func (c *conn) takeOver(path dbus.ObjectPath, s *subscription) {
	ctx, cancel := context.WithTimeout(c.life, housekeepingTimeout)
	defer cancel()
	err := c.startOrShare(ctx, path, s, func() error {
		release, err := c.daemon.guard.hold(ctx)
		if err != nil {
			return err
		}
		defer release()
		return translate(c.daemon.call(ctx, path, characteristicInterface+".StartNotify").Err)
	})
	c.mu.Lock()
	current := c.subscriptions[path]
	if current == s && err != nil && c.life.Err() == nil {
		s.lose(err)
	}
	c.mu.Unlock()
	if current == nil {
		_ = c.daemon.callDetached(path, characteristicInterface+".StopNotify") // it was unsubscribed meanwhile
	}
}

// lockSubscribing keeps two Gattkeeper processes from both finding that nobody is subscribed to a characteristic. The
// lock is the name of an abstract socket, which needs no file and is freed when its process exits. After
// subscribeLockTimeout, it goes on without the lock.
func (d *daemon) lockSubscribing(ctx context.Context, path dbus.ObjectPath) (unlock func()) {
	name := fmt.Sprintf("@gattkeeper-%x", sha256.Sum256([]byte(d.address+string(path))))
	ctx, cancel := context.WithTimeout(ctx, subscribeLockTimeout)
	defer cancel()
	for ctx.Err() == nil {
		if lock, err := new(net.ListenConfig).Listen(ctx, "unix", name); err == nil {
			return func() { _ = lock.Close() }
		}
		time.Sleep(subscribeLockPoll)
	}
	return func() {}
}

func (c *conn) Unsubscribe(_ context.Context, char *ble.Characteristic) error {
	path, err := c.locate(char.Ref)
	if err != nil {
		return err
	}
	return c.stopNotify(path)
}

// stopNotify does not wait for the device: bluetoothd replies at once.
func (c *conn) stopNotify(path dbus.ObjectPath) error {
	c.mu.Lock()
	delete(c.subscriptions, path)
	c.mu.Unlock()
	err := c.daemon.callDetached(path, characteristicInterface+".StopNotify")
	if _, text := busError(err); text == "No notify session started" || isGone(translate(err)) {
		return nil // the subscription was another program's, or has ended already
	}
	return translate(err)
}
