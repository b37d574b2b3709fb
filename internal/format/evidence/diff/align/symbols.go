package align

import (
	"bytes"
	"hash/maphash"
	"slices"
)

// symbol is a number that stands for a value, so that comparing two values costs the same however long they are. It
// is the index at which the earlier sequence first has the value.
type symbol int32

// onlyAfter is the symbol of every value that the earlier sequence does not have.
const onlyAfter symbol = notFound

var hashSeed = maphash.MakeSeed()

// assignSymbols sets r.before and r.after.
func (r *Aligner) assignSymbols(before, after Sequence) {
	table := &r.tables[0]
	table.reset(before.Len)
	var value []byte
	isValue := func(index int) bool { return bytes.Equal(value, before.Value(index)) }

	r.before = slices.Grow(r.before[:0], before.Len)
	for i := range before.Len {
		value = before.Value(i)
		r.before = append(r.before, symbol(table.add(maphash.Bytes(hashSeed, value), i, isValue)))
	}
	r.after = slices.Grow(r.after[:0], after.Len)
	for i := range after.Len {
		value = after.Value(i)
		r.after = append(r.after, symbol(table.find(maphash.Bytes(hashSeed, value), isValue)))
	}
}
