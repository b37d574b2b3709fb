package native

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// lingerFor lets a write without response leave the system's queue, which closing discards. It may be a stop.
	lingerFor = time.Second
	// closeTimeout is there because Windows can hang while it closes a service.
	closeTimeout = 3 * time.Second
)

// conn is a ble.Conn, and its Peer's Events.
type conn struct {
	Traits
	id          string
	heard       ble.Advertisement
	life        context.Context
	end         context.CancelCauseFunc
	established atomic.Bool
	released    chan struct{}
	// turn is held from a request to its answer, even if the caller has given up.
	turn       chan struct{}
	room       chan struct{}
	roomDenied atomic.Bool

	// These belong to Discover. usable has the services that this link has been allowed.
	surveyed bool
	usable   map[ble.UUID]bool

	// using keeps the peer's methods apart, and is never taken by a callback.
	using sync.Mutex
	peer  Peer

	mu          sync.Mutex
	pending     *pending
	lastCommand time.Time
	// changes counts the device's changes to its table, after each of which table is nil.
	changes   int
	table     *ble.Table
	objects   map[ble.Ref]Object
	listeners map[Object]ble.Listener
	held      []heldValue
	holdTimer *time.Timer
}

type pending struct {
	Request
	answer chan Answer
}

func newConn(r *Radio, id string, heard ble.Advertisement) *conn {
	c := &conn{
		Traits: r.traits, id: id, heard: heard, released: make(chan struct{}), turn: make(chan struct{}, 1), room: make(chan struct{}, 1), listeners: map[Object]ble.Listener{}, usable: map[ble.UUID]bool{},
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.peer = r.system.Peer(id, c)
	// A link that was lost is given up at once too, or Windows would reconnect.
	context.AfterFunc(c.life, func() {
		release := sync.OnceFunc(func() {
			r.forget(id)
			close(c.released)
		})
		defer release()
		defer time.AfterFunc(closeTimeout, release).Stop()
		c.using.Lock()
		defer c.using.Unlock()
		c.peer.Close()
	})
	return c
}

func (c *conn) ID() string            { return c.id }
func (c *conn) Done() <-chan struct{} { return c.life.Done() }
func (c *conn) Err() error            { return context.Cause(c.life) }

// withPeer does nothing once the connection has ended.
func (c *conn) withPeer(use func(Peer)) {
	if c.Err() != nil {
		return
	}
	c.using.Lock()
	defer c.using.Unlock()
	if c.Err() == nil {
		use(c.peer)
	}
}

// MTU is asked each time, since it grows soon after connecting.
func (c *conn) MTU(context.Context) (mtu int) {
	c.withPeer(func(p Peer) { mtu = p.MTU() })
	return mtu
}

// ask runs one request. aim, unless it is nil, completes or refuses it when its turn has come, under the mutex.
func (c *conn) ask(ctx context.Context, request Request, aim func(*Request) error) (Answer, error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	case <-c.Done():
		return Answer{}, c.Err()
	}
	p := &pending{request, make(chan Answer, 1)}
	if err := c.makePending(ctx, p, aim); err != nil {
		<-c.turn
		return Answer{}, err
	}
	c.withPeer(func(peer Peer) { peer.Begin(p.Request) })
	if p.Operation == WriteCommand && c.CommandsAreUnanswered {
		c.Answered(p.Target, Answer{Err: c.Err()}, WriteCommand)
	}
	select {
	case answer := <-p.answer:
		return answer, answer.Err
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
}

func (c *conn) makePending(ctx context.Context, p *pending, aim func(*Request) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(c.Err(), ctx.Err()); err != nil {
		return err
	} else if aim != nil {
		if err := aim(&p.Request); err != nil {
			return err
		}
	}
	c.pending = p
	return nil
}

func (c *conn) answerLocked(answer Answer) {
	if c.pending != nil {
		if c.pending.Operation == WriteCommand {
			c.lastCommand = time.Now()
		}
		c.pending.answer <- answer
		c.pending = nil
		<-c.turn
	}
}

func (c *conn) awaitsLocked(target Object, operations ...Operation) bool {
	return c.pending != nil && c.pending.Target == target && slices.Contains(operations, c.pending.Operation)
}

func (c *conn) Answered(target Object, answer Answer, to ...Operation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.awaitsLocked(target, to...) {
		c.answerLocked(answer)
	}
}

func (c *conn) Lost(why string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(ble.Disconnected(why))
	c.answerLocked(Answer{Err: c.Err()})
	c.loseListenersLocked(c.Err())
}

// Close lingers even for a caller that is in a hurry.
func (c *conn) Close(context.Context) error {
	c.mu.Lock()
	writing := c.pending != nil && (c.pending.Operation == WriteRequest || c.pending.Operation == WriteCommand)
	if c.mu.Unlock(); writing {
		select {
		case c.turn <- struct{}{}:
		case <-time.After(closeTimeout):
		case <-c.Done():
		}
	}
	c.mu.Lock()
	flushed := c.lastCommand.Add(lingerFor)
	c.mu.Unlock()
	select {
	case <-time.After(time.Until(flushed)):
	case <-c.Done():
	}
	c.Lost("it was closed")
	<-c.released
	return nil
}
