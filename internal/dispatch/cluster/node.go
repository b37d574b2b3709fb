// Package cluster joins instances through Redis pub/sub, and stores nothing there.
//
// Each tenant with a bridge attached has one home: the instance that took its first socket.
// Its calls, and any further sockets, are passed there. So one hub enforces a tenant's
// limits, as on a single server. Nothing is sent twice: what may have been lost is failed.
package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

const (
	instanceChannel = "gattkeeper:instance:"
	tenantChannel   = "gattkeeper:tenant:"
	everyChannel    = "gattkeeper:all"

	beatEvery = 500 * time.Millisecond
	// patience is the silence after which Redis, or a peer, is taken to be gone.
	patience   = 2500 * time.Millisecond
	retryPause = 250 * time.Millisecond
	// maxPublishers bounds the connections that publish. More callers wait for one.
	maxPublishers = 32
)

// The ways in which passing something on fails.
var (
	// ErrNotSent says that no instance had it.
	ErrNotSent = errors.New("the other instances cannot be reached")
	// ErrLost says that one may have acted on it.
	ErrLost = errors.New("contact with another instance was lost")
)

// Handler is an instance's own side.
type Handler interface {
	// Answer serves another instance's call. ctx ends if that is withdrawn.
	Answer(ctx context.Context, request []byte) []byte
	// Adopt takes over a socket that another instance holds. It must not block.
	Adopt(header []byte, socket relay.Socket)
	// Evict drops a tenant's sockets, since another instance was its home first.
	Evict(tenant string)
	// SetCutOff is told when Redis is lost, and when it is reached again.
	SetCutOff(bool)
}

// Node is one instance's place in the cluster.
type Node struct {
	// ID lasts as long as the process.
	ID      string
	url     string
	handler Handler
	life    context.Context
	end     context.CancelFunc
	tasks   sync.WaitGroup

	mu sync.Mutex
	// era is nil while Redis cannot be reached.
	era   *era
	homes map[string]*residence
}

// era is one unbroken subscription. A message can be lost only when an era ends, and every conversation ends with it.
type era struct {
	*Node
	// address is the instance's for this era alone, so that a peer's conversations end with it too.
	address      string
	subscription redis.PubSubConn
	// publishers never retries, since that could publish a write twice.
	publishers *redis.Pool
	ctx        context.Context
	over       context.CancelCauseFunc

	// Guarded by the node's mutex.
	conversations map[string]*conversation
	peers         map[string]*peer
	// found remembers other tenants' homes.
	found map[string]string
	// unsettled has the tenants whose subscription may have to change, and settling says that a goroutine is at it.
	unsettled map[string]bool
	settling  bool
}

// message is a line of JSON, and then a body.
type message struct {
	Kind   string `json:"kind"`
	From   string `json:"from"`
	ID     string `json:"id,omitempty"`
	Tenant string `json:"tenant,omitempty"`
	// Brief says that the sender waits only so long, and sends no beats.
	Brief bool `json:"brief,omitempty"`
	// Since is when a home was taken, in Unix microseconds.
	Since int64 `json:"since,omitempty"`
	body  []byte
}

// Join fails if Redis cannot be reached now. After that it reconnects by itself.
func Join(ctx context.Context, address string, handler Handler) (*Node, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "redis" && parsed.Scheme != "rediss" {
		// The error could repeat the password.
		return nil, ble.Errorf(ble.ConfigError, "--redis is not a Redis URL").WithHint("Write redis://[:PASSWORD@]HOST:PORT, or rediss:// for TLS.")
	}
	n := &Node{ID: strings.ToLower(rand.Text()[:12]), url: parsed.String(), handler: handler, homes: map[string]*residence{}}
	n.life, n.end = context.WithCancel(context.WithoutCancel(ctx))
	first, err := n.beginEra()
	if err != nil {
		n.Close()
		return nil, ble.Errorf(ble.ConfigError, "cannot reach Redis at %s: %w", parsed.Host, err).WithHint("Check --redis, and that it is running.")
	}
	n.tasks.Go(func() { n.run(first) })
	return n, nil
}

// Close ends every conversation.
func (n *Node) Close() {
	n.end()
	n.tasks.Wait()
}

// Connected reports whether Redis can be reached.
func (n *Node) Connected() bool { return n.currentEra() != nil }

func (n *Node) currentEra() *era {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.era
}

func (n *Node) run(e *era) {
	for {
		if e != nil {
			n.handler.SetCutOff(false)
			e.receive()
			if n.life.Err() == nil {
				n.handler.SetCutOff(true)
				slog.Warn("lost Redis; trying again", "error", context.Cause(e.ctx))
			}
		}
		select {
		case <-n.life.Done():
			return
		case <-time.After(retryPause):
		}
		if e, _ = n.beginEra(); e != nil { // it is tried again
			slog.Info("reached Redis again")
		}
	}
}

func (n *Node) beginEra() (*era, error) {
	e := &era{Node: n, address: n.ID + "." + rand.Text()[:6], conversations: map[string]*conversation{}, peers: map[string]*peer{}, found: map[string]string{}, unsettled: map[string]bool{}}
	e.ctx, e.over = context.WithCancelCause(n.life)
	dial := func(ctx context.Context) (redis.Conn, error) {
		return redis.DialURLContext(ctx, n.url, redis.DialConnectTimeout(patience), redis.DialReadTimeout(patience), redis.DialWriteTimeout(patience))
	}
	conn, err := dial(e.ctx)
	if err == nil {
		e.subscription, e.publishers = redis.PubSubConn{Conn: conn}, &redis.Pool{DialContext: dial, MaxIdle: maxPublishers, MaxActive: maxPublishers, Wait: true, IdleTimeout: time.Minute}
		context.AfterFunc(e.ctx, func() { _, _ = conn.Close(), e.publishers.Close() })
		err = e.subscription.Subscribe(instanceChannel+n.ID, instanceChannel+e.address, everyChannel)
	}
	if err == nil {
		err, _ = e.subscription.Receive().(error)
	}
	if err != nil {
		e.over(err)
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.era = e
	for tenant := range n.homes {
		e.subscribeLocked(tenant)
	}
	return e, nil
}

// publish returns how many instances took it. A failure ends the era, since the message may or may not have gone.
func (e *era) publish(channel string, m message) (receivers int, err error) {
	m.From = e.address
	head, _ := json.Marshal(m) // it is plain data
	if e.ctx.Err() != nil {
		return 0, ErrNotSent
	}
	conn, err := e.publishers.GetContext(e.ctx)
	if err != nil {
		e.over(err)
		return 0, ErrNotSent
	}
	defer conn.Close()
	if receivers, err = redis.Int(conn.Do("PUBLISH", channel, append(append(head, '\n'), m.body...))); err != nil {
		e.over(err)
		return 0, ErrLost
	}
	return receivers, nil
}

// receive never blocks on anything but Redis. Its own beats come back, so a read that times out means that Redis is gone.
func (e *era) receive() {
	e.tasks.Go(e.beat)
	for e.ctx.Err() == nil {
		switch received := e.subscription.Receive().(type) {
		case redis.Message:
			var m message
			head, body, _ := bytes.Cut(received.Data, []byte("\n"))
			if m.body = body; json.Unmarshal(head, &m) == nil {
				e.dispatch(m)
			}
		case redis.Subscription:
			if tenant, ok := strings.CutPrefix(received.Channel, tenantChannel); ok && received.Kind == "subscribe" {
				e.tasks.Go(func() { e.claim(tenant) })
			}
		case error:
			e.over(received)
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.era = nil
}

func (e *era) dispatch(m message) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if p := e.peers[m.From]; p != nil {
		p.heard = time.Now()
	}
	switch m.Kind {
	case "claim":
		if m.From != e.address {
			e.contestLocked(m)
		}
	case "who", "call", "open":
		e.acceptLocked(m)
	default:
		if c := e.conversations[m.ID]; c != nil {
			c.deliver(m)
		}
	}
}
