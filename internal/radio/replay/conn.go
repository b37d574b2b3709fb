package replay

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// conn is a connection to the recorded device.
type conn struct {
	radio *Radio
	table *ble.Table
	keys  map[ble.Ref]evidence.Key
	// ctx ends when the connection is closed.
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu sync.Mutex
	// playing has a function for each subscription, which stops it and waits until it has stopped.
	playing map[ble.Ref]func()
}

func newConn(r *Radio) *conn {
	c := &conn{radio: r, table: &ble.Table{NotRecorded: true}, playing: map[ble.Ref]func(){}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	if profile := r.capture.Profile; profile != nil {
		c.table = &ble.Table{Services: profile.Table.Services}
	}
	c.keys = evidence.Keys(c.table)
	c.addUnlisted()
	return c
}

// addUnlisted adds the characteristics that the capture has events of, but that its table does not list.
func (c *conn) addUnlisted() {
	known := map[evidence.Key]bool{}
	for _, key := range c.keys {
		known[key] = true
	}
	recorded := slices.Concat(
		slices.Collect(maps.Keys(c.radio.reads)),
		slices.Collect(maps.Keys(c.radio.capture.Subscriptions)),
		c.radio.capture.Notifications.Sources,
	)
	for _, key := range recorded {
		if known[key] || key.Instance != 0 {
			continue
		}
		// Its real properties are unknown. These let a request through, which then fails if it was not recorded.
		properties := ble.Properties{ble.PropNotify, ble.PropRead}
		char := &ble.Characteristic{Ref: ble.NewRef(), UUID: key.UUID, Properties: properties}
		known[key] = true
		c.keys[char.Ref] = key
		c.table.Unlisted = append(c.table.Unlisted, char)
	}
}

func (c *conn) ID() string            { return c.radio.id }
func (c *conn) Done() <-chan struct{} { return c.ctx.Done() }
func (c *conn) Err() error            { return context.Cause(c.ctx) }

func (c *conn) Discover(context.Context) (*ble.Table, error) { return c.table, c.Err() }

func (c *conn) MTU(context.Context) int {
	if c.radio.capture.Profile == nil {
		return 0
	}
	return c.radio.capture.Profile.MTU
}

func (c *conn) Read(_ context.Context, char *ble.Characteristic) ([]byte, error) {
	switch read, recorded := c.radio.reads[c.keys[char.Ref]]; {
	case c.Err() != nil:
		return nil, c.Err()
	case !recorded && char.Readable() && c.lostBeforeListening():
		return nil, c.failWith(c.radio.capture.Link.Loss.Err)
	case !recorded:
		available := []string{}
		for _, r := range c.radio.capture.Reads {
			available = append(available, r.String())
		}
		return nil, c.radio.notRecorded("read", c.keys[char.Ref]).With("available", available)
	case read.Err != nil:
		return nil, c.failWith(read.Err)
	default:
		return slices.Clone(read.Value), nil
	}
}

func (c *conn) ReadDescriptor(_ context.Context, d *ble.Descriptor) ([]byte, error) {
	if value, recorded := c.radio.capture.Profile.Descriptors[d.Ref]; recorded {
		return slices.Clone(value), c.Err()
	}
	return nil, c.radio.notRecorded("read", evidence.Key{UUID: d.UUID})
}

func (c *conn) Write(context.Context, *ble.Characteristic, []byte, ble.WriteKind) error {
	return ble.ReadOnly()
}

func (c *conn) WriteDescriptor(context.Context, *ble.Descriptor, []byte) error { return ble.ReadOnly() }

func (c *conn) Subscribe(_ context.Context, char *ble.Characteristic, l ble.Listener) error {
	key := c.keys[char.Ref]
	switch failure, tried := c.radio.capture.Subscriptions[key]; {
	case c.Err() != nil:
		return c.Err()
	case failure != nil:
		return c.failWith(failure)
	case !char.Subscribable():
		return ble.Lacks(char, "notify or indicate")
	case c.lostBeforeListening():
		return c.failWith(c.radio.capture.Link.Loss.Err)
	case !tried && !slices.Contains(c.radio.capture.Notifications.Sources, key):
		return c.radio.notRecorded("subscription", key)
	}
	ctx, cancel := context.WithCancel(c.ctx)
	var player sync.WaitGroup
	player.Go(func() { c.notify(ctx, key, l) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.playing[char.Ref] = func() {
		cancel()
		player.Wait()
	}
	return nil
}

// notify plays all of a characteristic's notifications to l. It then waits for ctx to end, and tells l if that was
// because the connection closed.
func (c *conn) notify(ctx context.Context, key evidence.Key, l ble.Listener) {
	everything := ble.Span{Until: math.MaxInt64}
	// It fails only when ctx ends.
	_, _ = c.radio.playValues(ctx, time.Now(), []evidence.Key{key}, everything, func(p ble.Played) bool {
		l.Notify(p.At, p.Value)
		return true
	})
	<-ctx.Done()
	if c.Err() != nil {
		l.Lost(c.Err())
	}
}

func (c *conn) Unsubscribe(_ context.Context, char *ble.Characteristic) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stop := c.playing[char.Ref]; stop != nil {
		stop()
		delete(c.playing, char.Ref)
	}
	failure := c.radio.recordedFailure(new(c.keys[char.Ref]), "unsubscribe")
	if failure != nil && evidence.ShowsLoss(ble.AsError(failure)) {
		return nil // it is how BLEA records a loss, which Play raises at its time
	}
	return failure
}

// failWith returns the recorded failure of a request. If that says that the link was down, the link ends.
func (c *conn) failWith(failure *ble.Error) error {
	if loss := c.radio.capture.Link.Loss; loss != nil && evidence.ShowsLoss(failure) {
		c.cancel(loss.Err)
	}
	return failure
}

// lostBeforeListening reports whether the capture lost its link before it could make all its requests.
func (c *conn) lostBeforeListening() bool {
	capture := c.radio.capture
	return capture.Link.Loss != nil && len(capture.Subscriptions)+capture.Notifications.Len() == 0
}

func (c *conn) Close(context.Context) error {
	c.cancel(ble.Disconnected("it was closed"))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, stop := range c.playing {
		stop()
	}
	return nil
}
