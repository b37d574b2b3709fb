// Package cluster lets several instances of the server act as one. They talk through Redis pub/sub, and store
// nothing in Redis.
//
// A tenant that has a bridge attached has one owning instance: the instance that accepted its first socket. The
// other instances pass that tenant's calls, and any further sockets, to the owning instance. So one hub enforces the
// tenant's limits, as it does on a single server.
//
// No message is ever sent twice, because it may be a write to a device. If a message may have been lost, the call
// fails.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

const (
	heartbeatEvery = 500 * time.Millisecond
	// silenceLimit is how long Redis, or a peer, may be silent before it is taken to be gone.
	silenceLimit = 2500 * time.Millisecond
	retryPause   = 250 * time.Millisecond
)

// The ways in which a call to another instance fails.
var (
	// ErrNotSent says that no instance received the request.
	ErrNotSent = errors.New("the other instances cannot be reached")
	// ErrLost says that an instance may have received the request and acted on it, but no answer came.
	ErrLost = errors.New("contact with another instance was lost")
	// ErrHere says that there is no other instance to call: this instance owns the tenant, or none does.
	ErrHere = errors.New("it is for this instance")
)

// Handler is what a Node needs from the server that it belongs to.
type Handler interface {
	// Answer serves a call from another instance. ctx ends if the caller cancels, or contact with it is lost.
	//
	// progress sends a report to the caller. It is never nil, never blocks, keeps no reference to its argument, and
	// may be called from any goroutine. It does nothing if the caller asked for no reports, or Answer has returned.
	Answer(ctx context.Context, request []byte, progress func([]byte)) []byte
	// Adopt takes over a socket whose network connection is on another instance. It must not block.
	Adopt(header []byte, socket relay.Socket)
	// Evict closes a tenant's sockets, because another instance claimed the tenant first.
	Evict(tenant string)
	// SetCutOff is called with true when Redis is lost, and with false whenever it is reached.
	SetCutOff(bool)
}

// Node is this instance's membership of the cluster.
type Node struct {
	// ID names this instance for as long as the process lives.
	ID      string
	url     string
	handler Handler
	// lifetime ends when the node is closed.
	lifetime context.Context
	shutDown context.CancelFunc
	tasks    sync.WaitGroup

	mu sync.Mutex
	// current is nil while Redis cannot be reached.
	current *redisSession
	// owned has the tenants that this instance owns.
	owned map[string]*ownership
}

// Join connects to Redis, and fails if it cannot. If Redis is lost later, the node reconnects by itself.
func Join(ctx context.Context, address string, handler Handler) (*Node, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "redis" && parsed.Scheme != "rediss" {
		// The parser's error is left out, because it could repeat the password.
		return nil, ble.Errorf(ble.ConfigError, "--redis is not a Redis URL").
			WithHint("Write redis://[:PASSWORD@]HOST:PORT, or rediss:// for TLS.")
	}
	n := &Node{
		ID:      strings.ToLower(rand.Text()[:12]),
		url:     parsed.String(),
		handler: handler,
		owned:   map[string]*ownership{},
	}
	n.lifetime, n.shutDown = context.WithCancel(context.WithoutCancel(ctx))
	first, err := n.connect()
	if err != nil {
		n.Close()
		return nil, ble.Errorf(ble.ConfigError, "cannot reach Redis at %s: %w", parsed.Host, err).
			WithHint("Check --redis, and that it is running.")
	}
	n.tasks.Go(func() { n.run(first) })
	return n, nil
}

// Close ends every conversation, and waits for the node's goroutines.
func (n *Node) Close() {
	n.shutDown()
	n.tasks.Wait()
}

// Connected reports whether Redis can be reached.
func (n *Node) Connected() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.current != nil
}

// run serves one Redis session after another, until the node is closed.
func (n *Node) run(s *redisSession) {
	for {
		if s != nil {
			n.handler.SetCutOff(false)
			s.receive()
			if n.lifetime.Err() == nil {
				n.handler.SetCutOff(true)
				slog.Warn("lost Redis; trying again", "error", context.Cause(s.ctx))
			}
		}
		select {
		case <-n.lifetime.Done():
			return
		case <-time.After(retryPause):
		}
		s, _ = n.connect() // after a failure, the loop tries again
		if s != nil {
			slog.Info("reached Redis again")
		}
	}
}
