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

// buffer holds the latest notifications, each at a position that counts from 0 and
// never changes. Adding never blocks: when it is full the oldest go, and a reader
// learns how many from the positions.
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

// batch is what a reader gets.
type batch struct {
	entries []Entry
	// start is the position of entries[0], which is past the one asked for if values were dropped.
	start uint64
	// With no entries, either the buffer has ended, or changed will be closed when there is news.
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

// end keeps what the buffer holds, and the first cause that it is given.
func (b *buffer) end(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended == nil {
		b.ended = cause
	}
	b.wakeLocked()
}

// discard is end for values that their reader may no longer have.
func (b *buffer) discard(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.first += uint64(len(b.entries))
	b.entries, b.bytes, b.ended = nil, 0, cause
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

// from takes a position that is not past the next.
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
