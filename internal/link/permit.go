package link

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Permit has the last word on a write when its turn comes. It may be slow, and must return once its context ends.
type Permit func(context.Context) error

// awaitPermit runs on the queue's goroutine. The permit runs on another, since it may read a disk or a database,
// and a stop that comes meanwhile must not wait for those.
func (l *Link) awaitPermit(ctx context.Context, e *epoch, permit Permit) error {
	if permit == nil {
		return nil
	}
	asking, giveUp := context.WithCancel(ctx)
	defer giveUp()
	answer := make(chan error, 1)
	go func() {
		var err error
		defer func() { answer <- err }()
		defer ble.Recover(&err)
		err = permit(asking)
	}()
	select {
	case err := <-answer:
		return err
	case <-e.ctx.Done():
		return discarded()
	case <-ctx.Done():
		return ctx.Err()
	case <-l.Done():
		return l.Err()
	}
}

// epoch is the time between two stops.
type epoch struct {
	ctx context.Context
	end context.CancelFunc
}

func newEpoch() *epoch {
	ctx, end := context.WithCancel(context.Background())
	return &epoch{ctx, end}
}

func (l *Link) endEpoch() { l.epoch.Swap(newEpoch()).end() }

// within returns a context that ends with ctx, and is over by the time a stop is sent, so that no write can follow that.
func (e *epoch) within(ctx context.Context) (context.Context, func()) {
	both, cancel := context.WithCancel(e.ctx)
	unlink := context.AfterFunc(ctx, cancel)
	return both, func() {
		unlink()
		cancel()
	}
}
