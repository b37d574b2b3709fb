package httpapi

import (
	"container/list"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// mostDescriptors stands in for a limit that is higher, or absent.
	mostDescriptors = 1 << 20
	// maxAnonymous bounds the memory that strangers can take where descriptors are plentiful.
	maxAnonymous = 4096
	// anonymousGrace is the least time that a new connection has to show a credential. A longer one would keep
	// a stop waiting behind strangers' connections, which are accepted no faster than older ones can be closed.
	anonymousGrace = 100 * time.Millisecond
	// roomCheckEvery is how often a new connection looks for room while there is none.
	roomCheckEvery = 5 * time.Millisecond
)

// connectionsWithin leaves descriptors for the journal's files, the database, Redis, the radio and the guardian.
func connectionsWithin(descriptors int) int {
	return descriptors - min(descriptors/2, 64+descriptors/8)
}

// connections bounds a server's connections, so that a stop can always get one, and the journal a descriptor.
// Each is in one of three states:
//
//	anonymous  has shown no credential. To make room, the oldest is closed.
//	idle       has shown one, and is between requests or waiting for a body. It is closed next.
//	busy       serves a credential's request, stream or socket. It is never closed to make room.
//
// So that some are always left to close, anything but a stop is refused while too many are busy.
type connections struct {
	most     int
	warnings *auth.Limiter

	mu              sync.Mutex
	anonymous, idle list.List
	busy            int
}

func newConnections(most int) *connections {
	return &connections{most: most, warnings: auth.NewLimiter(1.0/60, 1)}
}

// spare is how many connections streams and sockets may not take.
func (all *connections) spare() int { return min(all.most/4, 1024) }

// roomForStream takes the least share, so that a server full of bridges still answers calls.
func (all *connections) roomForStream() error { return all.requireSpare(all.spare()) }

// roomForCall gives a browser more than a token, so that agents cannot crowd out a revocation.
func (all *connections) roomForCall(who auth.Proof) error {
	if who.Kind == auth.Session {
		return all.requireSpare(all.spare() / 4)
	}
	return all.requireSpare(all.spare() / 2)
}

func (all *connections) requireSpare(spare int) error {
	all.mu.Lock()
	busy := all.busy
	all.mu.Unlock()
	if busy <= all.most-spare {
		return nil
	}
	if all.warnings.Allow("full") {
		slog.Warn("requests are being refused for want of connections; raise the limit on open files", "connections", all.most)
	}
	return refusal(http.StatusServiceUnavailable, ble.DeviceUnavailable, "the server has too many connections in use, so nothing was done",
		"Try again shortly; stopping still works. The operator can raise the limit on open files.").Retry()
}

func (all *connections) count() int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.countLocked()
}

func (all *connections) countLocked() int { return all.anonymous.Len() + all.idle.Len() + all.busy }

// tryAdd counts c if there is room. If not, it returns a connection whose closing would make some, or nil for none yet.
func (all *connections) tryAdd(c *connection) (added bool, closeFirst *connection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	full := all.countLocked() >= all.most
	if !full && all.anonymous.Len() < maxAnonymous {
		c.accepted = time.Now()
		c.joinLocked(&all.anonymous)
		return true, nil
	}
	if oldest := first(&all.anonymous); oldest != nil && time.Since(oldest.accepted) >= anonymousGrace {
		return false, oldest
	}
	// New connections are entitled to half of what is not busy, or each would wait out the grace of the one before.
	if full && all.idle.Len() > all.anonymous.Len() {
		return false, first(&all.idle)
	}
	return false, nil
}

func first(queue *list.List) *connection {
	if queue.Len() == 0 {
		return nil
	}
	return queue.Front().Value.(*connection)
}

// bound applies the bound to a socket. Several sockets can share it.
func (all *connections) bound(socket net.Listener) net.Listener {
	return &boundedListener{Listener: socket, all: all}
}

type boundedListener struct {
	net.Listener
	all    *connections
	closed atomic.Bool
}

func (l *boundedListener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

// Accept takes a connection before it makes room, so that none is closed for nothing.
func (l *boundedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: conn, all: l.all}
	for !l.closed.Load() {
		added, closeFirst := l.all.tryAdd(c)
		switch {
		case added:
			return c, nil
		case closeFirst != nil:
			_ = closeFirst.Close() // its owner may have closed it just now
		default:
			time.Sleep(roomCheckEvery)
		}
	}
	_ = conn.Close() // it was never served
	return nil, net.ErrClosed
}

// connection is counted until it is closed. The fields after all are guarded by all.mu.
type connection struct {
	net.Conn
	all *connections

	accepted time.Time
	// queue and place are nil while it is busy, and once it is closed.
	queue *list.List
	place *list.Element
	// uses counts what keeps it busy. HTTP/2 has several requests at once.
	uses   int
	closed bool
}

func (c *connection) joinLocked(queue *list.List) { c.queue, c.place = queue, queue.PushBack(c) }

func (c *connection) leaveLocked() {
	if c.queue == nil {
		c.all.busy--
		return
	}
	c.queue.Remove(c.place)
	c.queue, c.place = nil, nil
}

func (c *connection) Close() error {
	err := c.Conn.Close()
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	if !c.closed {
		c.closed = true
		c.leaveLocked()
	}
	return err
}

// CloseWrite is how net/http lets a refusal reach a caller who is still sending.
func (c *connection) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// use counts one more, or one fewer, of the things that keep c busy. With 0 it only ends its being anonymous.
func (c *connection) use(change int) {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	if c.closed {
		return
	}
	c.leaveLocked()
	c.uses += change
	if c.uses > 0 {
		c.all.busy++
	} else {
		c.joinLocked(&c.all.idle)
	}
}

type connectionKey struct{}

// withConnection is an http.Server's ConnContext.
func withConnection(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, connectionKey{}, conn)
}

// useConnection does nothing for a request that did not come through Serve.
func (r *request) useConnection(change int) {
	if c, ok := r.Context().Value(connectionKey{}).(*connection); ok {
		c.use(change)
	}
}

// trustConnection is for a request that has shown a credential.
func (r *request) trustConnection() { r.useConnection(0) }

// holdConnection keeps the connection from being closed to make room, until release or until it closes.
func (r *request) holdConnection() (release func()) {
	r.useConnection(1)
	return func() { r.useConnection(-1) }
}
