package native

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

const longestWaitForRoom = 500 * time.Millisecond

// targeting returns a prepare function for ask, which points a request at an attribute of the current table.
func (c *conn) targeting(ref ble.Ref) func(*Request) error {
	return func(r *Request) error {
		object, known := c.objects[ref]
		if !known {
			return ble.TableChanged()
		}
		r.Target = object
		return nil
	}
}

func (c *conn) Read(ctx context.Context, char *ble.Characteristic) ([]byte, error) {
	if !char.Readable() {
		return nil, ble.Lacks(char, "be read")
	}
	answer, err := c.ask(ctx, Request{Operation: Read}, c.targeting(char.Ref))
	return answer.Value, err
}

func (c *conn) ReadDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	answer, err := c.ask(ctx, Request{Operation: ReadDescriptor}, c.targeting(d.Ref))
	return answer.Value, err
}

func (c *conn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	if err := ble.CheckWrite(char, len(value), kind, c.MTU(ctx)); err != nil {
		// A link that has ended has no MTU, which can fail the check. Report the ended link in that case.
		return cmp.Or(c.Err(), err)
	}
	request := Request{Operation: WriteRequest, Value: slices.Clone(value)}
	if kind == ble.WithoutResponse {
		request.Operation = WriteCommand
		c.awaitRoom(ctx)
	}
	_, err := c.ask(ctx, request, c.targeting(char.Ref))
	return err
}

func (c *conn) WriteDescriptor(ctx context.Context, d *ble.Descriptor, value []byte) error {
	if err := ble.CheckDescriptorWrite(d, len(value)); err != nil {
		return err
	}
	_, err := c.ask(ctx, Request{Operation: WriteDescriptor, Value: slices.Clone(value)}, c.targeting(d.Ref))
	return err
}

// awaitRoom waits until the system has room for a write without response. macOS can go on saying that it has none, and
// the write may be a stop, so the wait is limited. After one wait has timed out, writes do not wait at all until the
// system reports room again.
func (c *conn) awaitRoom(ctx context.Context) {
	hasRoom := !c.CommandsAreUnanswered || c.roomDenied.Load()
	timeout := time.After(longestWaitForRoom)
	for !hasRoom {
		c.withPeer(func(p Peer) { hasRoom = p.HasRoom() })
		if hasRoom {
			return
		}
		select {
		case <-c.room:
		case <-timeout:
			c.roomDenied.Store(true)
			return
		case <-ctx.Done():
			return
		case <-c.Done():
			return
		}
	}
}

func (c *conn) GainedRoom() {
	c.roomDenied.Store(false)
	nudge.Send(c.room)
}

func (c *conn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	if !char.Subscribable() {
		return ble.Lacks(char, "notify or indicate")
	}
	request := Request{Operation: Indicate}
	if char.Properties.Has(ble.PropNotify) {
		request.Operation = Notify
	}
	// The listener is set before the request is sent, because the first value can come before the answer.
	err := c.setListener(ctx, request, char, l)
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.listeners, c.objects[char.Ref])
	}
	return err
}

func (c *conn) Unsubscribe(ctx context.Context, char *ble.Characteristic) error {
	return c.setListener(ctx, Request{Operation: Silence}, char, nil)
}

func (c *conn) setListener(ctx context.Context, request Request, char *ble.Characteristic, l ble.Listener) error {
	_, err := c.ask(ctx, request, func(r *Request) error {
		if err := c.targeting(char.Ref)(r); err != nil {
			return err
		}
		c.releaseHeldLocked(true)
		if l == nil {
			delete(c.listeners, r.Target)
		} else {
			c.listeners[r.Target] = l
		}
		return nil
	})
	return err
}
