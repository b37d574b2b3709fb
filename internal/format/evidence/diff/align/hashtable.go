package align

import "slices"

// notFound is the index of a key that is not there.
const notFound = -1

// hashTable finds where a key first occurs in a sequence. It stores only that index, and the caller compares keys
// where they lie in the sequence. A Go map has to hold the keys too, and takes several times the memory.
//
// A key goes in the first empty slot from its hash onwards. Each slot is an entry in both tags and indexes.
type hashTable struct {
	// tags has a few bits of each key's hash, which rule out most other keys without comparing them.
	tags    []uint8
	indexes []int32
}

// emptyTag marks an empty slot. tagOf never returns it.
const emptyTag = 0

func tagOf(hash uint64) uint8 { return uint8(hash>>56) | 1 }

// reset empties the table, and makes room for a number of keys.
func (t *hashTable) reset(keys int) {
	// A fifth of the slots stay empty, which keeps searches short. Their number is odd, so that all the bits of a
	// hash help to choose one.
	size := (keys + keys/4 + 1) | 1
	t.indexes = slices.Grow(t.indexes[:0], size)[:size]
	t.tags = slices.Grow(t.tags[:0], size)[:size]
	clear(t.tags)
}

// add notes that a key is at index, and returns the first index that was noted for it. isKey reports whether the same
// key is at another index.
func (t *hashTable) add(hash uint64, index int, isKey func(index int) bool) (first int) {
	slot, found := t.slotOf(hash, isKey)
	if !found {
		t.tags[slot] = tagOf(hash)
		t.indexes[slot] = int32(index)
	}
	return int(t.indexes[slot])
}

// find returns the first index that was noted for a key, or notFound.
func (t *hashTable) find(hash uint64, isKey func(index int) bool) (first int) {
	if slot, found := t.slotOf(hash, isKey); found {
		return int(t.indexes[slot])
	}
	return notFound
}

// slotOf returns the slot that has a key, or else the empty slot where it belongs.
func (t *hashTable) slotOf(hash uint64, isKey func(index int) bool) (slot int, found bool) {
	slot = int(hash % uint64(len(t.tags)))
	for t.tags[slot] != emptyTag {
		if t.tags[slot] == tagOf(hash) && isKey(int(t.indexes[slot])) {
			return slot, true
		}
		slot++
		if slot == len(t.tags) {
			slot = 0
		}
	}
	return slot, false
}
