package diff

import "slices"

// matchByAnchors appends matches, moved by origin. At each difference it skips to the nearest
// anchor of the first length, and aligns what it skipped by the lengths that follow.
func (s *searcher) matchByAnchors(matches []match, a, b []symbol, origin point, lengths []int) []match {
	if len(lengths) == 0 {
		return s.matchByLookahead(matches, a, b, origin)
	}
	for len(a) > 0 && len(b) > 0 {
		anchor := nearestAnchor(a, b, lengths[0])
		matches = s.matchByAnchors(matches, a[:anchor.before], b[:anchor.after], origin, lengths[1:])
		length := commonPrefix(a[anchor.before:], b[anchor.after:])
		matches = append(matches, match{origin.plus(anchor), length})
		end := anchor.plus(point{length, length})
		a, b, origin = a[end.before:], b[end.after:], origin.plus(end)
	}
	return matches
}

// nearestAnchor finds where the streams next share length values, or else their ends. Its
// cost is in proportion to what it skips. An anchor need not be unique, so a stream that
// repeats itself has them too.
func nearestAnchor(a, b []symbol, length int) point {
	if min(len(a), len(b)) >= length {
		inA, inB := newWindows(a, length), newWindows(b, length)
		for start := range max(len(a), len(b)) - length + 1 {
			if i, found := inA.visit(start, inB); found {
				return point{start, i}
			}
			if i, found := inB.visit(start, inA); found {
				return point{i, start}
			}
		}
	}
	return point{len(a), len(b)}
}

// windows indexes the stretches of one length in a stream, by a rolling polynomial hash.
type windows struct {
	values []symbol
	length int
	// hash is of the next window without its last value, and weight that of a window's first value.
	hash, weight uint64
	firstWith    map[uint64]int32
}

const hashBase = 0x9e3779b97f4a7c15

func newWindows(values []symbol, length int) *windows {
	w := &windows{values: values, length: length, weight: 1, firstWith: map[uint64]int32{}}
	for _, value := range values[:length-1] {
		w.hash, w.weight = w.hash*hashBase+uint64(value), w.weight*hashBase
	}
	return w
}

// visit indexes the next window, which begins at start, and looks for it among those that other has visited.
func (w *windows) visit(start int, other *windows) (twin int, found bool) {
	if start+w.length > len(w.values) {
		return 0, false
	}
	window := w.values[start : start+w.length]
	hash := w.hash*hashBase + uint64(window[w.length-1])
	w.hash = hash - w.weight*uint64(window[0])
	if _, seen := w.firstWith[hash]; !seen {
		w.firstWith[hash] = int32(start)
	}
	first, found := other.firstWith[hash]
	return int(first), found && slices.Equal(window, other.values[first:][:w.length])
}
