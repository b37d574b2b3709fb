package link

import (
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// stopReplyWait is the longest that a stop frame's reply is waited for, since the other stop frames wait behind it.
const stopReplyWait = time.Second

// question is a frame that has been written, and whose reply is due.
type question struct {
	frame program.Frame
	// count is the value that the frame's counter had.
	count uint32
	inbox *Inbox
	// The reply is waited for until deadline, or until a stop ends generation.
	deadline   time.Time
	generation *stopGeneration
}

// inboxFor returns an empty inbox for a reply. The link stays subscribed from then on, so that a stop need not wait to
// subscribe again. It must run on the queue's goroutine.
func (l *Link) inboxFor(ctx context.Context, table *ble.Table, reply *program.Reply) (*Inbox, error) {
	char := reply.Find(table)
	if char == nil {
		return nil, ble.TableChanged().With("characteristic", reply.Characteristic)
	}
	if inbox := l.replyInboxes[char.Ref]; inbox != nil {
		inbox.empty()
		return inbox, nil
	}
	inbox := newInbox()
	inbox.Subscription = &Subscription{l, char, inbox}
	if err := inbox.join(ctx); err != nil {
		return nil, err
	}
	inbox.empty()
	l.replyInboxes[char.Ref] = inbox
	return inbox, nil
}

// await returns the reply. It is an error if the device refuses the frame, or does not answer.
func (q *question) await(ctx context.Context) (reply []byte, accepted bool, err error) {
	waiting, cancel := context.WithDeadline(ctx, q.deadline)
	defer cancel()
	for {
		message, err := q.inbox.Next(waiting, q.frame.Reply.Framing)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			err = ble.Errorf(ble.Timeout, "the device did not answer it")
		}
		if err != nil {
			return nil, false, outcomeUnknown(err)
		}
		if q.frame.IsAnsweredBy(message, q.count) {
			accepted, err = q.frame.Reply.Status.Judge(message)
			return message, accepted, err
		}
	}
}

// ask writes a frame that has a reply, and waits for that without holding up the queue. Only one such frame is
// outstanding at a time, even if its caller has given up, because a device may refuse a second.
func (l *Link) ask(ctx context.Context, frame program.Frame, permit Permit) (reply []byte, err error) {
	var outstanding *question
	select {
	case outstanding = <-l.replyTurn:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { l.replyTurn <- outstanding }()
	if outstanding != nil {
		_, _ = outstanding.awaitUnlessStopped(ctx) // its caller has gone
	}
	written := make(chan *question, 1)
	err = l.transmit(ctx, permit, func(linkCtx context.Context) error {
		q, err := l.writeFrame(linkCtx, frame)
		written <- q
		return err
	})
	if err != nil {
		return nil, err
	}
	outstanding = <-written
	reply, err = outstanding.awaitUnlessStopped(ctx)
	if ctx.Err() == nil {
		outstanding = nil
	}
	return reply, err
}

// awaitUnlessStopped gives up when a stop is sent, since the stop then takes the replies.
func (q *question) awaitUnlessStopped(ctx context.Context) ([]byte, error) {
	untilStop, release := q.generation.bind(ctx)
	defer release()
	reply, _, err := q.await(untilStop)
	return reply, err
}

// writeStopFrame writes one frame of a stop. If the frame has a reply, it fails unless that means success. It must run
// on the queue's goroutine.
func (l *Link) writeStopFrame(ctx context.Context, frame program.Frame) error {
	q, err := l.writeFrame(ctx, frame)
	if errors.Is(err, errCannotListen) {
		// The stop is still worth sending, though nothing will confirm it.
		frame.Reply = nil
		_, _ = l.writeFrame(ctx, frame)
	}
	if err != nil || q == nil {
		return err
	}
	q.deadline = time.Now().Add(min(frame.Reply.Within(), stopReplyWait))
	reply, accepted, err := q.await(ctx)
	if err == nil && !accepted {
		return ble.Errorf(ble.ProtocolError, "the device answered [% X], which does not say that it has stopped", reply)
	}
	return err
}

var errCannotListen = errors.New("cannot listen for the reply")
