package sim

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

// conn is one central's connection to a device.
type conn struct {
	device *device
	life   context.Context
	kill   context.CancelCauseFunc
	timers sync.WaitGroup

	// Guarded by device.mu.
	table         *ble.Table
	attributes    map[ble.Ref]attribute
	subscriptions map[*CharacteristicSpec]subscription
	busyUntil     time.Time
	hung          bool
	backends      map[backendAddress]net.Conn
	// inOrder has the actions of inOrderLocked that are still to come.
	inOrder []func()
}

// attribute is a characteristic, or one of its descriptors.
type attribute struct {
	characteristic *CharacteristicSpec
	descriptor     *DescriptorSpec
}

type subscription struct {
	listener ble.Listener
	cancel   context.CancelFunc
}

func (c *conn) buildTableLocked() {
	c.table = &ble.Table{}
	c.attributes = map[ble.Ref]attribute{}
	nextHandle := 1
	takeHandles := func(count int) (first int) {
		first = nextHandle
		nextHandle += count
		return first
	}
	for _, s := range c.device.services {
		service := &ble.Service{UUID: s.UUID, Handle: takeHandles(1)}
		c.table.Services = append(c.table.Services, service)
		for i := range s.Characteristics {
			spec := &s.Characteristics[i]
			char := &ble.Characteristic{
				Ref:        ble.NewRef(),
				UUID:       spec.UUID,
				Service:    s.UUID,
				Handle:     takeHandles(handlesPerCharacteristic),
				Properties: spec.properties(),
			}
			service.Characteristics = append(service.Characteristics, char)
			c.attributes[char.Ref] = attribute{characteristic: spec}
			for j := range spec.Descriptors {
				descriptor := &ble.Descriptor{Ref: ble.NewRef(), UUID: spec.Descriptors[j].UUID, Handle: takeHandles(1)}
				char.Descriptors = append(char.Descriptors, descriptor)
				c.attributes[descriptor.Ref] = attribute{spec, &spec.Descriptors[j]}
			}
		}
	}
}

func (c *conn) ID() string              { return c.device.currentID() }
func (c *conn) MTU(context.Context) int { return c.device.mtu() }
func (c *conn) Done() <-chan struct{}   { return c.life.Done() }
func (c *conn) Err() error              { return context.Cause(c.life) }

func (c *conn) Discover(context.Context) (*ble.Table, error) {
	c.device.mu.Lock()
	defer c.device.mu.Unlock()
	if err := c.Err(); err != nil {
		return nil, err
	}
	return c.table, nil
}

// request runs handle at once, which is when the device receives the request, and returns its result after the latency.
// Like a real stack, it refuses a request while another is under way, even one whose caller has given up.
func (c *conn) request(ctx context.Context, ref ble.Ref, handle func(attribute) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	answerAt, answer := c.receive(ref, handle)
	if !answerAt.After(time.Now()) {
		return answer
	}
	timer := time.NewTimer(time.Until(answerAt))
	defer timer.Stop()
	select {
	case <-timer.C:
		return answer
	case <-c.Done():
		return c.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *conn) receive(ref ble.Ref, handle func(attribute) error) (answerAt time.Time, answer error) {
	c.device.mu.Lock()
	defer c.device.mu.Unlock()
	target, known := c.attributes[ref]
	switch {
	case c.Err() != nil:
		return time.Time{}, c.Err()
	case !known:
		return time.Time{}, ble.TableChanged()
	case c.hung || time.Now().Before(c.busyUntil):
		c.device.totals.Overlaps++
		return time.Time{}, ble.Errorf(ble.ProtocolError, "another request is under way").Retry()
	}
	c.busyUntil = time.Now().Add(c.device.latency(target.characteristic))
	return c.busyUntil, handle(target)
}

func (c *conn) Read(ctx context.Context, char *ble.Characteristic) ([]byte, error) {
	return c.read(ctx, char.Ref, func(a attribute) ([]byte, error) {
		if !char.Readable() {
			return nil, ble.Lacks(char, "be read")
		}
		value := c.device.valueLocked(a.characteristic)
		return slices.Clone(value), c.device.refusalLocked(a.characteristic, a.characteristic.ReadError)
	})
}

func (c *conn) read(ctx context.Context, ref ble.Ref, get func(attribute) ([]byte, error)) ([]byte, error) {
	var value []byte
	err := c.request(ctx, ref, func(a attribute) (err error) {
		c.device.totals.Reads++
		value, err = get(a)
		return err
	})
	if err != nil {
		return nil, err
	}
	return value, nil
}

func (c *conn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	if err := ble.CheckWrite(char, len(value), kind, c.device.mtu()); err != nil {
		return err
	}
	value = slices.Clone(value)
	var faultyAnswer <-chan error
	err := c.request(ctx, char.Ref, func(a attribute) error {
		deliver := func() error { return c.acceptWriteLocked(a.characteristic, value, kind) }
		fault := c.device.countWriteLocked()
		if fault == nil {
			return deliver()
		}
		faultyAnswer = c.startFaultLocked(fault, deliver)
		return nil
	})
	if err != nil || faultyAnswer == nil {
		return err
	}
	return c.awaitAnswer(ctx, faultyAnswer)
}

func (c *conn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	return c.request(ctx, char.Ref, func(a attribute) error {
		spec := a.characteristic
		if !char.Subscribable() {
			return ble.Lacks(char, "notify or indicate")
		}
		if err := c.device.refusalLocked(spec, spec.SubscribeError); err != nil {
			return err
		}
		if spec.Backend != nil {
			if _, err := c.backendLocked(*spec.Backend); err != nil {
				return err
			}
		}
		c.unsubscribeLocked(spec)
		c.device.totals.Subscribes++
		life, cancel := context.WithCancel(c.life)
		c.subscriptions[spec] = subscription{l, cancel}
		if spec.Notify != nil {
			c.playLocked(life, spec.Notify, l)
		}
		return nil
	})
}

func (c *conn) Unsubscribe(ctx context.Context, char *ble.Characteristic) error {
	return c.request(ctx, char.Ref, func(a attribute) error {
		c.unsubscribeLocked(a.characteristic)
		return nil
	})
}

func (c *conn) unsubscribeLocked(spec *CharacteristicSpec) {
	if s, ok := c.subscriptions[spec]; ok {
		s.cancel()
		delete(c.subscriptions, spec)
		if c.device.board != nil && spec.UUID == smp.Characteristic {
			c.device.board.Unsubscribed()
		}
	}
}

func (c *conn) loseSubscriptionsLocked(cause error) {
	for spec, s := range c.subscriptions {
		c.unsubscribeLocked(spec)
		s.listener.Lost(cause)
	}
}

func (c *conn) endLocked(why string) { c.endWithLocked(ble.Disconnected(why)) }

func (c *conn) endWithLocked(cause *ble.Error) {
	c.kill(cause)
	c.loseSubscriptionsLocked(c.Err())
	if d := c.device; d.conns[c] && d.board != nil {
		d.board.LinkEnded()
		d.saveMemoryLocked()
	}
	delete(c.device.conns, c)
}

func (c *conn) Close(context.Context) error {
	c.device.mu.Lock()
	c.endLocked("it was closed")
	c.device.mu.Unlock()
	c.timers.Wait()
	return nil
}
