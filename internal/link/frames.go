package link

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

const (
	stopAttempts   = 3
	stopRetryPause = 50 * time.Millisecond
	stopPatience   = 5 * time.Second
)

// Send writes frames in order, each at most once, and at least gap after the frame before.
func (l *Link) Send(ctx context.Context, frames []program.Frame, gap time.Duration, permit Permit) error {
	return l.SendCommand(ctx, frames, gap, program.Demand{}, permit)
}

// SendCommand is Send for frames that may move or heat, which a far end may hold to limits of its own.
func (l *Link) SendCommand(ctx context.Context, frames []program.Frame, gap time.Duration, demand program.Demand, permit Permit) error {
	if l.runner != nil && len(frames) > 0 {
		return l.transmit(ctx, permit, func(linkCtx context.Context) error { return l.runner.Send(linkCtx, frames, gap, demand) })
	}
	for _, frame := range frames {
		if err := l.awaitGap(ctx, gap); err != nil {
			return err
		}
		if err := l.transmit(ctx, permit, func(linkCtx context.Context) error { return l.writeFrame(linkCtx, frame) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *Link) awaitGap(ctx context.Context, gap time.Duration) error {
	if last := l.lastFrame.Load(); last != nil {
		return sleepUntil(ctx, last.Add(gap))
	}
	return ctx.Err()
}

func sleepUntil(ctx context.Context, when time.Time) error {
	if wait := time.Until(when); wait > 0 {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// writeFrame runs on the queue's goroutine.
func (l *Link) writeFrame(ctx context.Context, frame program.Frame) error {
	table, err := l.conn.Discover(ctx)
	if err != nil {
		return err
	}
	char := frame.Find(table)
	if char == nil {
		return ble.TableChanged().With("characteristic", frame.Characteristic)
	}
	kind := ble.WriteKind(frame.Response)
	if !char.Takes(kind) {
		kind = !kind
	}
	value := frame.Bytes(l.counter)
	if frame.CounterAt != nil {
		l.counter++
	}
	l.lastFrame.Store(new(time.Now()))
	return l.conn.Write(ctx, char, value, kind)
}

// Stop sends frames before everything that waits, and discards the operations that do.
// It is taken even when the queue is full. Each frame is retried, and one that fails does not
// hold up the others. A device that needs gap between frames may ignore a stop that comes
// sooner, so it is then sent a second time.
//
// It never blocks. wait must be called, and waits for as long as frames keep leaving. If none
// does for stopPatience it fails, and the stop still goes ahead. acknowledged is false for a
// characteristic that cannot answer.
func (l *Link) Stop(frames []program.Frame, gap time.Duration) (wait func() (acknowledged bool, err error)) {
	if l.runner != nil {
		return func() (bool, error) { return l.stopRemotely(frames, gap) }
	}
	answers := true
	j, err := l.queue.submit(context.Background(), stop, func(linkCtx context.Context) error {
		last := l.lastFrame.Load()
		tooSoon := last != nil && time.Since(*last) < gap
		err := l.writeInsistently(linkCtx, frames)
		if tooSoon && err == nil && l.awaitGap(linkCtx, gap) == nil {
			err = l.writeInsistently(linkCtx, frames)
		}
		if err == nil && len(frames) > 0 {
			answers, err = l.acknowledge(linkCtx, frames[len(frames)-1])
		}
		return err
	})
	l.endEpoch()
	runtime.Gosched() // so that the frames go out before whatever the caller starts next, such as work on the disk
	return func() (bool, error) {
		if err != nil {
			return false, err
		}
		if err := l.awaitStop(j); err != nil {
			return false, err
		}
		return answers, nil
	}
}

func (l *Link) awaitStop(j *job) error {
	patience := time.NewTimer(stopPatience)
	defer patience.Stop()
	for {
		select {
		case err := <-j.done:
			return err
		case <-patience.C:
		}
		last := l.lastFrame.Load()
		if last == nil || time.Since(*last) >= stopPatience {
			return ble.Errorf(ble.Timeout, "the device has not answered for %v", stopPatience)
		}
		patience.Reset(stopPatience - time.Since(*last))
	}
}

// acknowledge repeats, with response, a last frame that went without. The radio takes
// those even for a device that is gone, and since a link keeps its order, one answer covers them all.
func (l *Link) acknowledge(ctx context.Context, last program.Frame) (answers bool, err error) {
	table, err := l.conn.Discover(ctx)
	if err != nil {
		return false, err
	}
	char := last.Find(table)
	answers = char != nil && char.Takes(ble.WithResponse)
	if !answers || last.Response || !char.Takes(ble.WithoutResponse) {
		return answers, nil
	}
	last.Response = true
	return true, l.writeInsistently(ctx, []program.Frame{last})
}

func (l *Link) writeInsistently(ctx context.Context, frames []program.Frame) (err error) {
	for attempt := 1; ; attempt++ {
		frames = slices.DeleteFunc(slices.Clone(frames), func(frame program.Frame) bool {
			failure := l.writeFrame(ctx, frame)
			if failure != nil {
				err = failure
			}
			return failure == nil
		})
		if len(frames) == 0 {
			return nil
		}
		if attempt == stopAttempts || errors.Is(err, ble.ErrLinkEnded) || sleepUntil(ctx, time.Now().Add(stopRetryPause)) != nil {
			return err
		}
	}
}

// Reserve keeps the link for frames, and for the characteristics that allow accepts,
// until the returned function is called. A request cannot be withdrawn, so this is what
// keeps a slow one from getting in front of a stop.
func (l *Link) Reserve(allow func(*ble.Characteristic) bool) (release func()) {
	l.reservation.Store(&allow)
	return func() { l.reservation.CompareAndSwap(&allow, nil) }
}

// checkReservation takes nil for a request that no reservation allows.
func (l *Link) checkReservation(c *ble.Characteristic) error {
	if allow := l.reservation.Load(); allow != nil && (c == nil || !(*allow)(c)) {
		return Reserved()
	}
	return nil
}

// Reserved is the error for a request to a device whose output is running.
func Reserved() *ble.Error {
	return ble.Errorf(ble.GuardDenied, "an output is running on this device, and nothing else may get in front of its stop").Retry().
		WithHint("Stop the output first, or wait until it ends.")
}
