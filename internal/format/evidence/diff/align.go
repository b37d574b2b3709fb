package diff

// point is a place in each of two streams.
type point struct{ before, after int }

func (p point) plus(q point) point { return point{p.before + q.before, p.after + q.after} }

// match is a stretch of values that both streams keep.
type match struct {
	point
	length int
}

// hunk is the values between two matches.
type hunk struct {
	point
	beforeLength, afterLength int
}

func (h hunk) size() int { return max(h.beforeLength, h.afterLength) }

// tallyOf counts a value that gave way to another as one change.
func tallyOf(hunks ...hunk) (t Tally) {
	for _, h := range hunks {
		replaced := min(h.beforeLength, h.afterLength)
		t.add(Tally{Added: h.afterLength - replaced, Removed: h.beforeLength - replaced, Changed: replaced})
	}
	return t
}

// exactEdits is the most removals and additions for which an alignment is sure to keep as
// many values as can be kept. A replacement is one of each.
const exactEdits = 1000

// anchorLengths are the stretches of equal values that show two streams to be in step again
// after a gap. Only the longer is evidence in a stream that dwells on a few values, and only
// the shorter occurs in one that loses many.
var anchorLengths = []int{512, 16}

// align returns the hunks that turn a into b, in order.
//
// The best alignment can take quadratic time to find. Past exactEdits, this takes the best
// of a few linear methods, since each has streams that mislead it.
func (s *searcher) align(a, b []symbol) []hunk {
	shared := 0
	for _, value := range b {
		if value != onlyAfter {
			shared++
		}
	}
	best, mostKept := alignmentOf(matchByPlace(a, b), a, b), min(len(a), shared)
	if best.kept == mostKept {
		return best.hunks
	}
	if end, edits, arrived := s.explore(a, b, exactEdits); arrived {
		matches, _ := s.retrace(nil, a, b, point{}, end, edits, edits)
		return alignmentOf(matches, a, b).hunks
	}
	for i := 0; i <= len(anchorLengths) && best.kept < mostKept; i++ {
		candidate := alignmentOf(s.matchByAnchors(nil, a, b, point{}, anchorLengths[i:]), a, b)
		if candidate.kept > best.kept || candidate.kept == best.kept && candidate.changes < best.changes {
			best = candidate
		}
	}
	return best.hunks
}

type alignment struct {
	hunks         []hunk
	kept, changes int
}

func alignmentOf(matches []match, a, b []symbol) (aligned alignment) {
	var at point
	for _, m := range append(matches, match{point: point{len(a), len(b)}}) {
		if h := (hunk{at, m.before - at.before, m.after - at.after}); h.size() > 0 {
			aligned.hunks, aligned.changes = append(aligned.hunks, h), aligned.changes+h.size()
		}
		at, aligned.kept = m.plus(point{m.length, m.length}), aligned.kept+m.length
	}
	return aligned
}

// matchByPlace keeps the values that are equal where they stand.
func matchByPlace(a, b []symbol) (matches []match) {
	for i := 0; i < min(len(a), len(b)); i++ {
		if length := commonPrefix(a[i:], b[i:]); length > 0 {
			matches = append(matches, match{point{i, i}, length})
			i += length
		}
	}
	return matches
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
