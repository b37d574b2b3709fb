package align

import "iter"

// Alignment says which values of two sequences are kept. The nth kept value of one is the nth kept value of the
// other, and every other value is a change.
type Alignment struct {
	lengths               point
	keptBefore, keptAfter bitSet
	kept                  int
}

// Hunk is the values between two kept ones. Those of the earlier sequence are replaced by those of the later one.
type Hunk struct {
	BeforeStart, BeforeLength int
	AfterStart, AfterLength   int
}

// Changes is the number of changes in the hunk. A replacement is one change, as is a removal or an addition.
func (h Hunk) Changes() int { return max(h.BeforeLength, h.AfterLength) }

// Hunks yields the hunks in order.
func (l *Alignment) Hunks() iter.Seq[Hunk] {
	return func(yield func(Hunk) bool) {
		h, found := l.HunkAfter(Hunk{})
		for found && yield(h) {
			h, found = l.HunkAfter(h)
		}
	}
}

// HunkAfter returns the hunk that follows previous, if there is one. After the zero Hunk comes the first.
func (l *Alignment) HunkAfter(previous Hunk) (Hunk, bool) {
	start := point{previous.BeforeStart + previous.BeforeLength, previous.AfterStart + previous.AfterLength}
	for l.keptBefore.has(start.before) && l.keptAfter.has(start.after) {
		start = start.forward(1)
	}
	end := start
	for end.before < l.lengths.before && !l.keptBefore.has(end.before) {
		end.before++
	}
	for end.after < l.lengths.after && !l.keptAfter.has(end.after) {
		end.after++
	}
	return Hunk{start.before, end.before - start.before, start.after, end.after - start.after}, end != start
}

func newAlignment(beforeLength, afterLength int) *Alignment {
	return &Alignment{
		lengths:    point{beforeLength, afterLength},
		keptBefore: newBitSet(beforeLength),
		keptAfter:  newBitSet(afterLength),
	}
}

// keep marks length values from start as kept. They must be equal in both sequences, and not be kept already.
func (l *Alignment) keep(start point, length int) {
	for i := range length {
		l.keptBefore.add(start.before + i)
		l.keptAfter.add(start.after + i)
	}
	l.kept += length
}

// betterThan prefers the alignment that keeps more values, and then the one with fewer changes.
func (l *Alignment) betterThan(other *Alignment) bool {
	if l.kept != other.kept {
		return l.kept > other.kept
	}
	return l.changes() < other.changes()
}

func (l *Alignment) changes() (count int) {
	for h := range l.Hunks() {
		count += h.Changes()
	}
	return count
}

// bitSet is a set of small numbers.
type bitSet []uint64

// newBitSet returns an empty set for the numbers from 0 to largest.
func newBitSet(largest int) bitSet { return make(bitSet, largest/64+1) }

func (s bitSet) add(n int) { s[n/64] |= 1 << (n % 64) }

func (s bitSet) has(n int) bool { return s[n/64]&(1<<(n%64)) != 0 }
