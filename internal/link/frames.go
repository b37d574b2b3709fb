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
	// stopAttempts is how many times each frame of a stop is tried, with stopRetryPause between attempts.
	stopAttempts   = 3
	stopRetryPause = 50 * time.Millisecond
	// stopTimeout is how long the caller of Stop waits while no frame is sent.
	stopTimeout = 5 * time.Second
)

// ErrMayBeIgnored is the cause of the error for a stop that was sent, but whose frames are marked MayBeIgnored.
var ErrMayBeIgnored = errors.New("the stop may be ignored")

// Send writes frames in order, each at most once, and at least gap after the frame before. It waits for the reply of
// each frame that has one, and fails if that is a refusal.
func (l *Link) Send(ctx context.Context, frames []program.Frame, gap time.Duration, permit Permit) error {
	_, err := l.SendCommand(ctx, frames, gap, program.Demand{}, permit)
	return err
}

// SendCommand is Send for frames that may make the device move or heat. A bridge may check demand against limits of its
// own. It returns the last reply, or nil if none was waited for.
func (l *Link) SendCommand(
	ctx context.Context,
	frames []program.Frame,
	gap time.Duration,
	demand program.Demand,
	permit Permit,
) (reply []byte, err error) {
	if l.runner != nil && len(frames) > 0 {
		return l.sendRemotely(ctx, frames, gap, demand, permit)
	}
	for _, frame := range frames {
		if err := l.awaitGap(ctx, gap); err != nil {
			return nil, err
		}
		if frame.Reply != nil {
			reply, err = l.ask(ctx, frame, permit)
		} else {
			err = l.transmit(ctx, permit, func(linkCtx context.Context) error { return l.writeFrame(linkCtx, frame) })
		}
		if err != nil {
			return nil, err
		}
	}
	return reply, nil
}

// awaitGap waits until gap has passed since the last frame was sent.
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

// writeFrame writes one frame to the device. If the characteristic does not accept the frame's kind of write, it uses
// the other kind. It waits for no reply. It must run on the queue's goroutine.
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

// Stop sends a device's stop frames ahead of every waiting operation, and discards the ordinary ones. It is accepted
// even when the queue is full. Each frame is retried, and one that fails does not hold up the others. A device that
// needs gap between frames may ignore a stop that comes sooner, so such a stop is sent a second time after the gap.
//
// Stop never blocks. The caller must call wait, which waits for as long as frames keep being sent. If none is sent for
// stopTimeout, wait returns an error, but the stop still goes ahead. acknowledged is false if the characteristic has no
// way to answer a write. If a bridge sends this link's frames, the stop does not begin until wait is called.
func (l *Link) Stop(frames []program.Frame, gap time.Duration) (wait func() (acknowledged bool, err error)) {
	if l.runner != nil {
		return func() (bool, error) { return l.stopRemotely(frames, gap) }
	}
	answers := true
	j, err := l.queue.submit(context.Background(), stop, func(linkCtx context.Context) error {
		last := l.lastFrame.Load()
		tooSoon := last != nil && time.Since(*last) < gap
		err := l.writeWithRetries(linkCtx, frames)
		if tooSoon && err == nil && l.awaitGap(linkCtx, gap) == nil {
			err = l.writeWithRetries(linkCtx, frames)
		}
		if err == nil && len(frames) > 0 {
			answers, err = l.acknowledge(linkCtx, frames[len(frames)-1])
		}
		if err == nil && program.MayBeIgnored(frames) {
			err = ble.Errorf(ble.ProtocolError, "it may ignore a stop on a new link, until its server has started it up").
				CausedBy(ErrMayBeIgnored)
		}
		return err
	})
	l.nextStopGeneration()
	// Yield, so that the frames go out before whatever the caller does next, such as work on the disk.
	runtime.Gosched()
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
	timeout := time.NewTimer(stopTimeout)
	defer timeout.Stop()
	for {
		select {
		case err := <-j.done:
			return err
		case <-timeout.C:
		}
		last := l.lastFrame.Load()
		if last == nil || time.Since(*last) >= stopTimeout {
			return ble.Errorf(ble.Timeout, "the device has not answered for %v", stopTimeout)
		}
		timeout.Reset(stopTimeout - time.Since(*last))
	}
}

// acknowledge gets the device to confirm a stop, and reports whether it is able to. The radio accepts a write without
// response even if the device is gone, so a last frame that was sent that way is sent again with response. A link keeps
// its writes in order, so that one answer confirms all the frames.
func (l *Link) acknowledge(ctx context.Context, last program.Frame) (answers bool, err error) {
	if last.Reply != nil {
		return true, nil
	}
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
	return true, l.writeWithRetries(ctx, []program.Frame{last})
}

// writeWithRetries writes all the frames, and then writes again those that failed, for up to stopAttempts rounds.
func (l *Link) writeWithRetries(ctx context.Context, frames []program.Frame) (err error) {
	for attempt := 1; ; attempt++ {
		frames = slices.DeleteFunc(slices.Clone(frames), func(frame program.Frame) bool {
			_ = l.awaitGap(ctx, program.FromMilliseconds(frame.PauseMS)) // if ctx has ended, the write fails
			failure := l.writeStopFrame(ctx, frame)
			if failure != nil {
				err = failure
			}
			return failure == nil
		})
		if len(frames) == 0 {
			return nil
		}
		if attempt == stopAttempts || errors.Is(err, ble.ErrLinkEnded) {
			return err
		}
		if interrupted := sleepUntil(ctx, time.Now().Add(stopRetryPause)); interrupted != nil {
			return err
		}
	}
}

// Reserve limits the link to frames, and to reading and subscribing to the characteristics that allow accepts, until
// release is called. A request cannot be cancelled once it is sent, so refusing it is the only way to keep a slow one
// from delaying a stop.
func (l *Link) Reserve(allow func(*ble.Characteristic) bool) (release func()) {
	l.reservation.Store(&allow)
	return func() { l.reservation.CompareAndSwap(&allow, nil) }
}

// checkReservation refuses a request for c if the link is reserved and the reservation does not allow c. Pass nil for a
// request that no reservation allows.
func (l *Link) checkReservation(c *ble.Characteristic) error {
	if allow := l.reservation.Load(); allow != nil && (c == nil || !(*allow)(c)) {
		return Reserved()
	}
	return nil
}

// Reserved is the error for a request to a device whose output is running.
func Reserved() *ble.Error {
	const message = "an output is running on this device, and nothing else may get in front of its stop"
	return ble.Errorf(ble.GuardDenied, message).Retry().WithHint("Stop the output first, or wait until it ends.")
}
