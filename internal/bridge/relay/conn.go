package relay

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// maxAssumed bounds the characteristics that can be named on a bridge that cannot list them.
const maxAssumed = 256

// conn is the server's hold on one device of a bridge.
type conn struct {
	bridge  *bridge
	localID string
	adv     ble.Advertisement
	life    context.Context
	kill    context.CancelCauseFunc

	// Guarded by the radio's mutex. table is nil until the conn is open, and stale says that the device has replaced it.
	table         *ble.Table
	stale         bool
	mtu           int
	places        map[ble.Ref]place
	subscriptions map[place]*subscription
	running       *running
}

type subscription struct {
	listener ble.Listener
	mode     string
}

func newConn(a *announcement) *conn {
	c := &conn{bridge: a.bridge, localID: a.localID, adv: a.adv, subscriptions: map[place]*subscription{}}
	c.life, c.kill = context.WithCancelCause(context.Background())
	return c
}

func (c *conn) open(ctx context.Context, discovers bool) error {
	c.bridge.radio.mu.Lock()
	if c.bridge.conns == nil {
		c.bridge.conns = map[string]*conn{}
	}
	c.bridge.conns[c.localID] = c
	if !discovers {
		c.table, c.places = &ble.Table{Partial: true, Assume: c.assume}, map[ble.Ref]place{}
		for _, uuid := range c.adv.ServiceUUIDs {
			c.table.Services = append(c.table.Services, &ble.Service{UUID: uuid})
		}
	}
	gone := c.bridge.gone
	c.bridge.radio.mu.Unlock()
	if !discovers {
		return gone
	}
	return c.fetchTable(ctx, "connect", patienceFor(ctx))
}

func (c *conn) fetchTable(ctx context.Context, kind string, patience time.Duration) error {
	result, err := c.ask(ctx, Message{Type: kind}, patience)
	if err != nil {
		return err
	} else if result.Table == nil {
		return ble.Errorf(ble.ProtocolError, "the bridge sent no table")
	}
	table, places := result.Table.received()
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	c.table, c.places, c.mtu = table, places, min(max(result.MTU, 0), ble.MaxMTU)
	return nil
}

// assume takes the caller's word that a characteristic exists, and can do anything.
func (c *conn) assume(service, characteristic ble.UUID) *ble.Characteristic {
	char := &ble.Characteristic{UUID: characteristic, Service: service, Properties: ble.Properties{ble.PropNotify, ble.PropRead, ble.PropWrite}}
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	wanted := place{service: service, characteristic: characteristic}
	for ref, known := range c.places {
		if known == wanted {
			char.Ref = ref
			return char
		}
	}
	if len(c.places) >= maxAssumed {
		return nil
	}
	char.Ref = ble.NewRef()
	c.places[char.Ref] = wanted
	return char
}

func (c *conn) ID() string            { return c.adv.ID }
func (c *conn) Done() <-chan struct{} { return c.life.Done() }
func (c *conn) Err() error            { return context.Cause(c.life) }

// Remote implements ble.Remote.
func (*conn) Remote() {}

func (c *conn) MTU(context.Context) int {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	return c.mtu
}

func (c *conn) Discover(ctx context.Context) (*ble.Table, error) {
	mu := &c.bridge.radio.mu
	mu.Lock()
	table, stale := c.table, c.stale
	c.stale = false
	mu.Unlock()
	if !stale {
		return table, c.Err()
	}
	err := c.fetchTable(ctx, "discover", CommandDeadline)
	mu.Lock()
	defer mu.Unlock()
	c.stale = c.stale || err != nil
	return c.table, err
}

// ask ends early if the conn does.
func (c *conn) ask(ctx context.Context, m Message, patience time.Duration) (Message, error) {
	if err := c.Err(); err != nil {
		return Message{}, err
	}
	ctx, release := c.bound(ctx)
	defer release()
	m.DeviceID = c.localID
	result, err := c.bridge.ask(ctx, m, patience)
	if errors.Is(err, ble.ErrLinkEnded) && m.Type != "connect" {
		c.end(err)
	}
	return result, err
}

func (c *conn) bound(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(c.life, func() { cancel(c.Err()) })
	return ctx, func() {
		unlink()
		cancel(nil)
	}
}

func (c *conn) placeOf(ref ble.Ref) (place, error) {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	at, known := c.places[ref]
	if err := c.Err(); err != nil || known {
		return at, err
	}
	return at, ble.TableChanged()
}

func (c *conn) read(ctx context.Context, ref ble.Ref) ([]byte, error) {
	at, err := c.placeOf(ref)
	if err != nil {
		return nil, err
	}
	result, err := c.ask(ctx, at.command("read"), CommandDeadline)
	if err != nil {
		return nil, err
	} else if result.Hex == nil {
		return nil, ble.Errorf(ble.ProtocolError, "the bridge answered a read with no value")
	}
	return *result.Hex, nil
}

func (c *conn) Read(ctx context.Context, char *ble.Characteristic) ([]byte, error) {
	if !char.Readable() {
		return nil, ble.Lacks(char, "be read")
	}
	return c.read(ctx, char.Ref)
}

func (c *conn) ReadDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	return c.read(ctx, d.Ref)
}

func (c *conn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	at, err := c.placeOf(char.Ref)
	if err == nil {
		err = ble.CheckWrite(char, len(value), kind, c.MTU(ctx))
	}
	if err != nil {
		return err
	}
	m := at.command("write")
	if m.Hex = new(ble.Hex(value)); at.ref != 0 {
		m.Response = new(bool(kind))
	}
	_, err = c.ask(ctx, m, CommandDeadline)
	return err
}

func (c *conn) Subscribe(ctx context.Context, char *ble.Characteristic, listener ble.Listener) error {
	at, err := c.placeOf(char.Ref)
	if err != nil {
		return err
	} else if !char.Subscribable() {
		return ble.Lacks(char, "notify")
	}
	mu, m := &c.bridge.radio.mu, at.command("subscribe")
	sampler, _ := listener.(ble.Sampler)
	latestOnly := sampler != nil && sampler.WantsLatestOnly()
	mu.Lock()
	if c.bridge.has(Batches) {
		m.Mode = map[bool]string{true: Latest, false: All}[latestOnly]
	}
	earlier := c.subscriptions[at]
	c.subscriptions[at] = &subscription{listener, m.Mode}
	mu.Unlock()
	if earlier != nil && earlier.mode == m.Mode {
		return nil
	}
	if _, err = c.ask(ctx, m, CommandDeadline); err != nil {
		mu.Lock()
		defer mu.Unlock()
		if delete(c.subscriptions, at); earlier != nil {
			c.subscriptions[at] = earlier
		}
	}
	return err
}

func (c *conn) Unsubscribe(ctx context.Context, char *ble.Characteristic) error {
	at, err := c.placeOf(char.Ref)
	if err != nil {
		return err
	}
	c.bridge.radio.mu.Lock()
	delete(c.subscriptions, at)
	c.bridge.radio.mu.Unlock()
	_, err = c.ask(ctx, at.command("unsubscribe"), CommandDeadline)
	return err
}

// Close does not wait for the bridge, which takes its commands in order.
func (c *conn) Close(context.Context) error {
	e := c.bridge
	tell := func(m Message) {
		e.lastID++
		m.CorrelationID, m.DeviceID = strconv.FormatUint(e.lastID, 10), c.localID
		e.sendLocked(m)
	}
	e.radio.mu.Lock()
	switch {
	case e.conns[c.localID] != c:
	case e.has(Discovery):
		tell(Message{Type: "disconnect"})
	default:
		for at := range c.subscriptions {
			tell(at.command("unsubscribe"))
		}
	}
	e.radio.mu.Unlock()
	c.end(ble.Disconnected("it was closed"))
	return nil
}

// end may be called on nil.
func (c *conn) end(cause error) {
	if c == nil {
		return
	}
	c.bridge.radio.mu.Lock()
	c.kill(cause) // under the lock, so that a Close which this wakes finds the link gone and sends nothing
	if c.running = nil; c.bridge.conns[c.localID] == c {
		delete(c.bridge.conns, c.localID)
	}
	c.bridge.radio.mu.Unlock()
	c.loseSubscriptions(c.Err())
}

func (c *conn) loseSubscriptions(cause error) {
	c.bridge.radio.mu.Lock()
	lost := slices.Collect(maps.Values(c.subscriptions))
	clear(c.subscriptions)
	c.bridge.radio.mu.Unlock()
	for _, s := range lost {
		s.listener.Lost(cause)
	}
}

// receive takes what the bridge says of the device unasked.
func (c *conn) receive(m Message) {
	switch m.Type {
	case "value":
		if m.Hex != nil {
			c.notify(place{service: m.Service, characteristic: m.Characteristic}, Value{Ref: m.Ref, Hex: *m.Hex, TS: m.TS})
		}
	case "values":
		for _, value := range m.Values {
			c.notify(place{}, value)
		}
	case "servicesChanged":
		c.bridge.radio.mu.Lock()
		if c.bridge.has(Discovery) {
			c.stale, c.places = true, nil
		}
		c.bridge.radio.mu.Unlock()
		c.loseSubscriptions(ble.TableChanged())
	case "ended":
		c.programEnded(m)
	}
}

// notify finds the subscription by the value's ref, or else by name. A value that nobody asked for is not kept.
func (c *conn) notify(named place, value Value) {
	const mostDropped = 1 << 24
	var listener ble.Listener
	c.bridge.radio.mu.Lock()
	for at, s := range c.subscriptions {
		if value.Ref != 0 && at.ref == value.Ref || value.Ref == 0 && at.service == named.service && at.characteristic == named.characteristic {
			listener = s.listener
		}
	}
	at := c.bridge.onOurClockLocked(value.TS)
	c.bridge.radio.mu.Unlock()
	if counter, counts := listener.(ble.LossCounter); counts && value.Dropped > 0 {
		counter.Dropped(min(value.Dropped, mostDropped))
	}
	if listener != nil {
		listener.Notify(at, append([]byte{}, value.Hex...))
	}
}
