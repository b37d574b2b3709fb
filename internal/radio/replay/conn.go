package replay

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

type conn struct {
	radio *Radio
	table *ble.Table
	keys  map[ble.Ref]evidence.Key
	life  context.Context
	kill  context.CancelCauseFunc

	mu      sync.Mutex
	playing map[ble.Ref]func()
}

func newConn(r *Radio) *conn {
	c := &conn{radio: r, table: &ble.Table{NotRecorded: true}, playing: map[ble.Ref]func(){}}
	c.life, c.kill = context.WithCancelCause(context.Background())
	if profile := r.capture.Profile; profile != nil {
		c.table = &ble.Table{Services: profile.Table.Services}
	}
	c.keys = evidence.Keys(c.table)

	listed := map[evidence.Key]bool{}
	for _, key := range c.keys {
		listed[key] = true
	}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(r.reads)), slices.Collect(maps.Keys(r.capture.Subscriptions)), r.capture.Notifications.Sources) {
		if !listed[key] && key.Instance == 0 {
			// What it can do is not known, so the recording answers for that.
			char := &ble.Characteristic{Ref: ble.NewRef(), UUID: key.UUID, Properties: ble.Properties{ble.PropNotify, ble.PropRead}}
			listed[key], c.keys[char.Ref], c.table.Unlisted = true, key, append(c.table.Unlisted, char)
		}
	}
	return c
}

func (c *conn) ID() string            { return c.radio.id }
func (c *conn) Done() <-chan struct{} { return c.life.Done() }
func (c *conn) Err() error            { return context.Cause(c.life) }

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
	case !recorded:
		available := []string{}
		for _, r := range c.radio.capture.Reads {
			available = append(available, r.String())
		}
		return nil, c.radio.miss("read", c.keys[char.Ref]).With("available", available)
	case read.Err != nil:
		return nil, read.Err
	default:
		return slices.Clone(read.Value), nil
	}
}

func (c *conn) ReadDescriptor(_ context.Context, d *ble.Descriptor) ([]byte, error) {
	if value, recorded := c.radio.capture.Profile.Descriptors[d.Ref]; recorded {
		return slices.Clone(value), c.Err()
	}
	return nil, c.radio.miss("read", evidence.Key{UUID: d.UUID})
}

func (c *conn) Write(context.Context, *ble.Characteristic, []byte, ble.WriteKind) error {
	return ble.ReadOnly()
}

func (c *conn) Subscribe(_ context.Context, char *ble.Characteristic, l ble.Listener) error {
	key := c.keys[char.Ref]
	switch failure, tried := c.radio.capture.Subscriptions[key]; {
	case c.Err() != nil:
		return c.Err()
	case failure != nil:
		return failure
	case !char.Subscribable():
		return ble.Lacks(char, "notify or indicate")
	case !tried && !slices.Contains(c.radio.capture.Notifications.Sources, key):
		return c.radio.miss("subscription", key)
	}
	life, cancel := context.WithCancel(c.life)
	var player sync.WaitGroup
	player.Go(func() {
		_ = c.radio.play(life, []evidence.Key{key}, ble.Span{Until: math.MaxInt64}, func(p ble.Played) bool { // it fails only when life ends
			l.Notify(p.At, p.Value)
			return true
		})
		if <-life.Done(); c.Err() != nil {
			l.Lost(c.Err())
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.playing[char.Ref] = func() {
		cancel()
		player.Wait()
	}
	return nil
}

func (c *conn) Unsubscribe(_ context.Context, char *ble.Characteristic) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stop := c.playing[char.Ref]; stop != nil {
		stop()
		delete(c.playing, char.Ref)
	}
	return c.radio.failureOf(new(c.keys[char.Ref]), "unsubscribe")
}

// Play implements ble.Player.
func (c *conn) Play(ctx context.Context, chars []*ble.Characteristic, span ble.Span, yield func(ble.Played) bool) error {
	keys := make([]evidence.Key, len(chars))
	for i, char := range chars {
		keys[i] = c.keys[char.Ref]
	}
	return c.radio.play(ctx, keys, span, yield)
}

func (c *conn) Close(context.Context) error {
	c.kill(ble.Disconnected("it was closed"))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, stop := range c.playing {
		stop()
	}
	return nil
}
