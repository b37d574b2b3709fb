package stream

import (
	"slices"
	"sync"
	"time"
)

// A buffer that passes either bound drops its oldest values, and counts them.
const (
	maxBufferedValues = 16_384
	maxBufferedBytes  = 2 << 20
)

// buffer holds the latest notifications. Each has a position, which counts from 0 and never changes. Adding never
// blocks: a full buffer drops its oldest values, and a reader can tell how many from the gap in positions.
type buffer struct {
	mu      sync.Mutex
	entries []Entry
	// first is the position of entries[0].
	first uint64
	bytes int
	// ended is why nothing more will be added.
	ended error
	// changed is made for a reader that has to wait, and closed to wake it.
	changed chan struct{}
}

// Entry is one notification.
type Entry struct {
	At     time.Time
	Source *Source
	Value  []byte
	// droppedBefore counts the values that were lost on their way here, just before this one.
	droppedBefore int
}

// batch is the entries that a reader gets from one call to from.
type batch struct {
	entries []Entry
	// start is the position of entries[0], which is past the one asked for if values were dropped.
	start uint64
	// If there are no entries, either ended is set, or changed is closed when the buffer next changes.
	ended   error
	changed <-chan struct{}
}

func (b *buffer) add(e Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended != nil {
		return
	}
	b.entries = append(b.entries, e)
	b.bytes += len(e.Value)
	for len(b.entries) > maxBufferedValues || b.bytes > maxBufferedBytes {
		b.bytes -= len(b.entries[0].Value)
		b.entries[0] = Entry{}
		b.entries = b.entries[1:]
		b.first++
	}
	b.wakeLocked()
}

// end marks the buffer as ended. Its values can still be read. Only the first cause is kept.
func (b *buffer) end(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended == nil {
		b.ended = cause
	}
	b.wakeLocked()
}

// discard ends the buffer and drops its values, because the reader is no longer allowed to have them.
func (b *buffer) discard(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.first += uint64(len(b.entries))
	b.entries, b.bytes = nil, 0
	b.ended = cause
	b.wakeLocked()
}

func (b *buffer) wakeLocked() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// state returns the position that the next value will have, and why none will come, if so.
func (b *buffer) state() (next uint64, ended error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.first + uint64(len(b.entries)), b.ended
}

// from returns a batch that starts at position, which must not be beyond the position of the next value.
func (b *buffer) from(position uint64) batch {
	const largestBatch = 512
	b.mu.Lock()
	defer b.mu.Unlock()
	start := max(position, b.first)
	if rest := b.entries[start-b.first:]; len(rest) > 0 {
		return batch{entries: slices.Clone(rest[:min(len(rest), largestBatch)]), start: start}
	}
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return batch{start: start, ended: b.ended, changed: b.changed}
}
