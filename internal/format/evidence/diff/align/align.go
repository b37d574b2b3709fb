// Package align lines up two sequences of values, as a text diff lines up lines, to find which values were removed,
// added or replaced. Its time and memory are in proportion to the sequences' lengths, whatever they hold.
package align

// exactEdits is the most edits for which an alignment is sure to keep as many values as can be kept. An edit is one
// removal or one addition, so a replacement is two.
const exactEdits = 1000

// anchorLengths are the lengths of the anchors to look for. An anchor is a run of values that both sequences have,
// and it shows where they are in step again after a gap. In a sequence that stays on a few values, only a long anchor
// is reliable. In one that loses many values, only short anchors occur.
var anchorLengths = []int{512, 16}

// Sequence is a list of values. Value is only called with an index from 0 to Len-1.
type Sequence struct {
	Len   int
	Value func(i int) []byte
}

// Aligner aligns sequences, and reuses its memory from one pair to the next. Its zero value is ready to use.
type Aligner struct {
	// before and after are the sequences as symbols.
	before, after []symbol
	// tables serve first to give values their symbols, and then to find anchors.
	tables [2]hashTable
	search search
}

// Align returns an alignment that turns before into after.
func (r *Aligner) Align(before, after Sequence) *Alignment {
	r.assignSymbols(before, after)
	return r.alignSymbols(r.before, r.after)
}

// alignSymbols finds the best alignment if that needs at most exactEdits. Past that it could take quadratic time, so
// this tries a few linear methods and takes the best result, because each of them does badly on some sequences.
func (r *Aligner) alignSymbols(a, b []symbol) *Alignment {
	mostKept := min(len(a), countShared(b))
	best := newAlignment(len(a), len(b))
	keepEqualInPlace(best, a, b)
	if best.kept == mostKept {
		return best
	}

	if end, edits, arrived := r.search.explore(a, b, exactEdits); arrived {
		exact := newAlignment(len(a), len(b))
		r.search.retrace(exact, part{a: a, b: b}, end, edits, edits)
		return exact
	}

	// The last try has no anchor lengths left, and so only looks ahead.
	for i := 0; i <= len(anchorLengths) && best.kept < mostKept; i++ {
		candidate := newAlignment(len(a), len(b))
		r.keepByAnchors(candidate, part{a: a, b: b}, anchorLengths[i:])
		if candidate.betterThan(best) {
			best = candidate
		}
	}
	return best
}

// countShared counts the values of the later sequence that the earlier one also has.
func countShared(after []symbol) (count int) {
	for _, value := range after {
		if value != onlyAfter {
			count++
		}
	}
	return count
}

// keepEqualInPlace keeps the values that are equal and at the same index in both sequences.
func keepEqualInPlace(into *Alignment, a, b []symbol) {
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			into.keep(point{i, i}, 1)
		}
	}
}

// point is an index in each of the two sequences.
type point struct{ before, after int }

func (p point) plus(q point) point { return point{p.before + q.before, p.after + q.after} }

// forward moves by n in both sequences.
func (p point) forward(n int) point { return point{p.before + n, p.after + n} }

// part is a slice of each sequence: a of the earlier one, and b of the later one.
type part struct {
	a, b []symbol
	// origin is where a and b begin in the whole sequences.
	origin point
}

func (p part) upTo(end point) part { return part{p.a[:end.before], p.b[:end.after], p.origin} }

func (p part) from(start point) part {
	return part{p.a[start.before:], p.b[start.after:], p.origin.plus(start)}
}

func commonPrefix(a, b []symbol) int {
	n := min(len(a), len(b))
	for i, value := range a[:n] {
		if value != b[i] {
			return i
		}
	}
	return n
}
