package stream

import (
	"context"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Reader is one call's place in a stream. A position counts the stream's values from 0, and never changes.
type Reader struct {
	registry *Registry
	stream   *stream
	// position is that of the next value to be read.
	position uint64
	resumed  bool
}

// Sources are the characteristics to which subscribing succeeded.
func (r *Reader) Sources() []*Source { return r.stream.sources }

// Table is the device's table as it was when the stream began.
func (r *Reader) Table() *ble.Table { return r.stream.origin.Table }

// Recording is where the values come from, or nil for a live device.
func (r *Reader) Recording() ble.Recording { return r.stream.origin.Recording }

// Position is that of the next value to be read.
func (r *Reader) Position() uint64 { return r.position }

// Cursor is what a later call passes in order to go on from a position.
func (r *Reader) Cursor(position uint64) string { return fmt.Sprintf("%s.%d", r.stream.id, position) }

// End is the position that the next value to arrive will have.
func (r *Reader) End() uint64 {
	next, _ := r.stream.State()
	return next
}

// IsLive reports whether more values may arrive.
func (r *Reader) IsLive() bool {
	_, ended := r.stream.State()
	return ended == nil
}

// Before returns up to count of the values just before the reader's position, as far as the buffer still has them.
func (r *Reader) Before(count uint64) []Entry {
	if r.stream.origin.Player != nil {
		return nil
	}
	earlier := r.stream.From(r.position - min(r.position, count))
	if earlier.Start >= r.position {
		return nil
	}
	return earlier.Items[:min(uint64(len(earlier.Items)), r.position-earlier.Start)]
}

// Cleanup says how a call's subscriptions were ended. Those that were left on for a cursor count as started, but not as
// stopped.
type Cleanup struct {
	OK           bool         `json:"ok"`
	StartedCount int          `json:"started_count"`
	StoppedCount int          `json:"stopped_count"`
	FailureCount int          `json:"failure_count"`
	Errors       []*ble.Error `json:"errors"`
}

// Leave ends the call's reading. With keep, the stream waits for a later call. Without, it unsubscribes.
func (r *Reader) Leave(ctx context.Context, keep bool) Cleanup {
	registry, s := r.registry, r.stream
	registry.mu.Lock()
	s.readers--
	cleanup := Cleanup{OK: true, StartedCount: len(s.sources), Errors: []*ble.Error{}}
	if keep && !registry.life.Ended() {
		s.expiry.Reset(keptFor)
	} else {
		registry.forgetLocked(s)
	}
	registry.mu.Unlock()
	if !keep {
		cleanup.Errors = registry.unsubscribe(ctx, s, errFinished)
		cleanup.FailureCount = len(cleanup.Errors)
		cleanup.StoppedCount = cleanup.StartedCount - cleanup.FailureCount
		cleanup.OK = cleanup.FailureCount == 0
	}
	return cleanup
}

// Abandon is Leave for a call that has failed. The stream lives on only if an earlier result gave out its cursor.
func (r *Reader) Abandon(ctx context.Context) { r.Leave(ctx, r.resumed) }
