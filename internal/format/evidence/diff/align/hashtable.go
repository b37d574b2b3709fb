package align

import "slices"

// notFound is the index of a key that is not there.
const notFound = -1

// hashTable finds where a key first occurs in a sequence. It stores only that index, and the caller compares keys
// where they lie in the sequence. A Go map has to hold the keys too, and takes several times the memory.
type hashTable struct {
	// slots holds 1 plus an index, or 0 if it is empty. A key goes in the first empty slot from its hash onwards.
	slots []int32
}

// reset empties the table, and makes room for a number of keys.
func (t *hashTable) reset(keys int) {
	// A third of the slots stay empty, which keeps searches short. Their number is odd, so that all the bits of a
	// hash help to choose one.
	size := (keys + keys/2 + 1) | 1
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
}

// add notes that a key is at index, and returns the first index that was noted for it. isKey reports whether the same
// key is at another index.
func (t *hashTable) add(hash uint64, index int, isKey func(index int) bool) (first int) {
	slot := t.slotOf(hash, isKey)
	if t.slots[slot] == 0 {
		t.slots[slot] = int32(index + 1)
	}
	return int(t.slots[slot]) - 1
}

// find returns the first index that was noted for a key, or notFound.
func (t *hashTable) find(hash uint64, isKey func(index int) bool) (first int) {
	return int(t.slots[t.slotOf(hash, isKey)]) - 1
}

// slotOf returns the slot that has a key, or else the empty slot where it belongs.
func (t *hashTable) slotOf(hash uint64, isKey func(index int) bool) int {
	slot := int(hash % uint64(len(t.slots)))
	for t.slots[slot] != 0 && !isKey(int(t.slots[slot])-1) {
		slot = (slot + 1) % len(t.slots)
	}
	return slot
}
