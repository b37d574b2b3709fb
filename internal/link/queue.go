package link

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

const (
	// maxWaiting is the most jobs that may wait. When the queue is full, a further ordinary job is refused.
	maxWaiting = 256
	// stuckAfter is ATT's transaction timeout of 30 s, plus a margin. A connection cannot be used again once a request
	// has taken that long (Core Specification Vol 3, Part F, 3.3.3).
	stuckAfter = 35 * time.Second
)

// class decides how the queue treats a job.
type class int

const (
	// An ordinary job is refused when the queue is full, and discarded by a stop.
	ordinary class = iota
	// A cleanup job undoes an earlier operation, so it is neither refused nor discarded.
	cleanup
	// A stop job goes ahead of everything except earlier stops.
	stop
)

type job struct {
	class class
	// ctx is the caller's context. If it has ended, the job does not start. It never interrupts a job that has started.
	ctx  context.Context
	run  func(context.Context) error
	done chan error
}

// queue runs jobs one at a time. A job that has started keeps running if its caller gives up, because the request that
// it sent still occupies the connection.
type queue struct {
	conn ble.Conn
	// life is cancelled, through end, when the queue takes no more jobs. Its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	wake chan struct{}
	// stopped is closed when the queue's goroutine has returned.
	stopped chan struct{}

	mu      sync.Mutex
	waiting []*job
}

func startQueue(conn ble.Conn) *queue {
	q := &queue{conn: conn, wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	q.life, q.end = context.WithCancelCause(context.Background())
	go q.work()
	return q
}

// close ends the queue, and waits for its goroutine to return. cause counts only if the link has not been lost already.
func (q *queue) close(cause error) {
	if lost := q.conn.Err(); lost != nil {
		q.end(lost)
	}
	q.end(cause)
	<-q.stopped
}

func (q *queue) work() {
	defer close(q.stopped)
	for q.life.Err() == nil {
		if j := q.next(); j != nil {
			j.done <- q.execute(j)
			continue
		}
		select {
		case <-q.wake:
		case <-q.life.Done():
		case <-q.conn.Done():
			q.end(q.conn.Err())
		}
	}
	for j := q.next(); j != nil; j = q.next() {
		j.done <- context.Cause(q.life)
	}
}

func (q *queue) next() *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	j := q.waiting[0]
	q.waiting = slices.Delete(q.waiting, 0, 1)
	return j
}

func (q *queue) execute(j *job) (err error) {
	if err := j.ctx.Err(); err != nil {
		return err
	}
	defer ble.Recover(&err)
	ctx, cancel := context.WithTimeout(q.life, stuckAfter)
	defer cancel()
	err = j.run(ctx)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		q.end(ble.Disconnected("the device stopped answering"))
	}
	if errors.Is(err, context.Canceled) && q.life.Err() != nil {
		return context.Cause(q.life)
	}
	return err
}

func (q *queue) submit(ctx context.Context, class class, run func(context.Context) error) (*job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	j := &job{class, ctx, run, make(chan error, 1)}
	switch {
	case q.life.Err() != nil:
		return nil, context.Cause(q.life)
	case class == stop:
		q.overtakeLocked(j)
	case class == ordinary && len(q.waiting) >= maxWaiting:
		return nil, ble.Errorf(ble.DeviceUnavailable, "%d operations are already waiting for this device", maxWaiting).
			Retry().
			WithHint("Wait for earlier calls to finish; nothing was sent.")
	default:
		q.waiting = append(q.waiting, j)
	}
	nudge.Send(q.wake)
	return j, nil
}

// overtakeLocked puts a stop ahead of everything except earlier stops, and discards the ordinary jobs.
func (q *queue) overtakeLocked(newStop *job) {
	var stops, cleanups []*job
	for _, j := range q.waiting {
		switch j.class {
		case stop:
			stops = append(stops, j)
		case cleanup:
			cleanups = append(cleanups, j)
		case ordinary:
			j.done <- discarded()
		}
	}
	q.waiting = slices.Concat(stops, []*job{newStop}, cleanups)
}

// discarded is the error of an operation that a stop overtook.
func discarded() error {
	return ble.Errorf(ble.Cancelled, "a stop discarded this operation before it was sent").
		WithHint("Do not repeat it unless it is still wanted.")
}

// await returns j's result, or ctx's error if ctx ends first. In that case an ordinary job that is still waiting is
// removed from the queue. A job that has already started keeps running, and abandoned is true.
func (q *queue) await(ctx context.Context, j *job) (abandoned bool, err error) {
	select {
	case err := <-j.done:
		return false, err
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting, j); i >= 0 {
		if j.class == ordinary {
			q.waiting = slices.Delete(q.waiting, i, i+1)
		}
		return false, ctx.Err()
	}
	select {
	case err := <-j.done:
		return false, err
	default:
		return true, ctx.Err()
	}
}

// call runs op as an ordinary job, and waits for its result.
func call[T any](ctx context.Context, q *queue, op func(context.Context) (T, error)) (T, error) {
	var result, none T
	j, err := q.submit(ctx, ordinary, func(ctx context.Context) (err error) {
		result, err = op(ctx)
		return err
	})
	if err == nil {
		_, err = q.await(ctx, j)
	}
	if err != nil {
		return none, err
	}
	return result, nil
}
