package network

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"
)

// connection is a net.Conn that counts towards the limit until it is closed.
type connection struct {
	net.Conn
	all *Connections

	// The fields below are guarded by all.mu.

	accepted time.Time
	// queue is all.anonymous or all.idle, and place is its element there. Both are nil while it is busy or closed.
	queue *list.List
	place *list.Element
	// uses counts the things that keep it busy. There can be several, since HTTP/2 carries many requests at once.
	uses   int
	closed bool
}

func (c *connection) joinLocked(queue *list.List) {
	c.queue = queue
	c.place = queue.PushBack(c)
}

// leaveLocked stops counting c in its present state.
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

// CloseWrite closes only the sending half. net/http uses it so that a refusal reaches a caller who is still sending.
func (c *connection) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// addUses changes the count of things that keep c busy. Whatever the change, even 0, c is no longer anonymous.
func (c *connection) addUses(change int) {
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

// WithConnection is the ConnContext of an http.Server. It lets TrustConnection and HoldConnection find the connection
// of a request. They do nothing on a server without it.
func WithConnection(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, connectionKey{}, conn)
}

// TrustConnection records that r has shown a credential, so that its connection is no longer anonymous.
func TrustConnection(r *http.Request) { addUses(r, 0) }

// HoldConnection marks the connection of r as busy, so that it is not closed to make room. It stays busy until release
// is called or it closes.
func HoldConnection(r *http.Request) (release func()) {
	addUses(r, 1)
	return func() { addUses(r, -1) }
}

func addUses(r *http.Request, change int) {
	if c, ok := r.Context().Value(connectionKey{}).(*connection); ok {
		c.addUses(change)
	}
}
