package link

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/program"
)

// playRemotely holds the queue only to hand the program over.
func (l *Link) playRemotely(ctx context.Context, p program.Program, permit Permit, began func()) error {
	var wait func(began func()) error
	j, err := l.queue.submit(ctx, ordinary, func(context.Context) (err error) {
		if permit != nil {
			err = permit(ctx)
		}
		if err == nil {
			wait, err = l.runner.Start(ctx, p)
		}
		return err
	})
	if err != nil {
		return err
	}
	abandoned, err := l.queue.await(ctx, j)
	if abandoned {
		err = <-j.done // handing over takes no time, and what was handed over must be waited for
	}
	if err != nil {
		return err
	}
	return wait(began)
}

// stopRemotely does not wait for the operation in flight, since the far end has a queue of its own.
func (l *Link) stopRemotely(ctx context.Context, frames []program.Frame, gap time.Duration) error {
	if _, err := l.queue.submit(context.Background(), stop, func(context.Context) error { return nil }); err != nil {
		return err
	}
	l.epoch.Swap(newEpoch()).end()
	unacknowledged, err := l.runner.Stop(ctx, frames, gap)
	l.stopUnacknowledged.Store(unacknowledged)
	return err
}

// Abandon ends a program and leaves the device as it is. A local one ends with its context.
func (l *Link) Abandon(ctx context.Context) error {
	if l.runner == nil {
		return nil
	}
	_, err := l.runner.Stop(ctx, nil, 0)
	return err
}

// Entrust gives the far end, if there is one, the device's stop.
func (l *Link) Entrust(stop []program.Frame) {
	if l.runner != nil {
		l.runner.Entrust(stop)
	}
}

// epoch is the time between two remote stops.
type epoch struct {
	ctx context.Context
	end context.CancelFunc
}

func newEpoch() *epoch {
	ctx, end := context.WithCancel(context.Background())
	return &epoch{ctx, end}
}

// within returns a context that ends with ctx, and is over by the time a stop is sent, so that no write can follow that.
func (e *epoch) within(ctx context.Context) (context.Context, func()) {
	if e == nil {
		return ctx, func() {}
	}
	both, cancel := context.WithCancel(e.ctx)
	unlink := context.AfterFunc(ctx, cancel)
	return both, func() {
		unlink()
		cancel()
	}
}
