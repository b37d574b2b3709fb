package bluez

import (
	"bytes"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// maxHeld bounds the values that wait for a read. Past it the oldest is delivered.
const maxHeld = 1024

// subscription is guarded by its conn's mutex.
//
// bluetoothd signals the result of a read exactly as it signals a notification, just
// before its reply. So values are held during a read, and that one is taken out.
type subscription struct {
	listener ble.Listener
	// borrowed says that the values come from another program's subscription.
	borrowed bool
	reading  bool
	held     []heldValue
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

// holdValues begins a read. Its result, or 0 for a failure, goes to resume.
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
