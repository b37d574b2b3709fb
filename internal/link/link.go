// Package link owns one connection to a device. A goroutine runs one GATT operation at a time from a bounded queue, and
// a stop goes to the front of that queue. Notifications do not pass through the queue, so listening delays nothing. The
// package also plays programs, or hands them to a bridge that can play them.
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
	// conn may be a Tap. So the optional interfaces are looked for in radioConn, which never is.
	conn, radioConn ble.Conn
	queue           *queue
	// runner is set if conn goes through a bridge that sends frames and plays programs itself.
	runner         program.Runner
	stopGeneration atomic.Pointer[stopGeneration]

	// Only the queue's goroutine uses fanouts, replies and counter.
	fanouts map[ble.Ref]*fanout
	replies map[ble.Ref]*replies
	// counter is the value for the next frame that has a counter.
	counter uint32

	// lastQuestion is the latest frame that has a reply, or nil.
	lastQuestion atomic.Pointer[question]
	// lastFrame is when the latest frame was sent, or nil if none has been.
	lastFrame atomic.Pointer[time.Time]
	// reservation is the function that was given to Reserve, or nil if the link is not reserved.
	reservation atomic.Pointer[func(*ble.Characteristic) bool]
}

// Tap is a Conn that passes each call on to another, and watches. It has none of the other's optional interfaces.
type Tap interface {
	ble.Conn
	// Tapped returns the other Conn.
	Tapped() ble.Conn
	// TapRunner and TapPlayer watch those interfaces of the other Conn, if it has them.
	TapRunner(program.Runner) program.Runner
	TapPlayer(ble.Player) ble.Player
}

// New takes over conn, which may be a Tap. The caller must Close the link, even after it has ended.
func New(conn ble.Conn) *Link {
	l := &Link{conn: conn, radioConn: conn, queue: startQueue(conn), fanouts: map[ble.Ref]*fanout{}}
	tap, isTap := conn.(Tap)
	if isTap {
		l.radioConn = tap.Tapped()
	}
	l.runner, _ = l.radioConn.(program.Runner)
	if isTap && l.runner != nil {
		l.runner = tap.TapRunner(l.runner)
	}
	l.replies = map[ble.Ref]*replies{}
	l.stopGeneration.Store(newStopGeneration())
	return l
}

// ID is the device's current id.
func (l *Link) ID() string { return l.conn.ID() }

// Player returns the connection as a ble.Player if it plays back a recording, and nil otherwise.
func (l *Link) Player() ble.Player {
	player, _ := l.radioConn.(ble.Player)
	if tap, isTap := l.conn.(Tap); isTap && player != nil {
		return tap.TapPlayer(player)
	}
	return player
}

// Remote reports whether a network lies between this process and the radio.
func (l *Link) Remote() bool {
	_, remote := l.radioConn.(ble.Remote)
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

// LeaveUp makes Close leave the operating system's connection open, for another process that needs it.
func (l *Link) LeaveUp() {
	if shared, ok := l.radioConn.(ble.Sharer); ok {
		shared.LeaveUp()
	}
}

// Close fails every waiting operation, and closes the connection.
func (l *Link) Close(ctx context.Context) error { return l.CloseBecause(ctx, "it was closed") }

// CloseBecause is Close with a reason, which the link's operations and listeners are given.
func (l *Link) CloseBecause(ctx context.Context, why string) error {
	l.queue.close(ble.Closed(why))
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

// Write is one raw write to a characteristic, or to one of its descriptors.
type Write struct {
	To *ble.Characteristic
	// Descriptor is nil for a write to the characteristic itself. If it is set, Kind is not used.
	Descriptor *ble.Descriptor
	Value      []byte
	Kind       ble.WriteKind
	// Permit is checked just before the write is sent, because a grant can be withdrawn while the write waits. It may
	// be nil.
	Permit Permit
	// OnSending is called on the link's goroutine, just before the radio is given the write. It may be nil, and must
	// not block.
	OnSending func()
}

// Write sends w at most once. If ctx ends while it waits, it is never sent.
func (l *Link) Write(ctx context.Context, w Write) error {
	return l.transmit(ctx, w.Permit, func(linkCtx context.Context) error {
		if err := l.checkReservation(nil); err != nil {
			return err
		}
		if w.OnSending != nil {
			w.OnSending()
		}
		if w.Descriptor != nil {
			return l.conn.WriteDescriptor(linkCtx, w.Descriptor, w.Value)
		}
		return l.conn.Write(linkCtx, w.To, w.Value, w.Kind)
	})
}

// transmit queues a write, and waits for its result. If the write fails but may have reached the device, the error's
// cause is ErrOutcomeUnknown.
func (l *Link) transmit(ctx context.Context, permit Permit, write func(linkCtx context.Context) error) error {
	generation := l.stopGeneration.Load()
	j, err := l.queue.submit(ctx, ordinary, func(linkCtx context.Context) error {
		if err := cmp.Or(l.awaitPermit(ctx, generation, permit), l.conn.Err()); err != nil {
			return err
		}
		if l.runner != nil {
			var release func()
			linkCtx, release = generation.bind(linkCtx)
			defer release()
		}
		err := write(linkCtx)
		interrupted := err != nil && linkCtx.Err() != nil
		if interrupted || errors.Is(err, ble.ErrLinkEnded) || errors.Is(err, ble.ErrUnanswered) {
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
