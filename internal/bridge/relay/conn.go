package relay

import (
	"cmp"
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

// conn is the server's connection to one device through a bridge. It implements ble.Conn.
type conn struct {
	bridge   *bridge
	localID  string
	adv      ble.Advertisement
	lifetime context.Context
	cancel   context.CancelCauseFunc
	// timing is set by open.
	timing ble.Timing

	// The radio's mutex guards the rest. table is nil until the conn is open. stale says that the device has changed
	// its table since.
	table         *ble.Table
	stale         bool
	mtu           int
	locations     map[ble.Ref]location
	subscriptions map[location]*subscription
	running       *running
}

type subscription struct {
	listener ble.Listener
	mode     string
}

func newConn(a *announcement) *conn {
	c := &conn{bridge: a.bridge, localID: a.localID, adv: a.adv, subscriptions: map[location]*subscription{}}
	c.lifetime, c.cancel = context.WithCancelCause(context.Background())
	return c
}

func (c *conn) open(ctx context.Context, discovers bool) error {
	c.bridge.radio.mu.Lock()
	if c.bridge.conns == nil {
		c.bridge.conns = map[string]*conn{}
	}
	c.bridge.conns[c.localID] = c
	if !discovers {
		c.table = &ble.Table{Partial: true, Assume: c.assume}
		c.locations = map[ble.Ref]location{}
		for _, uuid := range c.adv.ServiceUUIDs {
			c.table.Services = append(c.table.Services, &ble.Service{UUID: uuid})
		}
	}
	gone := c.bridge.gone
	c.bridge.radio.mu.Unlock()
	if !discovers {
		return gone
	}
	began := time.Now()
	result, err := c.ask(ctx, Message{Type: "connect"}, timeoutFor(ctx))
	if err != nil {
		return err
	}
	c.noteTiming(began, result.Timing)
	return c.keepTable(result)
}

// keepTable takes the table and the MTU from the answer to a connect or a discover.
func (c *conn) keepTable(result Message) error {
	if result.Table == nil {
		return ble.Errorf(ble.ProtocolError, "the bridge sent no table")
	}
	table, locations := result.Table.received()
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	c.table, c.locations = table, locations
	c.mtu = min(max(result.MTU, 0), ble.MaxMTU)
	return nil
}

// assume is for a bridge that cannot list a device's characteristics. It takes the caller's word that one exists, and
// that it can be read, written and subscribed to.
func (c *conn) assume(service, characteristic ble.UUID) *ble.Characteristic {
	char := &ble.Characteristic{
		UUID:       characteristic,
		Service:    service,
		Properties: ble.Properties{ble.PropNotify, ble.PropRead, ble.PropWrite},
	}
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	wanted := location{service: service, characteristic: characteristic}
	for ref, known := range c.locations {
		if known == wanted {
			char.Ref = ref
			return char
		}
	}
	if len(c.locations) >= maxAssumed {
		return nil
	}
	char.Ref = ble.NewRef()
	c.locations[char.Ref] = wanted
	return char
}

func (c *conn) ID() string            { return c.adv.ID }
func (c *conn) Done() <-chan struct{} { return c.lifetime.Done() }
func (c *conn) Err() error            { return context.Cause(c.lifetime) }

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
	result, err := c.ask(ctx, Message{Type: "discover"}, CommandDeadline)
	if err == nil {
		err = c.keepTable(result)
	}
	mu.Lock()
	defer mu.Unlock()
	c.stale = c.stale || err != nil
	return c.table, err
}

// ask sends a command about this device, and waits for the answer. It returns early if the conn ends.
func (c *conn) ask(ctx context.Context, m Message, timeout time.Duration) (Message, error) {
	if err := c.Err(); err != nil {
		return Message{}, err
	}
	ctx, release := c.whileOpen(ctx)
	defer release()
	m.DeviceID = c.localID
	result, err := c.bridge.ask(ctx, m, timeout)
	if errors.Is(err, ble.ErrLinkEnded) && m.Type != "connect" {
		c.end(err)
	}
	return result, err
}

// whileOpen returns a context that also ends when the conn does.
func (c *conn) whileOpen(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(c.lifetime, func() { cancel(c.Err()) })
	return ctx, func() {
		unlink()
		cancel(nil)
	}
}

func (c *conn) locate(ref ble.Ref) (location, error) {
	c.bridge.radio.mu.Lock()
	defer c.bridge.radio.mu.Unlock()
	at, known := c.locations[ref]
	if err := c.Err(); err != nil || known {
		return at, err
	}
	return at, ble.TableChanged()
}

func (c *conn) read(ctx context.Context, ref ble.Ref) ([]byte, error) {
	at, err := c.locate(ref)
	if err != nil {
		return nil, err
	}
	result, err := c.ask(ctx, at.command("read"), CommandDeadline)
	if err != nil {
		return nil, err
	}
	if result.Hex == nil {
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
	at, err := c.locate(char.Ref)
	if err == nil {
		err = ble.CheckWrite(char, len(value), kind, c.MTU(ctx))
	}
	if err != nil {
		return err
	}
	m := at.command("write")
	m.Hex = new(ble.Hex(value))
	if at.ref != 0 {
		m.Response = new(bool(kind))
	}
	_, err = c.ask(ctx, m, CommandDeadline)
	return err
}

func (c *conn) WriteDescriptor(ctx context.Context, d *ble.Descriptor, value []byte) error {
	at, err := c.locate(d.Ref)
	if err = cmp.Or(err, ble.CheckDescriptorWrite(d, len(value))); err != nil {
		return err
	}
	c.bridge.radio.mu.Lock()
	isAble := c.bridge.has(DescriptorWrites)
	c.bridge.radio.mu.Unlock()
	// Such a bridge might go by the characteristic's UUID, and write there.
	if !isAble {
		return ble.Errorf(ble.GuardDenied, "this device's bridge or server cannot write descriptors; nothing was sent").
			With("feature", DescriptorWrites).
			WithHint("The owner can reload the console's page, or update the gateway or the server.")
	}
	m := at.command("write")
	m.Hex = new(ble.Hex(value))
	_, err = c.ask(ctx, m, CommandDeadline)
	return err
}

func (c *conn) Subscribe(ctx context.Context, char *ble.Characteristic, listener ble.Listener) error {
	at, err := c.locate(char.Ref)
	if err != nil {
		return err
	}
	if !char.Subscribable() {
		return ble.Lacks(char, "notify")
	}
	mu := &c.bridge.radio.mu
	m := at.command("subscribe")
	sampler, _ := listener.(ble.Sampler)
	latestOnly := sampler != nil && sampler.WantsLatestOnly()
	mu.Lock()
	if c.bridge.has(Batches) {
		m.Mode = All
		if latestOnly {
			m.Mode = Latest
		}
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
		delete(c.subscriptions, at)
		if earlier != nil {
			c.subscriptions[at] = earlier
		}
	}
	return err
}

func (c *conn) Unsubscribe(ctx context.Context, char *ble.Characteristic) error {
	at, err := c.locate(char.Ref)
	if err != nil {
		return err
	}
	c.bridge.radio.mu.Lock()
	delete(c.subscriptions, at)
	c.bridge.radio.mu.Unlock()
	_, err = c.ask(ctx, at.command("unsubscribe"), CommandDeadline)
	return err
}

// Close does not wait for the bridge's answer. It need not, because a bridge carries out commands in order.
func (c *conn) Close(context.Context) error {
	b := c.bridge
	tell := func(m Message) {
		b.lastID++
		m.CorrelationID = strconv.FormatUint(b.lastID, 10)
		m.DeviceID = c.localID
		b.sendLocked(m)
	}
	b.radio.mu.Lock()
	switch {
	case b.conns[c.localID] != c:
	case b.has(Discovery):
		tell(Message{Type: "disconnect"})
	default:
		for at := range c.subscriptions {
			tell(at.command("unsubscribe"))
		}
	}
	b.radio.mu.Unlock()
	c.end(ble.Disconnected("it was closed"))
	return nil
}

// end marks the conn as ended, and tells its subscribers. It does nothing if c is nil.
func (c *conn) end(cause error) {
	if c == nil {
		return
	}
	c.bridge.radio.mu.Lock()
	// The mutex is held, so that a Close which this wakes finds the link gone and sends nothing.
	c.cancel(cause)
	c.running = nil
	if c.bridge.conns[c.localID] == c {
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

// receive handles a message about the device that is not the answer to a command.
func (c *conn) receive(m Message) {
	switch m.Type {
	case "value":
		if m.Hex != nil {
			named := location{service: m.Service, characteristic: m.Characteristic}
			c.notify(named, Value{Ref: m.Ref, Hex: *m.Hex, TS: m.TS})
		}
	case "values":
		for _, value := range m.Values {
			c.notify(location{}, value)
		}
	case "servicesChanged":
		c.bridge.radio.mu.Lock()
		if c.bridge.has(Discovery) {
			c.stale = true
			c.locations = nil
		}
		c.bridge.radio.mu.Unlock()
		c.loseSubscriptions(ble.TableChanged())
	case "ended":
		c.programEnded(m)
	}
}

// notify passes a value to its subscription, which it finds by the value's ref or, without one, by the UUIDs in
// named. A value that nobody has subscribed to is dropped.
func (c *conn) notify(named location, value Value) {
	const mostDropped = 1 << 24
	var listener ble.Listener
	c.bridge.radio.mu.Lock()
	for at, s := range c.subscriptions {
		sameUUIDs := at.service == named.service && at.characteristic == named.characteristic
		if value.Ref != 0 && at.ref == value.Ref || value.Ref == 0 && sameUUIDs {
			listener = s.listener
		}
	}
	at := c.bridge.toServerClockLocked(value.TS)
	c.bridge.radio.mu.Unlock()
	if counter, counts := listener.(ble.LossCounter); counts && value.Dropped > 0 {
		counter.Dropped(min(value.Dropped, mostDropped))
	}
	if listener != nil {
		listener.Notify(at, append([]byte{}, value.Hex...))
	}
}
