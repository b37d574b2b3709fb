package align

import (
	"math/rand/v2"
	"slices"
)

// keepByAnchors aligns a part. At each difference it skips to the nearest anchor of the first length, and aligns what
// it skipped by the lengths that follow.
func (r *Aligner) keepByAnchors(into *Alignment, p part, lengths []int) {
	if len(lengths) == 0 {
		r.search.keepByLookahead(into, p)
		return
	}
	for len(p.a) > 0 && len(p.b) > 0 {
		anchor := r.nearestAnchor(p.a, p.b, lengths[0])
		r.keepByAnchors(into, p.upTo(anchor), lengths[1:])
		p = p.from(anchor)
		equal := commonPrefix(p.a, p.b)
		into.keep(p.origin, equal)
		p = p.from(point{equal, equal})
	}
}

// nearestAnchor returns where a and b next share length values, or else their ends. An anchor need not be unique, so
// a sequence that repeats itself has them too.
//
// It looks a short way first, and then further, so that its cost is in proportion to what it skips.
func (r *Aligner) nearestAnchor(a, b []symbol, length int) point {
	const growth = 8
	ends := point{len(a), len(b)}
	if min(len(a), len(b)) < length {
		return ends
	}
	for reach := 2 * length; ; reach *= growth {
		inA := newWindows(a[:min(reach, len(a))], length, &r.tables[0])
		inB := newWindows(b[:min(reach, len(b))], length, &r.tables[1])
		if anchor, found := firstSharedWindow(&inA, &inB); found {
			return anchor
		}
		if reach >= max(len(a), len(b)) {
			return ends
		}
	}
}

// firstSharedWindow goes along both sequences at the same pace, until one has a window that the other has had.
func firstSharedWindow(inA, inB *windows) (point, bool) {
	for start := range max(inA.count(), inB.count()) {
		if startInB := inA.visit(start, inB); startInB != notFound {
			return point{start, startInB}, true
		}
		if startInA := inB.visit(start, inA); startInA != notFound {
			return point{startInA, start}, true
		}
	}
	return point{}, false
}

// windows indexes the windows of a sequence, which are all its runs of one length, by a rolling polynomial hash.
type windows struct {
	values []symbol
	length int
	table  *hashTable
	// hash is that of the next window without its last value.
	hash uint64
	// firstWeight is what the first value of a window is multiplied by in its hash.
	firstWeight uint64
}

// hashBase is random, so that no file can be made to have windows that collide. It has no effect on the result.
var hashBase = rand.Uint64() | 1

func newWindows(values []symbol, length int, table *hashTable) windows {
	w := windows{values: values, length: length, table: table, firstWeight: hashBase}
	table.reset(w.count())
	for _, value := range values[:length-1] {
		w.hash = (w.hash + uint64(value)) * hashBase
		w.firstWeight *= hashBase
	}
	return w
}

func (w *windows) count() int { return len(w.values) - w.length + 1 }

func (w *windows) at(start int) []symbol { return w.values[start : start+w.length] }

// visit indexes the next window, which begins at start. It returns where other first had the same one, or notFound.
func (w *windows) visit(start int, other *windows) (startInOther int) {
	if start >= w.count() {
		return notFound
	}
	window := w.at(start)
	hash := (w.hash + uint64(window[w.length-1])) * hashBase
	w.hash = hash - w.firstWeight*uint64(window[0])
	w.table.add(hash, start, func(i int) bool { return slices.Equal(window, w.at(i)) })
	return other.table.find(hash, func(i int) bool { return slices.Equal(window, other.at(i)) })
}
