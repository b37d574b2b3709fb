package hub

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/gateway"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Lend offers the tenant's devices on a socket as one radio, so that a command line elsewhere can do all
// that it does locally. Each request is an operation with the caller's rights. pace holds one back to the caller's allowance.
func (h *Hub) Lend(ctx context.Context, caller Caller, socket relay.Socket, mayPair bool, pace func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()
	var radio ble.Radio = &loan{hub: h, caller: caller, pace: pace, seen: sightings{}}
	if !mayPair {
		radio = struct{ ble.Radio }{radio}
	}
	// The borrower learns why it ended.
	_ = gateway.Serve(ctx, socket, gateway.Offer{Radio: radio, MayWrite: true, WholeErrors: true})
}

// loan is a ble.Radio and a ble.Pairer.
type loan struct {
	hub    *Hub
	caller Caller
	pace   func(context.Context) error

	mu   sync.Mutex
	seen sightings
}

func (*loan) Name() string { return "server" }
func (*loan) Close() error { return nil }

// do leaves the time limit to the borrower's own deadline.
func (l *loan) do(ctx context.Context, caller Caller, operation string, body func(context.Context, *call) error) error {
	caller.Tick = Tick() // so that a stop which comes while it is held back overtakes it
	if err := l.pace(ctx); err != nil {
		return err
	}
	_, err := perform(ctx, l.hub, caller, operation, func(ctx context.Context, c *call) (*Outcome, error) {
		c.timeout = MaxAgentSeconds * time.Second
		return &Outcome{}, body(ctx, c)
	})
	return err
}

func (l *loan) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	err := l.do(ctx, l.caller, "scan", func(ctx context.Context, c *call) error {
		alone := l.hub.bridges.Attached() == 0
		if inspector, ok := l.hub.radio.(ble.Inspector); alone && ok {
			_, err := inspector.Adapter(ctx)
			alone = err != nil
		} else {
			alone = alone && l.hub.radio.Name() == "none"
		}
		if alone {
			return ble.Errorf(ble.DeviceUnavailable, "no gateway or browser is connected to the server, which has no radio of its own for you").Retry().
				WithHint("Check that the gateway is running, and that its token is of the same tenant.")
		}
		return c.radio().Scan(ctx, func(adv ble.Advertisement) {
			l.mu.Lock()
			l.seen.add(adv)
			l.mu.Unlock()
			visible, _ := c.visible(ctx, adv)
			found(visible)
		})
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// route finds a device that a scan has reported. The borrower knows no grants, so another route to the same address may serve it better.
func (l *loan) route(ctx context.Context, c *call, id string) error {
	if own, _ := ble.CutBridge(id); looksLikeID(own) {
		id = own
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return c.choose(ctx, selector{"id", id}, id, l.seen)
}

func (l *loan) Connect(ctx context.Context, id string) (ble.Conn, error) {
	lent := &lentConn{loan: l, id: id, subscriptions: map[ble.Ref]*link.Subscription{}}
	err := l.do(ctx, l.caller, "connect", func(ctx context.Context, c *call) error {
		if err := l.route(ctx, c, id); err != nil {
			return err
		}
		if err := c.authorize(ctx, Read); err != nil {
			return err
		}
		if err := c.connect(ctx); err != nil {
			return err
		}
		// The hold on the session passes to the conn.
		lent.holder, c.session = *c, nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	lent.life, lent.end = context.WithCancelCause(context.Background())
	lent.watcher.Go(lent.watch)
	return lent, nil
}

func (l *loan) Pair(ctx context.Context, id string, prompts ble.PairingPrompts) (pairing ble.Pairing, err error) {
	err = l.do(ctx, l.caller, "pair", func(ctx context.Context, c *call) error {
		if err := l.route(ctx, c, id); err != nil {
			return err
		}
		if pairing, err = c.pair(ctx, Confirmation{AllowWrite: true, ConfirmDevice: "id:" + c.device.ID}, prompts, c.timeout); err != nil {
			return err
		}
		return l.hub.rename(context.WithoutCancel(ctx), c.device.ID, pairing.ID)
	})
	return pairing, err
}

func (l *loan) Unpair(ctx context.Context, id string) (bool, error) {
	if err := l.pace(ctx); err != nil {
		return false, err
	}
	result, err := l.hub.Unpair(ctx, l.caller, UnpairRequest{Target{"id:" + id, DefaultTimeout}, Confirmation{AllowWrite: true, ConfirmDevice: "id:" + id}})
	return err == nil && result.WasPaired, err
}

// lentConn is the borrower's share of a link.
type lentConn struct {
	loan *loan
	id   string
	// holder is the call that connected.
	holder        call
	life          context.Context
	end           context.CancelCauseFunc
	watcher       sync.WaitGroup
	subscriptions map[ble.Ref]*link.Subscription
}

// watch ends the conn when its link ends, or the caller may no longer read.
func (c *lentConn) watch() {
	ticker := time.NewTicker(accessCheckEvery)
	defer ticker.Stop()
	for {
		select {
		case <-c.life.Done():
			return
		case <-c.holder.link.Done():
			c.end(c.holder.link.Err())
		case <-ticker.C:
			if current, _ := c.holder.hub.accessTo(c.life, c.holder.device.ID); !current.level.includes(Read) { // none, if the store fails
				c.end(ble.Disconnected("the owner has withdrawn access"))
			}
		}
	}
}

func (c *lentConn) ID() string            { return c.id }
func (c *lentConn) Done() <-chan struct{} { return c.life.Done() }
func (c *lentConn) Err() error            { return context.Cause(c.life) }

func (c *lentConn) MTU(ctx context.Context) int {
	mtu, _ := c.holder.link.MTU(ctx) // 0 is unknown
	return mtu
}

func (c *lentConn) Discover(ctx context.Context) (*ble.Table, error) {
	table, err := c.holder.link.Discover(ctx)
	if err == nil && table.Assume != nil {
		return nil, ble.Errorf(ble.ConfigError, "this device's bridge cannot list characteristics").WithHint("Use the devices toolset for it.")
	}
	return table, err
}

func (c *lentConn) do(ctx context.Context, operation, detail string, body func(context.Context, *call) error) error {
	caller := c.loan.caller
	caller.Connection = &Connection{device: c.holder.device, link: c.holder.link}
	return c.loan.do(ctx, caller, operation, func(ctx context.Context, each *call) error {
		each.detail = detail
		if err := each.open(ctx, Target{Timeout: MaxAgentSeconds}); err != nil {
			return err
		}
		return body(ctx, each)
	})
}

func (c *lentConn) Read(ctx context.Context, char *ble.Characteristic) (value []byte, err error) {
	err = c.do(ctx, "read", char.UUID.Compact(), func(ctx context.Context, each *call) (err error) {
		value, err = each.read(ctx, char)
		return err
	})
	return value, err
}

func (c *lentConn) ReadDescriptor(ctx context.Context, d *ble.Descriptor) (value []byte, err error) {
	err = c.do(ctx, "read", "descriptor "+d.UUID.Compact(), func(ctx context.Context, each *call) (err error) {
		value, err = each.readDescriptor(ctx, d)
		return err
	})
	return value, err
}

func (c *lentConn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	return c.do(ctx, "write", describeWrite(char.UUID.Compact(), value), func(ctx context.Context, each *call) (err error) {
		w := &preparedWrite{Write: link.Write{To: char, Value: value, Kind: kind}}
		if err := each.authorizeWrite(ctx); err != nil {
			return err
		}
		if w.table, err = each.discover(ctx); err != nil {
			return err
		}
		if err := each.guardWrite(ctx, w); err != nil {
			return err
		}
		_, err = each.send(ctx, w)
		return err
	})
}

func (c *lentConn) Subscribe(ctx context.Context, char *ble.Characteristic, listener ble.Listener) error {
	return c.do(ctx, "subscribe", char.UUID.Compact(), func(ctx context.Context, each *call) error {
		if err := each.checkNotRunningElsewhere(); err != nil {
			return err
		}
		subscription, err := each.link.Listen(ctx, char, listener)
		if err == nil {
			c.subscriptions[char.Ref] = subscription
		}
		return err
	})
}

func (c *lentConn) Unsubscribe(ctx context.Context, char *ble.Characteristic) error {
	subscription := c.subscriptions[char.Ref]
	if delete(c.subscriptions, char.Ref); subscription == nil {
		return nil
	}
	return subscription.Close(ctx)
}

// Close frees the device, as a local command does, unless something else is using it.
func (c *lentConn) Close(ctx context.Context) error {
	c.end(ble.Disconnected("it was closed"))
	c.watcher.Wait()
	for _, subscription := range c.subscriptions {
		_ = subscription.Close(ctx) // at worst its values go unheard
	}
	h, s := c.holder.hub, c.holder.session
	c.holder.releaseSession()
	h.closeLink(s, c.holder.link, func() bool {
		return s.users == 0 && !h.isRunningLocked(s) && len(s.latest) == 0 && !slices.ContainsFunc(h.streams, func(other *stream) bool { return other.session == s })
	})
	return nil
}
