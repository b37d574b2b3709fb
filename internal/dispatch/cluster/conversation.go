package cluster

import (
	"context"
	"crypto/rand"
	"maps"
	"time"
)

// maxUnread bounds the messages that wait in one conversation. One more ends it.
const maxUnread = 128

// conversation is one call or socket, at either end.
type conversation struct {
	*era
	id string
	// with is the peer's address, or empty if that is not known.
	with  string
	inbox chan *message
	ctx   context.Context
	fail  context.CancelCauseFunc
}

// peer is an instance with which there are conversations. Each tells the other, twice a second, that it lives.
type peer struct {
	conversations int
	heard         time.Time
	ctx           context.Context
	gone          context.CancelCauseFunc
}

func (e *era) converseLocked(id, with string) *conversation {
	c, parent := &conversation{era: e, id: id, with: with, inbox: make(chan *message, maxUnread)}, e.ctx
	if with != "" {
		p := e.peers[with]
		if p == nil {
			p = &peer{heard: time.Now()}
			p.ctx, p.gone = context.WithCancelCause(e.ctx)
			e.peers[with] = p
		}
		p.conversations, parent = p.conversations+1, p.ctx
	}
	c.ctx, c.fail = context.WithCancelCause(parent)
	e.conversations[id] = c
	return c
}

func (n *Node) converse(with string) (*conversation, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.era == nil {
		return nil, ErrNotSent
	} else if p := n.era.peers[with]; p != nil && p.ctx.Err() != nil {
		return nil, ErrNotSent
	}
	return n.era.converseLocked(rand.Text(), with), nil
}

func (c *conversation) deliver(m message) {
	if m.Kind == "cancel" {
		c.fail(context.Canceled)
		return
	}
	select {
	case c.inbox <- &m:
	default:
		c.fail(ErrLost)
	}
}

// finish must be called once.
func (c *conversation) finish() {
	c.fail(ErrLost)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.conversations, c.id)
	if p := c.peers[c.with]; p != nil {
		if p.conversations--; p.conversations == 0 {
			p.gone(ErrLost)
			delete(c.peers, c.with)
		}
	}
}

// say fails if the peer is not listening.
func (c *conversation) say(m message) error {
	m.ID = c.id
	receivers, err := c.publish(instanceChannel+c.with, m)
	if err == nil && receivers == 0 {
		err = ErrNotSent
	}
	return err
}

// next gives what has already come before any failure.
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

// beat also sends one to this instance itself, which is how it knows that Redis lives.
func (e *era) beat() {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-ticker.C:
		}
		_, _ = e.publish(instanceChannel+e.address, message{Kind: "beat"}) // a failure ends the era
		e.mu.Lock()
		peers := maps.Clone(e.peers)
		e.mu.Unlock()
		for address, p := range peers {
			receivers, _ := e.publish(instanceChannel+address, message{Kind: "beat"})
			e.mu.Lock()
			if receivers == 0 || time.Since(p.heard) > patience {
				p.gone(ErrLost)
				maps.DeleteFunc(e.found, func(_, home string) bool { return home == address })
			}
			e.mu.Unlock()
		}
	}
}
