package link

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// playRemotely holds the queue only to hand the program over.
func (l *Link) playRemotely(ctx context.Context, p program.Program, permit Permit, began func()) error {
	var wait func(began func()) error
	epoch := l.epoch.Load()
	j, err := l.queue.submit(ctx, ordinary, func(context.Context) error {
		err := l.awaitPermit(ctx, epoch, permit)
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
func (l *Link) stopRemotely(frames []program.Frame, gap time.Duration) (acknowledged bool, err error) {
	if _, err := l.queue.submit(context.Background(), stop, func(context.Context) error { return nil }); err != nil {
		return false, err
	}
	l.endEpoch()
	// The far end's progress cannot be seen from here, so it gets as long as any command.
	unacknowledged, err := l.runner.Stop(context.Background(), frames, gap)
	return !unacknowledged, err
}

// Abandon ends a program and leaves the device as it is. A local one ends with its context.
func (l *Link) Abandon(ctx context.Context) error {
	if l.runner == nil {
		return nil
	}
	_, err := l.runner.Stop(ctx, nil, 0)
	return err
}

// RegisterStop gives the far end, if there is one, the device's stop.
func (l *Link) RegisterStop(stop []program.Frame) {
	if l.runner != nil {
		l.runner.RegisterStop(stop)
	}
}
