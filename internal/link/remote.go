package link

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// CheckBridge refuses frames that the link's bridge could not send as they are meant. A bridge that cannot wait for
// replies may still send a command, which is then only known to have been sent. It may not play a program.
func (l *Link) CheckBridge(frames []program.Frame, isProgram bool) error {
	if l.runner == nil {
		return nil
	}
	for _, frame := range frames {
		for _, feature := range frame.Needs() {
			if !l.runner.Has(feature) && (isProgram || feature != program.Replies) {
				return ble.Errorf(ble.GuardDenied, "this device's frames need the feature %s, which its bridge lacks", feature).
					With("feature", feature).
					WithHint("The owner can reload the console's page, or update the gateway.")
			}
		}
	}
	return nil
}

func (l *Link) sendRemotely(
	ctx context.Context, frames []program.Frame, gap time.Duration, demand program.Demand, permit Permit,
) ([]byte, error) {
	if err := l.CheckBridge(frames, false); err != nil {
		return nil, err
	}
	replied := make(chan []byte, 1)
	err := l.transmit(ctx, permit, func(linkCtx context.Context) error {
		reply, err := l.runner.Send(linkCtx, frames, gap, demand)
		replied <- reply
		return err
	})
	if err != nil {
		return nil, err
	}
	return <-replied, nil
}

// playRemotely has the bridge play a program, and waits for it to end. It occupies the queue only while it hands the
// program over.
func (l *Link) playRemotely(ctx context.Context, p program.Program, permit Permit, began func()) error {
	var wait func(began func()) error
	generation := l.stopGeneration.Load()
	j, err := l.queue.submit(ctx, ordinary, func(context.Context) error {
		err := l.awaitPermit(ctx, generation, permit)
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
		// The handover is quick, and if it succeeded then wait must be called, so get its result.
		err = <-j.done
	}
	if err != nil {
		return err
	}
	return wait(began)
}

// stopRemotely has the bridge send a stop. It does not wait for the operation in flight, because the bridge has a queue
// of its own.
func (l *Link) stopRemotely(frames []program.Frame, gap time.Duration) (acknowledged bool, err error) {
	// The job does nothing. Submitting it discards the operations that are waiting here.
	nothing := func(context.Context) error { return nil }
	if _, err := l.queue.submit(context.Background(), stop, nothing); err != nil {
		return false, err
	}
	l.nextStopGeneration()
	if err := l.CheckBridge(frames, false); err != nil {
		return false, err
	}
	// The bridge's progress cannot be seen from here, so the stop gets the same time limit as any other command.
	unacknowledged, err := l.runner.Stop(context.Background(), frames, gap)
	isReplyUnread := l.CheckBridge(frames, true) != nil
	return !unacknowledged && !isReplyUnread, err
}

// Abandon ends a program that a bridge is playing, and sends no stop, so the device stays as it is. It does nothing for
// a program that plays in this process, which ends when its context does.
func (l *Link) Abandon(ctx context.Context) error {
	if l.runner == nil {
		return nil
	}
	_, err := l.runner.Stop(ctx, nil, 0)
	return err
}

// RegisterStop tells the bridge, if there is one, which frames stop the device.
func (l *Link) RegisterStop(stop []program.Frame) {
	if l.runner != nil {
		l.runner.RegisterStop(stop)
	}
}
