package network

import (
	"cmp"
	"container/list"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

const (
	// maxDescriptors is used as the limit on open files where the real limit is higher, or there is none.
	maxDescriptors = 1 << 20
	// maxAnonymous bounds the memory that callers without a credential can take when descriptors are plentiful.
	maxAnonymous = 4096
	// anonymousGrace is the least time that a new connection has to show a credential. It is short because a full
	// server accepts new connections only as fast as it may close older ones. With a longer grace, a stop would wait
	// in the socket's queue behind anonymous connections.
	anonymousGrace = 100 * time.Millisecond
	// roomCheckEvery is how often a new connection looks for room while there is none.
	roomCheckEvery = 5 * time.Millisecond
)

// connectionsWithin returns how many connections fit within a limit on descriptors. It leaves some descriptors for the
// journal's files, the database, Redis, the radio and the guardian.
func connectionsWithin(descriptors int) int {
	return descriptors - min(descriptors/2, 64+descriptors/8)
}

// Connections limits how many connections a server has, so that a stop can always get a connection and the journal can
// always open a file. Each connection is in one of three states:
//
//	anonymous  It has shown no credential. To make room, the oldest of these is closed first.
//	idle       It has shown a credential, and is between requests or waiting for a body. These are closed next.
//	busy       It serves a request, stream or socket that has a credential. It is never closed to make room.
//
// While too many are busy, everything but a stop is refused, so that there are always some that can be closed.
type Connections struct {
	limit    int
	warnings *auth.Limiter

	mu              sync.Mutex
	anonymous, idle list.List
	busy            int
}

// NewConnections allows limit connections at a time. A limit of 0 allows as many as the limit on open files does.
func NewConnections(limit int) *Connections {
	return &Connections{
		limit:    cmp.Or(limit, connectionsWithin(descriptorLimit())),
		warnings: auth.NewLimiter(1.0/60, 1),
	}
}

// Allowed returns how many connections there may be.
func (all *Connections) Allowed() int { return all.limit }

// spare is how many connections are kept back from streams and sockets.
func (all *Connections) spare() int { return min(all.limit/4, 1024) }

// RoomForStream returns an error if there is no room for another stream or WebSocket. These are refused sooner than
// calls are, so that a server full of bridges still answers calls.
func (all *Connections) RoomForStream() error { return all.requireSpare(all.spare()) }

// RoomForCall returns an error if there is no room for another call. A token's calls are refused sooner than a
// browser's, so that busy agents cannot keep the owner from revoking them.
func (all *Connections) RoomForCall(who auth.Proof) error {
	if who.Kind == auth.Session {
		return all.requireSpare(all.spare() / 4)
	}
	return all.requireSpare(all.spare() / 2)
}

// requireSpare returns an error if the busy connections leave fewer than spare for others.
func (all *Connections) requireSpare(spare int) error {
	all.mu.Lock()
	busy := all.busy
	all.mu.Unlock()
	if busy <= all.limit-spare {
		return nil
	}
	if all.warnings.Allow("full") {
		slog.Warn("requests are being refused for want of connections; raise the limit on open files",
			"connections", all.limit)
	}
	return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable,
		"the server has too many connections in use, so nothing was done",
		"Try again shortly; stopping still works. The operator can raise the limit on open files.").Retry()
}

// Count returns how many connections there are.
func (all *Connections) Count() int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.countLocked()
}

func (all *Connections) countLocked() int { return all.anonymous.Len() + all.idle.Len() + all.busy }

// tryAdd counts c if there is room. If there is not, it returns a connection to close to make room, or nil if none may
// be closed yet.
func (all *Connections) tryAdd(c *connection) (added bool, closeFirst *connection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	full := all.countLocked() >= all.limit
	if !full && all.anonymous.Len() < maxAnonymous {
		c.accepted = time.Now()
		c.joinLocked(&all.anonymous)
		return true, nil
	}
	if oldest := first(&all.anonymous); oldest != nil && time.Since(oldest.accepted) >= anonymousGrace {
		return false, oldest
	}
	// Anonymous connections may take half of the places that are not busy. If idle ones could keep all of those places,
	// each new connection would have to wait for the grace of the one before it to end.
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

// Limit returns a listener whose connections count towards the limit. Several listeners can share one limit.
func (all *Connections) Limit(socket net.Listener) net.Listener {
	return &limitedListener{Listener: socket, all: all}
}

type limitedListener struct {
	net.Listener
	all    *Connections
	closed atomic.Bool
}

func (l *limitedListener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

// Accept waits for a new connection first, and only then makes room, so that it never closes one needlessly.
func (l *limitedListener) Accept() (net.Conn, error) {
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
