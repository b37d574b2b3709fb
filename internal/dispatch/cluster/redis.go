package cluster

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

// maxPublishers bounds the Redis connections that publish. When all are busy, callers wait for one.
const maxPublishers = 32

// redisSession is one unbroken subscription to Redis. A message can be lost only when the session ends, so every
// conversation ends with the session.
type redisSession struct {
	*Node
	// address names this instance for this session only. So when the session ends, peers find nobody at the address,
	// and end their side of each conversation.
	address      string
	subscription redis.PubSubConn
	// publishers never retries a command, because that could publish a write twice.
	publishers *redis.Pool
	ctx        context.Context
	end        context.CancelCauseFunc

	// The node's mutex guards the rest.
	conversations map[string]*conversation
	peers         map[string]*peer
	// knownOwningInstances remembers the address of the owning instance of tenants that this instance does not own.
	knownOwningInstances map[string]string
	// changedTenants has the tenants whose channel may have to be subscribed to, or unsubscribed from.
	changedTenants map[string]bool
	// updatingSubscriptions is true while a goroutine is working through changedTenants.
	updatingSubscriptions bool
}

// connect starts a Redis session, and makes it the node's current one.
func (n *Node) connect() (*redisSession, error) {
	s := &redisSession{
		Node:                 n,
		address:              n.ID + "." + rand.Text()[:6],
		conversations:        map[string]*conversation{},
		peers:                map[string]*peer{},
		knownOwningInstances: map[string]string{},
		changedTenants:       map[string]bool{},
	}
	s.ctx, s.end = context.WithCancelCause(n.lifetime)
	if err := s.subscribe(); err != nil {
		s.end(err)
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.current = s
	for tenant := range n.owned {
		s.ownershipChangedLocked(tenant)
	}
	return s, nil
}

func (n *Node) dial(ctx context.Context) (redis.Conn, error) {
	return redis.DialURLContext(ctx, n.url,
		redis.DialConnectTimeout(silenceLimit),
		redis.DialReadTimeout(silenceLimit),
		redis.DialWriteTimeout(silenceLimit),
	)
}

// subscribe connects to Redis, subscribes to this instance's channels, and waits for the first confirmation.
func (s *redisSession) subscribe() error {
	conn, err := s.dial(s.ctx)
	if err != nil {
		return err
	}
	s.subscription = redis.PubSubConn{Conn: conn}
	s.publishers = &redis.Pool{
		DialContext: s.dial,
		MaxIdle:     maxPublishers,
		MaxActive:   maxPublishers,
		Wait:        true,
		IdleTimeout: time.Minute,
	}
	context.AfterFunc(s.ctx, func() {
		_ = conn.Close()
		_ = s.publishers.Close()
	})
	if err := s.subscription.Subscribe(instanceChannel+s.ID, instanceChannel+s.address, everyChannel); err != nil {
		return err
	}
	err, _ = s.subscription.Receive().(error)
	return err
}

// publish sends a message, and returns how many instances received it. A failure ends the session, because there is
// no telling whether the message went out.
func (s *redisSession) publish(channel string, m message) (receivers int, err error) {
	if s.ctx.Err() != nil {
		return 0, ErrNotSent
	}
	conn, err := s.publishers.GetContext(s.ctx)
	if err != nil {
		s.end(err)
		return 0, ErrNotSent
	}
	defer conn.Close()
	m.From = s.address
	if receivers, err = redis.Int(conn.Do("PUBLISH", channel, m.encode())); err != nil {
		s.end(err)
		return 0, ErrLost
	}
	return receivers, nil
}

// receive handles incoming messages until the session ends. It waits for nothing but Redis. The instance's own
// heartbeats come back to it, so a read that times out means that Redis is gone.
func (s *redisSession) receive() {
	s.tasks.Go(s.sendHeartbeats)
	for s.ctx.Err() == nil {
		switch received := s.subscription.Receive().(type) {
		case redis.Message:
			if m, err := decodeMessage(received.Data); err == nil {
				s.dispatch(m)
			}
		case redis.Subscription:
			if tenant, ok := strings.CutPrefix(received.Channel, tenantChannel); ok && received.Kind == "subscribe" {
				s.tasks.Go(func() { s.announceClaim(tenant) })
			}
		case error:
			s.end(received)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = nil
}

func (s *redisSession) dispatch(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.peers[m.From]; p != nil {
		p.lastHeard = time.Now()
	}
	switch m.Kind {
	case kindClaim:
		if m.From != s.address {
			s.resolveClaimLocked(m)
		}
	case kindWho, kindCall, kindOpen:
		s.acceptLocked(m)
	default:
		if c := s.conversations[m.ID]; c != nil {
			c.deliver(m)
		}
	}
}
