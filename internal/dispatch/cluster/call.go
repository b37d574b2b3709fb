package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// ErrHere says that this instance is the tenant's home, or that it has none.
var ErrHere = errors.New("it is for this instance")

// reachHome opens a conversation with the tenant's home, and returns its first answer. A home that has moved is looked up once more.
func (n *Node) reachHome(ctx context.Context, opening message) (*conversation, *message, error) {
	for range 2 {
		home, err := n.homeOf(ctx, opening.Tenant)
		if err != nil {
			return nil, nil, err
		} else if home == "" {
			return nil, nil, ErrHere
		}
		c, err := n.converse(home)
		if err != nil {
			return nil, nil, err
		}
		var answer *message
		if err = c.say(opening); err == nil {
			answer, err = c.next(ctx)
		}
		if err == nil && answer.Kind != "moved" {
			return c, answer, nil
		}
		if ctx.Err() != nil {
			_ = c.say(message{Kind: "cancel"}) // at worst it runs to its end
		}
		c.finish()
		if n.forgetHome(opening.Tenant); err != nil && !errors.Is(err, ErrNotSent) {
			return nil, nil, err
		}
	}
	return nil, nil, ErrNotSent
}

// CallHome has the tenant's home answer a request.
func (n *Node) CallHome(ctx context.Context, tenant string, request []byte) ([]byte, error) {
	c, answer, err := n.reachHome(ctx, message{Kind: "call", Tenant: tenant, body: request})
	if err != nil {
		return nil, err
	}
	c.finish()
	return answer.body, nil
}

// CallEveryHome is for a Stop, which must reach each other instance that has any of the tenant's sockets.
func (n *Node) CallEveryHome(ctx context.Context, tenant string, request []byte, within time.Duration) (bodies [][]byte, err error) {
	answers, err := n.askHomes(ctx, message{Kind: "call", Tenant: tenant, body: request}, within)
	for _, answer := range answers {
		bodies = append(bodies, answer.body)
	}
	return bodies, err
}

// TellEveryone gives each other instance a request, and waits a moment for them.
func (n *Node) TellEveryone(ctx context.Context, request []byte) {
	_, _ = n.ask(ctx, everyChannel, message{Kind: "call", body: request}, beatEvery) // there is no more to be done
}

func (n *Node) askHomes(ctx context.Context, m message, within time.Duration) ([]*message, error) {
	return n.ask(ctx, tenantChannel+m.Tenant, m, within)
}

// CallInstance is for a request that is answered at once.
func (n *Node) CallInstance(ctx context.Context, id string, request []byte) ([]byte, error) {
	answers, err := n.ask(ctx, instanceChannel+id, message{Kind: "call", body: request}, patience)
	if len(answers) == 0 {
		return nil, cmp.Or(err, ErrNotSent)
	}
	return answers[0].body, nil
}

// ask gathers an answer from everyone on a channel, this instance included, and returns those that count.
func (n *Node) ask(ctx context.Context, channel string, m message, within time.Duration) (answers []*message, err error) {
	c, err := n.converse("")
	if err != nil {
		return nil, err
	}
	defer c.finish()
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	m.ID, m.Brief = c.id, true
	receivers, err := c.publish(channel, m)
	for range receivers {
		answer, err := c.next(ctx)
		if err != nil {
			return answers, ErrLost
		} else if answer.Kind != "moved" {
			answers = append(answers, answer)
		}
	}
	return answers, err
}

// acceptLocked takes the first message of another instance's conversation. Each is a request that is open there, under that instance's limits.
func (e *era) acceptLocked(m message) {
	reply := func(kind string, body []byte) {
		_, _ = e.publish(instanceChannel+m.From, message{Kind: kind, ID: m.ID, body: body}) // the caller notices if it is lost
	}
	switch {
	case m.From == e.address, m.Tenant != "" && e.homes[m.Tenant] == nil:
		e.tasks.Go(func() { reply("moved", nil) })
	case m.Kind == "who":
		e.tasks.Go(func() { reply("answer", nil) })
	case m.Brief:
		e.tasks.Go(func() { reply("answer", e.handler.Answer(e.ctx, m.body)) })
	case m.Kind == "call":
		c := e.converseLocked(m.ID, m.From)
		e.tasks.Go(func() {
			defer c.finish()
			reply("answer", e.handler.Answer(c.ctx, m.body))
		})
	default:
		c := e.converseLocked(m.ID, m.From)
		e.tasks.Go(func() {
			reply("answer", nil)
			e.handler.Adopt(m.body, newFarSocket(c))
		})
	}
}
