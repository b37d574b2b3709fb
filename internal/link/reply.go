package link

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// stopReplyWait is the longest that a stop frame's reply is waited for, since the other stop frames wait behind it.
const stopReplyWait = time.Second

// question is a frame whose reply is due. It stays open until that comes or its time is up, even if nobody waits.
type question struct {
	frame program.Frame
	// count is the value that the frame's counter had.
	count uint32

	once sync.Once
	// settled is closed once reply or err is set.
	settled chan struct{}
	reply   []byte
	err     error
}

// settle closes the question. Only the first call counts.
func (q *question) settle(reply []byte, err error) {
	q.once.Do(func() {
		q.reply, q.err = reply, err
		close(q.settled)
	})
}

func (q *question) isSettled() bool {
	select {
	case <-q.settled:
		return true
	default:
		return false
	}
}

// judge returns the reply of a settled question. It is an error if the device refused the frame, or did not answer.
func (q *question) judge() (reply []byte, accepted bool, err error) {
	if q.err != nil {
		return nil, false, outcomeUnknown(q.err)
	}
	accepted, err = q.frame.Reply.Status.Judge(q.reply)
	return q.reply, accepted, err
}

func unanswered() error { return ble.Errorf(ble.Timeout, "the device did not answer it") }

// replies joins one characteristic's notifications into messages, and gives each to the oldest question that it
// answers. So the late reply to a frame that a stop has overtaken cannot confirm that stop.
type replies struct {
	mu        sync.Mutex
	open      []*question
	assembler program.Assembler
	// lastOrdinary is nil, or the latest question that was no part of a stop. Only the queue's goroutine uses it.
	lastOrdinary *question
}

// mayBeLate reports whether the last ordinary question has gone unanswered, so that its reply may yet come.
func (r *replies) mayBeLate() bool {
	return r.lastOrdinary != nil && r.lastOrdinary.isSettled() && r.lastOrdinary.err != nil
}

// expect must be called just before the frame is written.
func (r *replies) expect(frame program.Frame, count uint32) *question {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = slices.DeleteFunc(r.open, (*question).isSettled)
	if len(r.open) == 0 {
		r.assembler = program.Assembler{}
	}
	q := &question{frame: frame, count: count, settled: make(chan struct{})}
	r.open = append(r.open, q)
	return q
}

// Notify implements ble.Listener.
func (r *replies) Notify(_ time.Time, value []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.assembler.Add(value)
	for {
		r.open = slices.DeleteFunc(r.open, (*question).isSettled)
		if len(r.open) == 0 {
			return
		}
		message := r.assembler.Next(r.open[len(r.open)-1].frame.Reply.Framing)
		if message == nil {
			return
		}
		isAnswered := func(q *question) bool { return q.frame.IsAnsweredBy(message, q.count) }
		if i := slices.IndexFunc(r.open, isAnswered); i >= 0 {
			r.open[i].settle(message, nil)
		}
	}
}

// Lost implements ble.Listener.
func (r *replies) Lost(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range r.open {
		q.settle(nil, err)
	}
}

// listenFor subscribes to a reply's characteristic. The link stays subscribed from then on, so that a stop need not
// wait to subscribe again. It must run on the queue's goroutine.
func (l *Link) listenFor(ctx context.Context, reply *program.Reply) (*replies, error) {
	table, err := l.conn.Discover(ctx)
	if err != nil {
		return nil, err
	}
	char := reply.Find(table)
	if char == nil {
		return nil, ble.TableChanged().With("characteristic", reply.Characteristic)
	}
	if known := l.replies[char.Ref]; known != nil {
		return known, nil
	}
	listener := &replies{}
	if err := (&Subscription{l, char, listener}).join(ctx); err != nil {
		failure := ble.AsError(err)
		failure.Message = "cannot listen for the device's reply: " + failure.Message
		return nil, failure
	}
	l.replies[char.Ref] = listener
	return listener, nil
}

// listenAhead subscribes for the reply of each frame. That keeps it out of a program's time and its stop's way, and
// from coming between a frame and its permit.
func (l *Link) listenAhead(ctx context.Context, frames ...program.Frame) error {
	frames = slices.DeleteFunc(slices.Clone(frames), func(frame program.Frame) bool { return !hasReply(frame) })
	if len(frames) == 0 {
		return nil
	}
	_, err := call(ctx, l.queue, func(linkCtx context.Context) (*replies, error) {
		for _, frame := range frames {
			if _, err := l.listenFor(linkCtx, frame.Reply); err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	return err
}

func hasReply(frame program.Frame) bool { return frame.Reply != nil }

// writeQuestion writes a frame whose reply is due within a time. It must run on the queue's goroutine.
func (l *Link) writeQuestion(
	ctx context.Context, frame program.Frame, from *replies, within time.Duration,
) (*question, error) {
	q := from.expect(frame, l.counter)
	l.lastQuestion.Store(q)
	if err := l.writeFrame(ctx, frame); err != nil {
		q.settle(nil, err)
		return nil, err
	}
	time.AfterFunc(within, func() { q.settle(nil, unanswered()) })
	return q, nil
}

// errBusy says that another frame's reply is due, so this one was not written.
var errBusy = errors.New("another reply is due")

// ask writes a frame that has a reply, and waits for that without holding up the queue. Only one such frame is
// outstanding at a time, even if its caller has given up, because a device may refuse a second.
func (l *Link) ask(ctx context.Context, frame program.Frame, permit Permit) (reply []byte, err error) {
	generation := l.stopGeneration.Load()
	if err := l.listenAhead(ctx, frame); err != nil {
		return nil, err
	}
	written := make(chan *question, 1)
	writeIfFree := func(linkCtx context.Context) error {
		from, err := l.listenFor(linkCtx, frame.Reply)
		if err != nil {
			return err
		}
		if generation.ctx.Err() != nil {
			return discarded()
		}
		if last := l.lastQuestion.Load(); last != nil && !last.isSettled() {
			return errBusy
		}
		q, err := l.writeQuestion(linkCtx, frame, from, frame.Reply.Within())
		from.lastOrdinary = q
		written <- q
		return err
	}
	for err = errBusy; errors.Is(err, errBusy); {
		if last := l.lastQuestion.Load(); last != nil {
			if err := l.awaitSettled(ctx, last, generation.ctx.Done()); err != nil {
				return nil, cmp.Or(ctx.Err(), l.Err(), discarded())
			}
		}
		err = l.transmit(ctx, permit, writeIfFree)
	}
	if err != nil {
		return nil, err
	}
	q := <-written
	if err := l.awaitSettled(ctx, q, generation.ctx.Done()); err != nil {
		return nil, outcomeUnknown(err)
	}
	reply, _, err = q.judge()
	return reply, err
}

// awaitSettled returns nil if the question is settled, and otherwise why the wait has ended. stopped may be nil.
func (l *Link) awaitSettled(ctx context.Context, q *question, stopped <-chan struct{}) error {
	select {
	case <-q.settled:
	case <-stopped:
	case <-ctx.Done():
	case <-l.Done():
	case <-l.conn.Done():
	}
	if q.isSettled() {
		return nil
	}
	return cmp.Or[error](l.Err(), ctx.Err(), ble.Errorf(ble.Cancelled, "a stop came before the device had answered"))
}

// writeStopFrame writes one frame of a stop. If the frame has a reply, it fails unless that means success. It must run
// on the queue's goroutine.
func (l *Link) writeStopFrame(ctx context.Context, frame program.Frame) error {
	if frame.Reply == nil {
		return l.writeFrame(ctx, frame)
	}
	from, err := l.listenFor(ctx, frame.Reply)
	if err != nil {
		// The stop is still worth sending, though nothing will confirm it.
		return cmp.Or(l.writeFrame(ctx, frame), err)
	}
	if err := l.confirmStopFrame(ctx, frame, from); err != nil || !from.mayBeLate() {
		return err
	}
	// That success may have been the late reply to an earlier frame, so it takes a second one.
	if err = l.confirmStopFrame(ctx, frame, from); err == nil {
		from.lastOrdinary = nil
	}
	return err
}

func (l *Link) confirmStopFrame(ctx context.Context, frame program.Frame, from *replies) error {
	q, err := l.writeQuestion(ctx, frame, from, min(frame.Reply.Within(), stopReplyWait))
	if err != nil {
		return err
	}
	if err := l.awaitSettled(ctx, q, nil); err != nil {
		return outcomeUnknown(err)
	}
	reply, accepted, err := q.judge()
	if err == nil && !accepted {
		return ble.Errorf(ble.ProtocolError, "the device answered [% X], which does not say that it has stopped", reply)
	}
	return err
}
