package diff

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence/diff/align"
)

// RunHead is the length of a run's head. The heads of all runs are listed before the rest of any run.
const RunHead = 3

// Stream is one characteristic's notifications in both captures.
type Stream struct {
	// Characteristic is the UUID, with #N after it if several that share it notified.
	Characteristic string `json:"characteristic"`
	BeforeCount    int    `json:"before_count"`
	AfterCount     int    `json:"after_count"`
	Tally
	// Ignored says that its values do not count, so that the tally is zero.
	Ignored bool `json:"ignored,omitempty"`

	pair keyPair
	// before and after have the index of each value among all the notifications of its capture.
	before, after []int32
	alignment     *align.Alignment
}

// Run is consecutive changes of one stream: replaced values, then any that were removed or added.
type Run struct {
	Stream *Stream
	// Start is the number of the stream's values that come before the run in the earlier capture.
	Start int
	Tally
}

func (c *Comparison) compareNotifications() {
	// BLEA's tree has the counts as fields. A count that differs is not a change here, because it follows from the
	// values that were added or removed.
	if c.before.Notifications.Len() == c.after.Notifications.Len() {
		c.Summary.Unchanged++
	}
	before, after := c.before.Notifications.IndexesByKey(), c.after.Notifications.IndexesByKey()
	var aligner align.Aligner
	for _, pair := range pairKeys(c, before, after) {
		s := &Stream{Characteristic: pair.id, pair: pair}
		if pair.before != nil {
			s.before = before[*pair.before]
		}
		if pair.after != nil {
			s.after = after[*pair.after]
		}
		s.BeforeCount, s.AfterCount = len(s.before), len(s.after)
		c.compareRate(s)
		c.align(&aligner, s)
		if ignored := cmp.Or(c.ignoringValues(pair.before, pair.after), c.covering(sequencePath)); ignored != nil {
			ignored.ChangeCount += s.Sum()
			s.Ignored, s.before, s.after = true, nil, nil
		}
		if s.Ignored || c.dropIgnoredChanges(s) {
			c.align(&aligner, s)
		}
		c.addStream(s)
	}
	c.noticeNotifications()
	// Streams with changes go first.
	slices.SortStableFunc(c.Streams, func(a, b *Stream) int { return cmp.Compare(min(b.Sum(), 1), min(a.Sum(), 1)) })
}

// align sets a stream's alignment and tally.
func (c *Comparison) align(aligner *align.Aligner, s *Stream) {
	s.alignment, s.Tally = aligner.Align(c.before.sequence(s.before), c.after.sequence(s.after)), Tally{}
	for hunk := range s.alignment.Hunks() {
		s.add(tallyOf(hunk))
	}
}

// sequence is the values of the notifications at the indexes.
func (s *side) sequence(indexes []int32) align.Sequence {
	value := func(i int) []byte { return s.Notifications.Value(int(indexes[i])) }
	return align.Sequence{Len: len(indexes), Value: value}
}

// tallyOf counts a hunk's changes by kind. A replaced value is one change.
func tallyOf(h align.Hunk) Tally {
	replaced := min(h.BeforeLength, h.AfterLength)
	return Tally{Added: h.AfterLength - replaced, Removed: h.BeforeLength - replaced, Changed: replaced}
}

func (c *Comparison) addStream(s *Stream) {
	c.Streams = append(c.Streams, s)
	c.Summary.add(s.Tally)
	// A notification is two fields, its characteristic and its value, and a change is only to the value.
	c.Summary.Unchanged += 2*(len(s.before)-s.Removed) - s.Changed
	if s.BeforeCount == s.AfterCount {
		c.Summary.Unchanged++
	}
}

// runHeads yields the head of each run. The streams take turns, so that a noisy one does not crowd out the others.
func (c *Comparison) runHeads(yield func(Change) bool) {
	queue := slices.Clone(c.Streams)
	lastHunk := map[*Stream]align.Hunk{}
	for len(queue) > 0 {
		s := queue[0]
		queue = queue[1:]
		hunk, found := s.alignment.HunkAfter(lastHunk[s])
		if !found {
			continue
		}
		for offset := range min(hunk.Changes(), RunHead) {
			if !yield(c.notificationChange(s, hunk, offset)) {
				return
			}
		}
		lastHunk[s] = hunk
		queue = append(queue, s)
	}
}

// runTails yields what follows the head of each run.
func (c *Comparison) runTails(yield func(Change) bool) {
	for _, s := range c.Streams {
		for hunk := range s.alignment.Hunks() {
			for offset := RunHead; offset < hunk.Changes(); offset++ {
				if !yield(c.notificationChange(s, hunk, offset)) {
					return
				}
			}
		}
	}
}

// notificationPlace returns the place of the change at an offset in a hunk. Its path has the notification's index in
// the earlier capture, or in the later one if it was added.
func notificationPlace(s *Stream, h align.Hunk, offset int) Place {
	at := Place{Notifications, sequencePath, s.pair.subject}
	switch {
	case offset >= h.BeforeLength:
		return at.below(strconv.Itoa(int(s.after[h.AfterStart+offset])))
	case offset >= h.AfterLength:
		return at.below(strconv.Itoa(int(s.before[h.BeforeStart+offset])))
	default:
		return at.below(strconv.Itoa(int(s.before[h.BeforeStart+offset])), "value")
	}
}

// notificationChange returns the change at an offset in a hunk.
func (c *Comparison) notificationChange(s *Stream, h align.Hunk, offset int) Change {
	change := Change{Place: notificationPlace(s, h, offset), Run: &Run{s, h.BeforeStart, tallyOf(h)}, Offset: offset}
	if offset < h.AfterLength {
		index := int(s.after[h.AfterStart+offset])
		change.After = c.after.value(*s.pair.after, c.after.Notifications.Value(index))
	}
	if offset < h.BeforeLength {
		index := int(s.before[h.BeforeStart+offset])
		change.Before = c.before.value(*s.pair.before, c.before.Notifications.Value(index))
	}
	switch {
	case change.Before == nil:
		change.After.JSON = s.pair.after.AddTo(object{"value": change.After.Data})
	case change.After == nil:
		change.Before.JSON = s.pair.before.AddTo(object{"value": change.Before.Data})
	}
	return change
}
