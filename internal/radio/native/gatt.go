package native

import (
	"cmp"
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// roomCheckEvery covers a GainedRoom that never comes.
const roomCheckEvery = 50 * time.Millisecond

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
	request := Request{Operation: WriteRequest, Value: value}
	if kind == ble.WithoutResponse {
		request.Operation = WriteCommand
		c.awaitRoom(ctx)
	}
	_, err := c.ask(ctx, request, c.at(char.Ref))
	return err
}

// awaitRoom also returns if ctx or the connection ends. macOS can claim to have none before the first command, when its queue is empty.
func (c *conn) awaitRoom(ctx context.Context) {
	c.mu.Lock()
	hasRoom := !c.CommandsAreUnanswered || c.lastCommand.IsZero()
	c.mu.Unlock()
	for !hasRoom && ctx.Err() == nil && c.Err() == nil {
		if c.withPeer(func(p Peer) { hasRoom = p.HasRoom() }); !hasRoom {
			select {
			case <-c.room:
			case <-time.After(roomCheckEvery):
			}
		}
	}
}

func (c *conn) GainedRoom() {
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
