// Package stream buffers notifications. A stream is the subscriptions that one call began, and the bounded buffer that
// they feed. It can outlive that call and the connection, so that a later call can go on reading from a cursor.
package stream

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/support/backlog"
)

// Origin is the call that began a stream.
type Origin struct {
	// Credential is the only credential that may read the stream.
	Credential string
	Owner      bool
	// IsExchange says that the call listens for the reply to a write.
	IsExchange bool
	Session    *session.Session
	Table      *ble.Table
	// Recording and Player are nil for a live device. A recording's values come from its player, not from the buffer.
	Recording ble.Recording
	Player    ble.Player
	// LinkListened is passed to the player: see ble.Span.
	LinkListened *time.Duration
}

type stream struct {
	backlog.Buffer[Entry]
	id     string
	origin Origin
	// played is how far a recording's time has come, as a time.Duration.
	played atomic.Int64
	// live counts the sources that are not lost, and one more while they are being added.
	live atomic.Int32

	// The registry's mutex guards the rest.
	sources []*Source
	readers int
	expiry  *time.Timer
}

// Entry is one notification.
type Entry struct {
	At     time.Time
	Source *Source
	Value  []byte
	// droppedBefore counts the values that were lost on their way here, just before this one.
	droppedBefore int
}

// Size implements backlog.Item.
func (e Entry) Size() int { return len(e.Value) }

// Source is one characteristic of a stream.
type Source struct {
	Characteristic *ble.Characteristic
	// UUID is the characteristic's UUID, as text. Selector is empty unless the device has that UUID more than once.
	UUID, Selector string
	// Decode returns nil for a value whose meaning is not known.
	Decode func(value []byte) *decode.Value

	subscription *link.Subscription
	removedAt    atomic.Pointer[time.Time]
}

// RemovedAt is when a change of the device's table ended the subscription, or nil if none has.
func (s *Source) RemovedAt() *time.Time { return s.removedAt.Load() }

// feed is the ble.Listener that puts one source's values in its stream.
type feed struct {
	stream  *stream
	source  *Source
	lost    atomic.Bool
	dropped atomic.Int64
}

func (f *feed) Notify(at time.Time, value []byte) {
	if f.stream.origin.Player == nil {
		f.stream.Add(Entry{at, f.source, value, int(f.dropped.Swap(0))})
	}
}

func (f *feed) Dropped(count int) { f.dropped.Add(int64(count)) }

func (f *feed) Lost(err error) {
	if errors.Is(err, ble.ErrTableChanged) {
		f.source.removedAt.CompareAndSwap(nil, new(time.Now()))
	}
	if !f.lost.Swap(true) {
		f.stream.loseOne(err)
	}
}

// loseOne ends the stream when its last source is lost.
func (s *stream) loseOne(cause error) {
	if s.live.Add(-1) == 0 {
		s.End(cause)
	}
}

// Why a stream has ended.
var (
	errReplaced  = errors.New("a newer subscription took its place")
	errFinished  = errors.New("listening is over")
	errNoSources = errors.New("no subscription is left")
)
