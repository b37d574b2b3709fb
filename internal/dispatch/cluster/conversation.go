package cluster

import (
	"context"
	"crypto/rand"
	"maps"
	"time"
)

// maxUnread bounds the messages that wait to be read in one conversation. One more ends the conversation. Progress
// reports are queued apart, and do not count.
const maxUnread = 128

// conversation is one end of one call, or of one socket, between two instances.
type conversation struct {
	*redisSession
	id string
	// peerAddress is empty when the first message goes to a whole channel, so that any instance may answer.
	peerAddress string
	inbox       chan *message
	// progress takes the peer's progress reports. It is nil if none are wanted.
	progress *progressQueue
	ctx      context.Context
	fail     context.CancelCauseFunc
}

// peer is another instance with which this one has conversations. The two send each other heartbeats.
type peer struct {
	conversations int
	lastHeard     time.Time
	// ctx ends when the peer is gone, and so ends every conversation with it.
	ctx      context.Context
	markGone context.CancelCauseFunc
}

func (s *redisSession) addConversationLocked(id, peerAddress string) *conversation {
	c := &conversation{redisSession: s, id: id, peerAddress: peerAddress, inbox: make(chan *message, maxUnread)}
	parent := s.ctx
	if peerAddress != "" {
		p := s.peers[peerAddress]
		if p == nil {
			p = &peer{lastHeard: time.Now()}
			p.ctx, p.markGone = context.WithCancelCause(s.ctx)
			s.peers[peerAddress] = p
		}
		p.conversations++
		parent = p.ctx
	}
	c.ctx, c.fail = context.WithCancelCause(parent)
	s.conversations[id] = c
	return c
}

// startConversation prepares a conversation in which this instance speaks first. It sends nothing.
func (n *Node) startConversation(peerAddress string, progress *progressQueue) (*conversation, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.current == nil {
		return nil, ErrNotSent
	}
	if p := n.current.peers[peerAddress]; p != nil && p.ctx.Err() != nil {
		return nil, ErrNotSent
	}
	c := n.current.addConversationLocked(rand.Text(), peerAddress)
	c.progress = progress
	return c, nil
}

// deliver hands the conversation a message from its peer. It never blocks.
func (c *conversation) deliver(m message) {
	switch m.Kind {
	case kindCancel:
		c.fail(context.Canceled)
	case kindProgress:
		if c.progress != nil {
			c.progress.add(m.body)
		}
	default:
		select {
		case c.inbox <- &m:
		default:
			c.fail(ErrLost)
		}
	}
}

// finish ends the conversation and forgets it. It must be called exactly once.
func (c *conversation) finish() {
	c.fail(ErrLost)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.conversations, c.id)
	if p := c.peers[c.peerAddress]; p != nil {
		p.conversations--
		if p.conversations == 0 {
			p.markGone(ErrLost)
			delete(c.peers, c.peerAddress)
		}
	}
}

// send publishes a message to the peer. It fails if the peer is not listening.
func (c *conversation) send(m message) error {
	m.ID = c.id
	receivers, err := c.publish(instanceChannel+c.peerAddress, m)
	if err == nil && receivers == 0 {
		return ErrNotSent
	}
	return err
}

// next waits for the peer's next message. Messages that arrived before the conversation failed are still returned.
func (c *conversation) next(ctx context.Context) (*message, error) {
	select {
	case m := <-c.inbox:
		return m, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.ctx.Done():
		if len(c.inbox) > 0 {
			return <-c.inbox, nil
		}
		return nil, ErrLost
	}
}

// sendHeartbeats tells each peer that this instance is alive, and gives up on peers that are gone or silent. It also
// sends a heartbeat to this instance itself, which is how receive knows that Redis is alive.
func (s *redisSession) sendHeartbeats() {
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		_, _ = s.publish(instanceChannel+s.address, message{Kind: kindHeartbeat}) // a failure ends the session
		s.mu.Lock()
		peers := maps.Clone(s.peers)
		s.mu.Unlock()
		for address, p := range peers {
			receivers, _ := s.publish(instanceChannel+address, message{Kind: kindHeartbeat})
			s.mu.Lock()
			if receivers == 0 || time.Since(p.lastHeard) > silenceLimit {
				p.markGone(ErrLost)
				maps.DeleteFunc(s.knownOwningInstances, func(_, owner string) bool { return owner == address })
			}
			s.mu.Unlock()
		}
	}
}
