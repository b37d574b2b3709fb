package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// CallOwningInstance has the tenant's owning instance answer a request. It returns ErrHere if no other instance owns
// the tenant.
//
// onProgress receives what the owning instance reports while it works, and may be nil. It is called on another
// goroutine, with one report at a time and in order, and never after CallOwningInstance has returned. Reports are best
// effort: some are dropped if they come faster than they can be passed on, or just before the answer. A slow onProgress
// holds up neither the operation nor its cancellation, but CallOwningInstance waits for it to finish with the report
// that it has.
func (n *Node) CallOwningInstance(
	ctx context.Context,
	tenant string,
	request []byte,
	onProgress func([]byte),
) ([]byte, error) {
	var progress *progressQueue
	if onProgress != nil {
		progress = newProgressQueue()
		untilReturn, cancel := context.WithCancel(ctx)
		var forwarding sync.WaitGroup
		forwarding.Go(func() { progress.forward(untilReturn, onProgress) })
		defer forwarding.Wait()
		defer cancel()
	}
	call := message{Kind: kindCall, Tenant: tenant, WantsProgress: onProgress != nil, body: request}
	c, answer, err := n.reachOwningInstance(ctx, call, progress)
	if err != nil {
		return nil, err
	}
	c.finish()
	return answer.body, nil
}

// reachOwningInstance starts a conversation with the tenant's owning instance, and returns it with the answer to its
// first message. If the instance turns out not to own the tenant any more, the owning instance is looked up once more.
func (n *Node) reachOwningInstance(
	ctx context.Context,
	first message,
	progress *progressQueue,
) (*conversation, *message, error) {
	for range 2 {
		owner, err := n.findOwningInstance(ctx, first.Tenant)
		if err != nil {
			return nil, nil, err
		}
		if owner == "" {
			return nil, nil, ErrHere
		}
		c, err := n.startConversation(owner, progress)
		if err != nil {
			return nil, nil, err
		}
		var answer *message
		if err = c.send(first); err == nil {
			answer, err = c.next(ctx)
		}
		if err == nil && answer.Kind != kindMoved {
			return c, answer, nil
		}
		if ctx.Err() != nil {
			_ = c.send(message{Kind: kindCancel}) // if this is lost, the call runs to its end
		}
		c.finish()
		n.forgetOwningInstance(first.Tenant)
		if err != nil && !errors.Is(err, ErrNotSent) {
			return nil, nil, err
		}
	}
	return nil, nil, ErrNotSent
}

// CallEveryOwningInstance has every other instance that holds any of the tenant's sockets answer a request. After a
// race or an outage there can be more than one, and a Stop must reach them all.
func (n *Node) CallEveryOwningInstance(
	ctx context.Context, tenant string, request []byte, within time.Duration,
) (bodies [][]byte, err error) {
	answers, err := n.ask(ctx, tenantChannel+tenant, message{Kind: kindCall, Tenant: tenant, body: request}, within)
	for _, answer := range answers {
		bodies = append(bodies, answer.body)
	}
	return bodies, err
}

// TellEveryone sends a request to every other instance, and waits briefly for their answers, which it ignores.
func (n *Node) TellEveryone(ctx context.Context, request []byte) {
	// Nothing more can be done about an instance that does not answer.
	_, _ = n.ask(ctx, everyChannel, message{Kind: kindCall, body: request}, heartbeatEvery)
}

// CallInstance has the instance with the given ID answer a request. It waits only silenceLimit, so the request must
// be one that is answered at once.
func (n *Node) CallInstance(ctx context.Context, id string, request []byte) ([]byte, error) {
	answers, err := n.ask(ctx, instanceChannel+id, message{Kind: kindCall, body: request}, silenceLimit)
	if len(answers) == 0 {
		return nil, cmp.Or(err, ErrNotSent)
	}
	return answers[0].body, nil
}

// ask publishes a message, and waits for a reply from every instance on the channel, this one included. It leaves the
// "moved" replies out of what it returns.
func (n *Node) ask(ctx context.Context, channel string, m message, within time.Duration) ([]*message, error) {
	c, err := n.startConversation("", nil)
	if err != nil {
		return nil, err
	}
	defer c.finish()
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	m.ID = c.id
	m.Brief = true
	receivers, err := c.publish(channel, m)
	if err != nil {
		return nil, err
	}
	var answers []*message
	for range receivers {
		answer, err := c.next(ctx)
		if err != nil {
			return answers, ErrLost
		}
		if answer.Kind != kindMoved {
			answers = append(answers, answer)
		}
	}
	return answers, nil
}
