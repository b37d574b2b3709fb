package native

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const longestWaitForRoom = 500 * time.Millisecond

// at aims a request at an attribute of the current table.
func (c *conn) at(ref ble.Ref) func(*Request) error {
	return func(r *Request) error {
		var known bool
		if r.Target, known = c.objects[ref]; !known {
			return ble.TableChanged()
		}
		return nil
	}
}

func (c *conn) Read(ctx context.Context, char *ble.Characteristic) ([]byte, error) {
	if !char.Readable() {
		return nil, ble.Lacks(char, "be read")
	}
	answer, err := c.ask(ctx, Request{Operation: Read}, c.at(char.Ref))
	return answer.Value, err
}

func (c *conn) ReadDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	answer, err := c.ask(ctx, Request{Operation: ReadDescriptor}, c.at(d.Ref))
	return answer.Value, err
}

func (c *conn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	// The MTU of a link that has ended would refuse the write for the wrong reason.
	if err := ble.CheckWrite(char, len(value), kind, c.MTU(ctx)); err != nil {
		return cmp.Or(c.Err(), err)
	}
	request := Request{Operation: WriteRequest, Value: slices.Clone(value)}
	if kind == ble.WithoutResponse {
		request.Operation = WriteCommand
		c.awaitRoom(ctx)
	}
	_, err := c.ask(ctx, request, c.at(char.Ref))
	return err
}

// awaitRoom gives up after a while, and then until there is room again, since macOS can go on denying it, and the command may be a stop.
func (c *conn) awaitRoom(ctx context.Context) {
	hasRoom := !c.CommandsAreUnanswered || c.roomDenied.Load()
	for patience := time.After(longestWaitForRoom); !hasRoom; {
		if c.withPeer(func(p Peer) { hasRoom = p.HasRoom() }); hasRoom {
			return
		}
		select {
		case <-c.room:
		case <-patience:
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
	select {
	case c.room <- struct{}{}:
	default:
	}
}

func (c *conn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	if !char.Subscribable() {
		return ble.Lacks(char, "notify or indicate")
	}
	request := Request{Operation: Indicate}
	if char.Properties.Has(ble.PropNotify) {
		request.Operation = Notify
	}
	// The first value can come before the answer.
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
		if err := c.at(char.Ref)(r); err != nil {
			return err
		}
		c.releaseHeldLocked(true)
		if c.listeners[r.Target] = l; l == nil {
			delete(c.listeners, r.Target)
		}
		return nil
	})
	return err
}
