// Package link owns one connection. Its goroutine runs one GATT operation at a
// time from a bounded queue, which a stop goes in front of. Listening holds no
// place in that queue. It also plays programs.
package link

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// ErrOutcomeUnknown is the cause of a failed write that may have reached the device.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// Link makes a ble.Conn safe for concurrent use.
type Link struct {
	conn  ble.Conn
	queue *queue
	// runner is nil unless the far end of conn sends the frames.
	runner program.Runner
	epoch  atomic.Pointer[epoch]
	// These belong to the queue's goroutine.
	fanouts map[ble.Ref]*fanout
	counter byte

	lastFrame   atomic.Pointer[time.Time]
	reservation atomic.Pointer[func(*ble.Characteristic) bool]
}

// New takes over conn. The caller must Close the link, even after it has ended.
func New(conn ble.Conn) *Link {
	runner, _ := conn.(program.Runner)
	l := &Link{conn: conn, runner: runner, queue: startQueue(conn), fanouts: map[ble.Ref]*fanout{}}
	l.epoch.Store(newEpoch())
	return l
}

// ID is the device's current id.
func (l *Link) ID() string { return l.conn.ID() }

// Player is the connection if it is a recording's, and nil otherwise.
func (l *Link) Player() ble.Player {
	player, _ := l.conn.(ble.Player)
	return player
}

// Remote reports whether a network lies between this process and the radio.
func (l *Link) Remote() bool {
	_, remote := l.conn.(ble.Remote)
	return remote
}

// StopsByItself reports whether a program on this link ends even if the network fails.
func (l *Link) StopsByItself() bool { return !l.Remote() || l.runner != nil }

// Done is closed when the link takes no more operations.
func (l *Link) Done() <-chan struct{} { return l.queue.life.Done() }

// Err says why the link has ended, or is nil.
func (l *Link) Err() error {
	if err := context.Cause(l.queue.life); err != nil {
		return err
	}
	return l.conn.Err()
}

// LeaveUp makes Close leave the system's link as it is, for another process that needs it.
func (l *Link) LeaveUp() {
	if shared, ok := l.conn.(ble.Sharer); ok {
		shared.LeaveUp()
	}
}

// Close fails what is waiting, and closes the connection.
func (l *Link) Close(ctx context.Context) error {
	l.queue.stop()
	return l.conn.Close(ctx)
}

// Discover returns the device's current table.
func (l *Link) Discover(ctx context.Context) (*ble.Table, error) {
	return call(ctx, l.queue, l.conn.Discover)
}

// MTU is the current ATT MTU, or 0 if it is unknown.
func (l *Link) MTU(ctx context.Context) (int, error) {
	return call(ctx, l.queue, func(ctx context.Context) (int, error) { return l.conn.MTU(ctx), nil })
}

// Read reads a characteristic.
func (l *Link) Read(ctx context.Context, c *ble.Characteristic) ([]byte, error) {
	return call(ctx, l.queue, func(ctx context.Context) ([]byte, error) {
		if err := l.checkReservation(c); err != nil {
			return nil, err
		}
		return l.conn.Read(ctx, c)
	})
}

// ReadDescriptor reads a descriptor.
func (l *Link) ReadDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	return call(ctx, l.queue, func(ctx context.Context) ([]byte, error) {
		if err := l.checkReservation(nil); err != nil {
			return nil, err
		}
		return l.conn.ReadDescriptor(ctx, d)
	})
}

// Write is one raw write to a characteristic.
type Write struct {
	To    *ble.Characteristic
	Value []byte
	Kind  ble.WriteKind
	// Permit may be nil. It is there because a grant can be withdrawn while the write waits.
	Permit Permit
}

// Write sends w at most once. If ctx ends while it waits, it is never sent.
func (l *Link) Write(ctx context.Context, w Write) error {
	return l.transmit(ctx, w.Permit, func(linkCtx context.Context) error {
		if err := l.checkReservation(nil); err != nil {
			return err
		}
		return l.conn.Write(linkCtx, w.To, w.Value, w.Kind)
	})
}

// transmit queues a write, and tells one that was not sent from one that may have been.
func (l *Link) transmit(ctx context.Context, permit Permit, write func(linkCtx context.Context) error) error {
	epoch := l.epoch.Load()
	j, err := l.queue.submit(ctx, ordinary, func(linkCtx context.Context) error {
		if err := cmp.Or(l.awaitPermit(ctx, epoch, permit), l.conn.Err()); err != nil {
			return err
		}
		if l.runner != nil {
			var release func()
			linkCtx, release = epoch.within(linkCtx)
			defer release()
		}
		err := write(linkCtx)
		if errors.Is(err, ble.ErrLinkEnded) || errors.Is(err, ble.ErrUnanswered) || err != nil && linkCtx.Err() != nil {
			return outcomeUnknown(err)
		}
		return err
	})
	if err != nil {
		return err
	}
	abandoned, err := l.queue.await(ctx, j)
	if abandoned {
		return outcomeUnknown(err)
	}
	return err
}

func outcomeUnknown(cause error) error {
	err := ble.AsError(cause).CausedBy(ErrOutcomeUnknown).With("outcome", "unknown").
		WithHint("The device may have acted on it: check its state before you write again.")
	if err.Reason == ble.PermissionDenied {
		err.Hint = "Pair first, and check the device's state before you write again: it may have acted on this."
	}
	err.Message = "outcome unknown: the write was sent, and then " + err.Message
	err.Retryable = false
	return err
}
