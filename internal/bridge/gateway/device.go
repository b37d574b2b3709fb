package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

const (
	// maxWaiting bounds the commands that wait for one device. One more is refused, unless it is a stop.
	maxWaiting     = 2 * relay.MaxInFlight
	releaseTimeout = 8 * time.Second
	// tableCheckEvery is how soon the other end learns that a device has changed its GATT table.
	tableCheckEvery = time.Second
)

// device is one device that the other end is using. One goroutine carries out its commands, in order. Programs and
// stops bypass that queue.
type device struct {
	*session
	id       string
	commands chan command
	batch    batch

	// Only that goroutine uses these. table is the GATT table that was last sent, or nil once it is known to be stale.
	table         *ble.Table
	subscriptions map[ble.Ref]*subscription

	mu   sync.Mutex
	link *link.Link
	// registeredStop is nil until the server sends "entrust", which says that a raw write may start something. It is
	// then the record for such a write, with the stop frames if any are known.
	registeredStop *output.Record
	// admitting is closed once every program that has been requested so far is admitted or refused.
	admitting chan struct{}
	// programs has the programs that have been requested and are not over, by id. An entry is nil until it is admitted.
	programs map[string]*output.Run
}

type command struct {
	relay.Message
	arrived output.Tick
}

func newDevice(s *session, id string) *device {
	d := &device{
		session:       s,
		id:            id,
		commands:      make(chan command, maxWaiting),
		subscriptions: map[ble.Ref]*subscription{},
		admitting:     make(chan struct{}),
		programs:      map[string]*output.Run{},
	}
	d.batch.device = d
	close(d.admitting)
	return d
}

// accept begins a program or a stop at once, and queues any other command. It never blocks.
func (d *device) accept(m relay.Message) error {
	c := command{m, output.NextTick()}
	switch m.Type {
	case "run":
		return d.start(c)
	case "stop":
		return d.stop(c)
	case "entrust":
		d.mu.Lock()
		defer d.mu.Unlock()
		d.registeredStop = &output.Record{Device: d.id, Radio: d.RadioSetting, Stop: m.Frames, Outputs: output.RawWrite}
		return nil
	}
	select {
	case d.commands <- c:
		return nil
	default:
		return ble.Errorf(ble.DeviceUnavailable, "%d commands are already waiting for this device", maxWaiting)
	}
}

func (d *device) currentLink() *link.Link {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.link
}

func (d *device) work() {
	defer d.disconnect()
	ticker := time.NewTicker(tableCheckEvery)
	defer ticker.Stop()
	for {
		var lost <-chan struct{}
		l := d.currentLink()
		if l != nil {
			lost = l.Done()
		}
		select {
		case <-d.lifetime.Done():
			return
		case <-lost:
			d.batch.flush()
			d.report(relay.LinkEnded(l.Err()))
			d.disconnect()
		case c := <-d.commands:
			result, err := d.execute(c)
			d.batch.flush()
			if errors.Is(err, ble.ErrTableChanged) {
				d.checkTable()
			}
			d.answer(c.Message, result, err)
		case <-ticker.C:
			d.checkTable()
			if lost == nil && d.forgetIfIdle(d) {
				return
			}
		}
	}
}

func (d *device) report(m relay.Message) {
	m.DeviceID = d.id
	d.send(m)
}

func (d *device) execute(c command) (result relay.Message, err error) {
	defer ble.Recover(&err)
	deadline := time.Now().Add(relay.CommandDeadline)
	if c.ExpiresAt != 0 {
		deadline = d.timeOf(c.ExpiresAt)
	}
	ctx, cancel := context.WithDeadline(d.lifetime, deadline)
	defer cancel()
	l := d.currentLink()
	switch {
	case c.Type == "disconnect":
		d.disconnect()
		return result, nil
	case ctx.Err() != nil:
		return result, ble.Errorf(ble.Cancelled, "it came too late, and was not sent")
	case c.Type == "connect":
		return d.connect(ctx)
	case c.Type == "pair" || c.Type == "unpair":
		return d.pair(ctx, c)
	case l == nil:
		return result, ble.Disconnected("the device is not connected")
	case c.Type == "discover":
		return d.describe(ctx, l)
	case c.Type == "frames":
		return d.sendFrames(ctx, l, c)
	}
	return d.useAttribute(ctx, l, c)
}

func (d *device) useAttribute(ctx context.Context, l *link.Link, m command) (result relay.Message, err error) {
	char, descriptor := d.find(ble.Ref(m.Ref))
	if m.Type == "read" || m.Type == "subscribe" {
		err = d.checkNotRunningElsewhere()
	}
	var value []byte
	switch {
	case err != nil:
		return result, err
	case char == nil:
		return result, ble.TableChanged()
	case m.Type == "read" && descriptor != nil:
		value, err = l.ReadDescriptor(ctx, descriptor)
	case m.Type == "read":
		value, err = l.Read(ctx, char)
	case m.Type == "write" && m.Hex != nil:
		kind := ble.WriteKind(*cmp.Or(m.Response, new(true)))
		return result, d.writeRaw(ctx, l, m, link.Write{To: char, Descriptor: descriptor, Value: *m.Hex, Kind: kind})
	case descriptor != nil:
		return result, ble.Errorf(ble.ProtocolError, "a descriptor can only be read or written")
	case m.Type == "subscribe":
		return result, d.subscribe(ctx, l, char, m.Mode)
	case m.Type == "unsubscribe":
		return result, d.unsubscribe(ctx, char.Ref)
	default:
		return result, ble.Errorf(ble.ProtocolError, "the command %s is unknown or incomplete", ble.Quote(m.Type))
	}
	return relay.Message{Hex: new(ble.Hex(value))}, err
}

func (d *device) find(ref ble.Ref) (*ble.Characteristic, *ble.Descriptor) {
	for char := range cmp.Or(d.table, &ble.Table{}).Characteristics() {
		if char.Ref == ref {
			return char, nil
		}
		for _, descriptor := range char.Descriptors {
			if descriptor.Ref == ref {
				return char, descriptor
			}
		}
	}
	return nil, nil
}

func (d *device) connect(ctx context.Context) (relay.Message, error) {
	d.disconnect()
	began := time.Now()
	conn, err := link.Reach(ctx, d.Radio, d.id)
	if err != nil {
		return relay.Message{}, err
	}
	timing := link.TimingOf(conn, began)
	l := link.New(d.Recorder.Tap(conn))
	if d.Outputs != nil {
		d.supervisor().Attach(ctx, l)
	}
	d.mu.Lock()
	d.link = l
	d.mu.Unlock()
	result, err := d.describe(ctx, l)
	result.Timing = relay.TimingOf(timing)
	return result, err
}

func (d *device) describe(ctx context.Context, l *link.Link) (result relay.Message, err error) {
	if d.table, err = l.Discover(ctx); err != nil {
		return result, err
	}
	result.Table = relay.TableOf(d.table)
	result.MTU, err = l.MTU(ctx)
	return result, err
}

func (d *device) checkTable() {
	l := d.currentLink()
	if l == nil || d.table == nil {
		return
	}
	ctx, cancel := context.WithTimeout(d.lifetime, tableCheckEvery)
	defer cancel()
	if current, err := l.Discover(ctx); err == nil && current != d.table {
		d.table = nil
		d.batch.flush()
		d.report(relay.Message{Type: "servicesChanged"})
		for ref := range d.subscriptions {
			_ = d.unsubscribe(ctx, ref) // the other end has forgotten it either way
		}
	}
}

func (d *device) pair(ctx context.Context, m command) (result relay.Message, err error) {
	pairer, ok := d.Radio.(ble.Pairer)
	if !ok {
		return result, ble.Errorf(ble.ConfigError, "this radio cannot pair")
	}
	if err := d.checkMayPair(ctx, m); err != nil {
		return result, err
	}
	if m.Type == "unpair" {
		result.Paired, err = pairer.Unpair(ctx, d.id)
		return result, err
	}
	var prompts ble.PairingPrompts
	if m.Passkey != "" {
		prompts.Enter = func(context.Context) (ble.Passkey, error) { return ble.ParsePasskey(m.Passkey) }
	}
	pairing, err := pairer.Pair(ctx, d.id, prompts)
	return relay.Message{DeviceID: pairing.ID, Method: pairing.Method}, err
}

// disconnect stops any program and then closes the link, because many devices hold their level when the link ends.
func (d *device) disconnect() {
	d.mu.Lock()
	l := d.link
	d.link = nil
	d.mu.Unlock()
	if l != nil && d.Outputs != nil {
		d.supervisor().Detach(l)
	}
	for _, s := range d.subscriptions {
		s.mute()
	}
	clear(d.subscriptions)
	if l == nil {
		return
	}
	d.table = nil
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	if err := l.Close(ctx); err != nil {
		slog.Warn("a device may still be connected", "device", d.id, "error", err)
	}
}
