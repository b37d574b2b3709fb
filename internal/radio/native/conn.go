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
	// lingerFor is how long Close waits after a write without response, which may be a stop. The write needs that time
	// to leave the system's queue, because closing discards the queue.
	lingerFor = time.Second
	// closeTimeout limits the waits in closing, because Windows can hang while it closes a service.
	closeTimeout = 3 * time.Second
)

// conn implements ble.Conn for its caller, and Events for its Peer.
type conn struct {
	Traits
	id string
	// heard is what scans had found out about the device when it was connected.
	heard       ble.Advertisement
	life        context.Context
	end         context.CancelCauseFunc
	established atomic.Bool
	// timing is set by Connect.
	timing ble.Timing
	// released is closed once the system has let go of the device, or closeTimeout has passed.
	released chan struct{}
	// turn lets one request run at a time. It is held until the answer comes, even if the caller has given up.
	turn chan struct{}
	// room wakes a write that is waiting for room in the system's queue.
	room chan struct{}
	// roomDenied says that such a wait has timed out, and that the system has not reported room since.
	roomDenied atomic.Bool

	// Only Discover uses these two. surveyed says that the services have been listed once.
	surveyed bool
	// usable has the services that the system has let this link use.
	usable map[ble.UUID]bool

	// peerMu keeps calls to the peer from overlapping. A callback never takes it.
	peerMu sync.Mutex
	peer   Peer

	mu          sync.Mutex
	pending     *pending
	lastCommand time.Time
	largestMTU  int
	// changes counts the times that the device has changed its table. Each change sets table to nil.
	changes   int
	table     *ble.Table
	objects   map[ble.Ref]Object
	listeners map[Object]ble.Listener
	held      []heldValue
	holdTimer *time.Timer
}

// pending is the request that is waiting for its answer.
type pending struct {
	Request
	answer chan Answer
}

func newConn(r *Radio, id string, heard ble.Advertisement) *conn {
	c := &conn{
		Traits:    r.traits,
		id:        id,
		heard:     heard,
		released:  make(chan struct{}),
		turn:      make(chan struct{}, 1),
		room:      make(chan struct{}, 1),
		listeners: map[Object]ble.Listener{},
		usable:    map[ble.UUID]bool{},
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.peer = r.system.Peer(id, c)
	// Close the peer as soon as the connection ends, even if the link was lost, or Windows would reconnect.
	context.AfterFunc(c.life, func() {
		release := sync.OnceFunc(func() {
			r.forget(id)
			close(c.released)
		})
		defer release()
		timeout := time.AfterFunc(closeTimeout, release)
		defer timeout.Stop()
		c.peerMu.Lock()
		defer c.peerMu.Unlock()
		c.peer.Close()
	})
	return c
}

func (c *conn) ID() string            { return c.id }
func (c *conn) Done() <-chan struct{} { return c.life.Done() }
func (c *conn) Err() error            { return context.Cause(c.life) }

// Timing implements ble.Timed.
func (c *conn) Timing() ble.Timing { return c.timing }

// withPeer calls use with the peer locked. It does nothing once the connection has ended.
func (c *conn) withPeer(use func(Peer)) {
	if c.Err() != nil {
		return
	}
	c.peerMu.Lock()
	defer c.peerMu.Unlock()
	if c.Err() == nil {
		use(c.peer)
	}
}

// MTU asks the system each time, since the MTU grows soon after connecting, and returns the largest answer so far. A
// link's MTU never shrinks, but a system may stop giving it just before it reports that the link is lost.
func (c *conn) MTU(context.Context) int {
	reported := 0
	c.withPeer(func(p Peer) { reported = p.MTU() })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.largestMTU = max(c.largestMTU, reported)
	return c.largestMTU
}

// ask sends one request when its turn comes, and waits for the answer. If prepare is not nil, it runs just before that,
// with mu held, and can fill in the request or refuse it.
func (c *conn) ask(ctx context.Context, request Request, prepare func(*Request) error) (Answer, error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	case <-c.Done():
		return Answer{}, c.Err()
	}
	p := &pending{request, make(chan Answer, 1)}
	if err := c.makePending(ctx, p, prepare); err != nil {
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

func (c *conn) makePending(ctx context.Context, p *pending, prepare func(*Request) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(c.Err(), ctx.Err()); err != nil {
		return err
	}
	if prepare != nil {
		if err := prepare(&p.Request); err != nil {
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

// Close ends the connection. It first gives a recent write time to leave, even if its context has ended.
func (c *conn) Close(context.Context) error {
	c.mu.Lock()
	writing := c.pending != nil && (c.pending.Operation == WriteRequest || c.pending.Operation == WriteCommand)
	c.mu.Unlock()
	if writing {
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
