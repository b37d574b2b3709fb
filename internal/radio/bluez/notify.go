package bluez

import (
	"bytes"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// maxHeld is the most values that are held back during a read. Beyond it, the oldest is delivered.
const maxHeld = 1024

// subscription passes one characteristic's values to its listener. Its conn's mutex guards it.
//
// bluetoothd signals the result of a read exactly as it signals a notification, just before it replies to the read. So
// values are held back during a read, and the one that was the read's result is removed.
type subscription struct {
	listener ble.Listener
	// shared says that the values come from another program's subscription, and that we have none of our own.
	shared  bool
	reading bool
	held    []heldValue
}

type heldValue struct {
	at       time.Time
	value    []byte
	sequence dbus.Sequence
}

func (s *subscription) receive(value []byte, sequence dbus.Sequence) {
	s.held = append(s.held, heldValue{time.Now(), value, sequence})
	if !s.reading {
		s.deliver(len(s.held))
	} else if len(s.held) > maxHeld {
		s.deliver(1)
	}
}

func (s *subscription) deliver(count int) {
	for _, h := range s.held[:count] {
		s.listener.Notify(h.at, h.value)
	}
	s.held = slices.Delete(s.held, 0, count)
}

func (s *subscription) lose(cause error) {
	s.deliver(len(s.held))
	s.listener.Lost(cause)
}

// holdValues holds back a characteristic's notifications during a read. Call resume afterwards with the value and the
// sequence number of the reply, which is 0 if the read failed.
func (c *conn) holdValues(ref ble.Ref) (resume func(read []byte, repliedAt dbus.Sequence)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.subscriptions[c.attributes.paths[ref]]
	if s == nil {
		return func([]byte, dbus.Sequence) {}
	}
	s.reading = true
	return func(read []byte, repliedAt dbus.Sequence) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for i, h := range slices.Backward(s.held) {
			if h.sequence < repliedAt && bytes.Equal(h.value, read) {
				s.held = slices.Delete(s.held, i, i+1)
				break
			}
		}
		s.reading = false
		s.deliver(len(s.held))
	}
}
