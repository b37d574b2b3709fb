package align

import "slices"

// search finds the fewest edits that turn one sequence into another, by the greedy method of Myers, "An O(ND)
// Difference Algorithm and Its Variations" (1986). As in that paper, diagonal k is the points where before - after is
// k. A removal moves to diagonal k+1, an addition to k-1, and equal values move along a diagonal at no cost.
type search struct {
	// furthest has a row for each number of edits d, one row after another. Row d has d+1 entries, for the diagonals
	// -d, -d+2, ... d. Each is the furthest index in the earlier sequence that d edits reach on that diagonal.
	furthest []int32
}

// rowStart is the index in furthest of the row for a number of edits.
func rowStart(edits int) int { return edits * (edits + 1) / 2 }

// reach looks up an entry of furthest. It is -1 for a diagonal that so few edits cannot reach.
func (s *search) reach(edits, diagonal int) int {
	if diagonal < -edits || diagonal > edits {
		return -1
	}
	return int(s.furthest[rowStart(edits)+(diagonal+edits)/2])
}

// explore looks for a path to the end of both sequences with at most limit edits. If there is none, it returns the
// most promising point that limit edits reach.
func (s *search) explore(a, b []symbol, limit int) (end point, edits int, arrived bool) {
	s.furthest = slices.Grow(s.furthest[:0], rowStart(limit+1))
	s.furthest = append(s.furthest, int32(commonPrefix(a, b)))
	endDiagonal := len(a) - len(b)
	for edits = 0; ; edits++ {
		rowHasEndDiagonal := (edits-endDiagonal)%2 == 0
		if rowHasEndDiagonal && s.reach(edits, endDiagonal) >= len(a) {
			return point{len(a), len(b)}, edits, true
		}
		if edits == limit {
			return s.mostPromising(a, b, limit), limit, false
		}
		s.addRow(a, b, edits+1)
	}
}

// addRow adds the row for a number of edits. An entry may be past the end of a sequence, where nothing is equal.
func (s *search) addRow(a, b []symbol, edits int) {
	s.furthest = s.furthest[:rowStart(edits+1)]
	previous, row := s.furthest[rowStart(edits-1):rowStart(edits)], s.furthest[rowStart(edits):]
	for i := range row {
		// Come from whichever neighbouring diagonal leads further, and then pass over equal values.
		x := 0
		if i > 0 {
			x = int(previous[i-1]) + 1 // by a removal
		}
		if i < len(previous) {
			x = max(x, int(previous[i])) // by an addition
		}
		diagonal := 2*i - edits
		for y := x - diagonal; x < len(a) && y < len(b) && a[x] == b[y]; y++ {
			x++
		}
		row[i] = int32(x)
	}
}

// mostPromising returns the furthest point that a number of edits reach. Among points that are nearly as far, it
// prefers the one that leaves remainders of the most equal length. That counts for little, because more would pull
// the path away from equal values where those are few.
func (s *search) mostPromising(a, b []symbol, edits int) (best point) {
	const progressWeight = 16
	promise := func(p point) int {
		surplus := (len(a) - p.before) - (len(b) - p.after)
		return progressWeight*(p.before+p.after) - max(surplus, -surplus)
	}
	for diagonal := -edits; diagonal <= edits; diagonal += 2 {
		x := min(s.reach(edits, diagonal), len(a), len(b)+diagonal)
		p := point{x, x - diagonal}
		if p.before >= 0 && p.after >= 0 && promise(p) >= promise(best) {
			best = p
		}
	}
	return best
}

// retrace follows the last exploration of p back from end, which took a number of edits to reach. It keeps the equal
// values along the first wanted edits of that path, and returns the point that those edits lead to.
func (s *search) retrace(into *Alignment, p part, end point, edits, wanted int) (wantedEnd point) {
	at := end
	keeping := false
	for {
		runEnd := at
		for at.before > 0 && at.after > 0 && p.a[at.before-1] == p.b[at.after-1] {
			at = at.forward(-1)
		}
		atStart := at.before == 0 || at.after == 0
		if !keeping && (edits <= wanted || atStart) {
			keeping = true
			wantedEnd = runEnd
		}
		if keeping {
			into.keep(p.origin.plus(at), runEnd.before-at.before)
		}
		if atStart {
			return wantedEnd
		}
		at, edits = s.stepBack(at, edits)
	}
}

// stepBack undoes the change that led to a point, and returns the point and the number of edits before it.
func (s *search) stepBack(at point, edits int) (point, int) {
	diagonal := at.before - at.after
	switch {
	// A replacement comes first. It is two edits, but it is reported as one change.
	case s.reach(edits-2, diagonal) >= at.before-1:
		return at.forward(-1), edits - 2
	case s.reach(edits-1, diagonal-1) >= at.before-1: // a removal
		return point{at.before - 1, at.after}, edits - 1
	default: // an addition
		return point{at.before, at.after - 1}, edits - 1
	}
}

// lookahead is how many edits keepByLookahead explores at once. Its cost for each value grows with this.
const lookahead = 64

// keepByLookahead aligns a part by exploring a little way at a time. It takes only the first half of each path,
// because the last edits were chosen without seeing what follows them.
func (s *search) keepByLookahead(into *Alignment, p part) {
	for len(p.a) > 0 && len(p.b) > 0 {
		end, edits, _ := s.explore(p.a, p.b, lookahead)
		wanted := lookahead / 2
		if end.before == len(p.a) || end.after == len(p.b) {
			wanted = edits
		}
		p = p.from(s.retrace(into, p, end, edits, wanted))
	}
}
