package diff

import (
	"bytes"
	"hash/maphash"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// symbol is a number that stands for a notification's value, so that comparing two values costs the same however
// long they are. Equal values have equal symbols.
type symbol int32

// onlyAfter is the symbol of every value that the earlier stream does not have.
const onlyAfter symbol = 0

// symbols returns the values of a stream in the earlier capture and in the later one, as symbols.
func (c *Comparison) symbols(s *Stream) (before, after []symbol) {
	table := newSymbolTable(&c.before.Notifications, len(s.before))
	before = make([]symbol, len(s.before))
	for i, index := range s.before {
		before[i] = table.add(int(index))
	}
	after = make([]symbol, len(s.after))
	for i, index := range s.after {
		after[i] = table.lookUp(c.after.Notifications.Value(int(index)))
	}
	return before, after
}

// symbolTable gives symbols to the values of one stream of the earlier capture. A value's symbol is 1 plus the index
// of the first notification that has it.
//
// It is a hash table with linear probing. A Go map would copy every value for its key, and take over ten times the
// memory. This table needs no keys, because a symbol says where in the capture its value is.
type symbolTable struct {
	notifications *evidence.Notifications
	seed          maphash.Seed
	// slots holds onlyAfter where it is empty. Over a third of it always is, which keeps searches short.
	slots []symbol
}

func newSymbolTable(notifications *evidence.Notifications, maxValues int) *symbolTable {
	return &symbolTable{notifications, maphash.MakeSeed(), make([]symbol, maxValues+maxValues/2+1)}
}

// add returns the symbol of the notification at index, and assigns one if its value is new.
func (t *symbolTable) add(index int) symbol {
	slot := t.slotOf(t.notifications.Value(index))
	if t.slots[slot] == onlyAfter {
		t.slots[slot] = symbol(index + 1)
	}
	return t.slots[slot]
}

// lookUp returns the symbol of a value, which is onlyAfter if it was never added.
func (t *symbolTable) lookUp(value []byte) symbol { return t.slots[t.slotOf(value)] }

// slotOf returns the slot that has the symbol of value, or else the empty slot where it belongs.
func (t *symbolTable) slotOf(value []byte) int {
	slot := int(maphash.Bytes(t.seed, value) % uint64(len(t.slots)))
	for t.slots[slot] != onlyAfter && !bytes.Equal(value, t.notifications.Value(int(t.slots[slot])-1)) {
		slot = (slot + 1) % len(t.slots)
	}
	return slot
}
