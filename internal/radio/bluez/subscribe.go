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
	// turnPatience is how long to wait for another process that is subscribing.
	turnPatience = 2 * time.Second
	turnPoll     = 20 * time.Millisecond
)

// Subscribe uses StartNotify. AcquireNotify is faster, but drops values that come
// before the device confirms, cannot indicate, and locks other programs out.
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
	err = c.startOrBorrow(ctx, path, s, func() error {
		_, err := c.request(ctx, char.Ref, characteristicInterface+".StartNotify", nil)
		return err
	})
	if err != nil {
		_ = c.stopNotify(path) // in case only the wait failed
	}
	return err
}

// startOrBorrow calls start only if no other program is subscribed. bluetoothd sends
// everyone a signal for each subscriber, so a second would double every value.
func (c *conn) startOrBorrow(ctx context.Context, path dbus.ObjectPath, s *subscription, start func() error) error {
	defer c.daemon.takeTurn(ctx, path)()
	setBorrowed := func(borrowed bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.borrowed = borrowed
	}
	// Set before asking, so that the other program's leaving is not missed.
	setBorrowed(true)
	var notifying bool
	_ = c.daemon.call(ctx, path, propertiesInterface+".Get", characteristicInterface, "Notifying").Store(&notifying) // start reports any fault
	if notifying {
		return nil
	}
	setBorrowed(false)
	return start()
}

// takeOver subscribes in place of the program whose subscription s was borrowing.
func (c *conn) takeOver(path dbus.ObjectPath, s *subscription) {
	ctx, cancel := context.WithTimeout(c.life, housekeepingTimeout)
	defer cancel()
	err := c.startOrBorrow(ctx, path, s, func() error {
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
		_ = c.daemon.tidy(path, characteristicInterface+".StopNotify") // it was unsubscribed meanwhile
	}
}

// takeTurn keeps two Gattkeeper processes from both finding a characteristic free. The
// lock is an abstract socket's name, which needs no file and dies with its process.
func (d *daemon) takeTurn(ctx context.Context, path dbus.ObjectPath) (finish func()) {
	name := fmt.Sprintf("@gattkeeper-%x", sha256.Sum256([]byte(d.address+string(path))))
	ctx, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	for ctx.Err() == nil {
		if lock, err := new(net.ListenConfig).Listen(ctx, "unix", name); err == nil {
			return func() { _ = lock.Close() }
		}
		time.Sleep(turnPoll)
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
	err := c.daemon.tidy(path, characteristicInterface+".StopNotify")
	if _, text := busError(err); text == "No notify session started" || isGone(translate(err)) {
		return nil // it was borrowed, or has gone
	}
	return translate(err)
}
