package link

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Permit is the final check on a write, made when the write reaches the front of the queue. An error keeps the write
// from being sent. A Permit may be slow, and must return once its context ends.
type Permit func(context.Context) error

// awaitPermit waits for permit's answer on the queue's goroutine. The permit itself runs on another goroutine, because
// it may read a disk or a database, and a stop that arrives meanwhile must not wait for that.
func (l *Link) awaitPermit(ctx context.Context, generation *stopGeneration, permit Permit) error {
	if permit == nil {
		return nil
	}
	permitCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		var err error
		defer func() { answer <- err }()
		defer ble.Recover(&err)
		err = permit(permitCtx)
	}()
	select {
	case err := <-answer:
		return err
	case <-generation.ctx.Done():
		return discarded()
	case <-ctx.Done():
		return ctx.Err()
	case <-l.Done():
		return l.Err()
	}
}

// stopGeneration is the time from one stop on this link to the next. A write belongs to the generation in which it was
// queued, and the next stop cancels that generation's context.
type stopGeneration struct {
	ctx context.Context
	end context.CancelFunc
}

func newStopGeneration() *stopGeneration {
	ctx, end := context.WithCancel(context.Background())
	return &stopGeneration{ctx, end}
}

// nextStopGeneration begins a new generation, and cancels the context of the previous one.
func (l *Link) nextStopGeneration() {
	previous := l.stopGeneration.Swap(newStopGeneration())
	previous.end()
}

// bind returns a context that ends when ctx or the generation does, and a function that releases it. The context
// derives from the generation's, so it has already ended when a stop is sent, and no write can follow the stop.
func (g *stopGeneration) bind(ctx context.Context) (context.Context, func()) {
	both, cancel := context.WithCancel(g.ctx)
	unlink := context.AfterFunc(ctx, cancel)
	return both, func() {
		unlink()
		cancel()
	}
}
