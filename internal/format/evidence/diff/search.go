package diff

import "slices"

// searcher finds shortest edit scripts by the greedy method of Myers, "An O(ND) Difference
// Algorithm and Its Variations" (1986). Diagonal k is the points whose before - after is k.
type searcher struct {
	// furthest has a row for each number of edits d, and in it the furthest place in the
	// earlier stream that d edits reach on diagonals -d, -d+2, ... d.
	furthest []int32
}

// reach is -1 for a diagonal that so few edits cannot reach.
func (s *searcher) reach(edits, diagonal int) int {
	if diagonal < -edits || diagonal > edits {
		return -1
	}
	return int(s.furthest[edits*(edits+1)/2+(diagonal+edits)/2])
}

// explore looks for the end of both streams within limit edits. Failing that, it returns
// the most promising point that limit edits reach.
func (s *searcher) explore(a, b []symbol, limit int) (end point, edits int, arrived bool) {
	s.furthest = append(s.furthest[:0], int32(commonPrefix(a, b)))
	last := len(a) - len(b)
	for ; (edits-last)%2 != 0 || s.reach(edits, last) < len(a); edits++ {
		if edits == limit {
			return s.mostPromising(a, b, limit), limit, false
		}
		s.extend(a, b, edits+1)
	}
	return point{len(a), len(b)}, edits, true
}

// extend adds the row for one more edit. It may step past the end of a stream, where nothing matches.
func (s *searcher) extend(a, b []symbol, edits int) {
	start := len(s.furthest)
	s.furthest = slices.Grow(s.furthest, edits+1)[:start+edits+1]
	previous, row := s.furthest[start-edits:start], s.furthest[start:]
	byRemoval := 0
	for i := range row {
		x := byRemoval
		if i < len(previous) {
			x, byRemoval = max(x, int(previous[i])), int(previous[i])+1
		}
		for y := x + edits - 2*i; x < len(a) && y < len(b) && a[x] == b[y]; y++ {
			x++
		}
		row[i] = int32(x)
	}
}

// mostPromising is the furthest point. Among near ties it prefers the one that evens out what
// remains; any more weight on that would pull the path away from sparse matches.
func (s *searcher) mostPromising(a, b []symbol, edits int) (best point) {
	const progressWeight = 16
	promise := func(p point) int {
		surplus := len(a) - p.before - (len(b) - p.after)
		return progressWeight*(p.before+p.after) - max(surplus, -surplus)
	}
	for diagonal := -edits; diagonal <= edits; diagonal += 2 {
		x := min(s.reach(edits, diagonal), len(a), len(b)+diagonal)
		if p := (point{x, x - diagonal}); p.before >= 0 && p.after >= 0 && promise(p) >= promise(best) {
			best = p
		}
	}
	return best
}

// retrace follows the last exploration back from end, which took edits to reach. It appends
// the matches along the first wanted edits, moved by origin, and returns where those edits lead.
func (s *searcher) retrace(matches []match, a, b []symbol, origin, end point, edits, wanted int) ([]match, point) {
	first, at := len(matches), end
	var stop *point
	for {
		from := at
		for at.before > 0 && at.after > 0 && a[at.before-1] == b[at.after-1] {
			at = at.plus(point{-1, -1})
		}
		done := at.before == 0 || at.after == 0
		if stop == nil && (edits <= wanted || done) {
			stop = new(from)
		}
		if stop != nil && from != at {
			matches = append(matches, match{origin.plus(at), from.before - at.before})
		}
		// Of equally short scripts, the one with a replacement reads as fewer changes.
		switch diagonal := at.before - at.after; {
		case done:
			slices.Reverse(matches[first:])
			return matches, *stop
		case s.reach(edits-2, diagonal) >= at.before-1:
			at, edits = at.plus(point{-1, -1}), edits-2
		case s.reach(edits-1, diagonal-1) >= at.before-1:
			at.before, edits = at.before-1, edits-1
		default:
			at.after, edits = at.after-1, edits-1
		}
	}
}

// lookahead is how many edits matchByLookahead explores at once, and so its cost for each value.
const lookahead = 64

// matchByLookahead appends matches, moved by origin. It explores a little way at a time, and
// keeps the first half of each path: the last edits were chosen with no sight of what follows.
func (s *searcher) matchByLookahead(matches []match, a, b []symbol, origin point) []match {
	for len(a) > 0 && len(b) > 0 {
		end, edits, _ := s.explore(a, b, lookahead)
		wanted := lookahead / 2
		if end.before == len(a) || end.after == len(b) {
			wanted = edits
		}
		matches, end = s.retrace(matches, a, b, origin, end, edits, wanted)
		a, b, origin = a[end.before:], b[end.after:], origin.plus(end)
	}
	return matches
}
