// Package backlog has a bounded buffer that any number of readers follow, each from its own position.
package backlog

import (
	"slices"
	"sync"
)

// A buffer that passes either bound drops its oldest items.
const (
	MaxItems = 16_384
	maxBytes = 2 << 20
)

// Item is what a buffer holds.
type Item interface {
	// Size is how many bytes the item counts for.
	Size() int
}

// Buffer holds the latest items. Each has a position, which counts from 0 and never changes. Adding never blocks: a
// full buffer drops its oldest items, and a reader can tell how many from the gap in positions. The zero value is
// empty, and it is safe for concurrent use.
type Buffer[T Item] struct {
	mu    sync.Mutex
	items []T
	// first is the position of items[0].
	first uint64
	bytes int
	// ended is why nothing more will be added.
	ended error
	// changed is made for a reader that has to wait, and closed to wake it.
	changed chan struct{}
}

// Batch is the items that a reader gets from one call to From.
type Batch[T Item] struct {
	Items []T
	// Start is the position of Items[0], which is past the one asked for if items were dropped.
	Start uint64
	// If there are no items, either Ended is set, or Changed is closed when the buffer next changes.
	Ended   error
	Changed <-chan struct{}
}

// Add appends an item, unless the buffer has ended.
func (b *Buffer[T]) Add(item T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended != nil {
		return
	}
	b.items = append(b.items, item)
	b.bytes += item.Size()
	for len(b.items) > MaxItems || b.bytes > maxBytes {
		b.bytes -= b.items[0].Size()
		clear(b.items[:1])
		b.items = b.items[1:]
		b.first++
	}
	b.wakeLocked()
}

// End marks the buffer as ended. Its items can still be read. Only the first cause is kept.
func (b *Buffer[T]) End(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended == nil {
		b.ended = cause
	}
	b.wakeLocked()
}

// Discard ends the buffer and drops its items, for when its readers are no longer allowed to have them.
func (b *Buffer[T]) Discard(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.first += uint64(len(b.items))
	b.items, b.bytes = nil, 0
	b.ended = cause
	b.wakeLocked()
}

func (b *Buffer[T]) wakeLocked() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// State returns the position that the next item will have, and why none will come, if so.
func (b *Buffer[T]) State() (next uint64, ended error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.first + uint64(len(b.items)), b.ended
}

// From returns a batch that starts at position, which must not be beyond the position of the next item.
func (b *Buffer[T]) From(position uint64) Batch[T] {
	const largestBatch = 512
	b.mu.Lock()
	defer b.mu.Unlock()
	start := max(position, b.first)
	if rest := b.items[start-b.first:]; len(rest) > 0 {
		return Batch[T]{Items: slices.Clone(rest[:min(len(rest), largestBatch)]), Start: start}
	}
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return Batch[T]{Start: start, Ended: b.ended, Changed: b.changed}
}
