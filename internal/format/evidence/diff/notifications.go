package diff

import (
	"cmp"
	"slices"
	"strconv"
)

// RunHead is how many changes of each run come before the rest of any.
const RunHead = 3

// Stream is one characteristic's notifications in both captures.
type Stream struct {
	// Characteristic is the UUID, with #N after it if several that share it notified.
	Characteristic string `json:"characteristic"`
	BeforeCount    int    `json:"before_count"`
	AfterCount     int    `json:"after_count"`
	Tally

	pair keyPair
	// before and after have the place of each value among its capture's notifications.
	before, after []int32
	hunks         []hunk
}

// Run is consecutive changes of one stream: replaced values, then any that were removed or added.
type Run struct {
	Stream *Stream
	// Start counts the stream's values that precede it in the earlier capture.
	Start int
	Tally
}

func (c *Comparison) compareNotifications() {
	before, after := c.before.Notifications.IndexesByKey(), c.after.Notifications.IndexesByKey()
	// Counts follow from the values, so one that differs is not a change of its own.
	if c.before.Notifications.Len() == c.after.Notifications.Len() {
		c.Summary.Unchanged++
	}
	var search searcher
	for _, pair := range pairKeys(c, before, after) {
		s := &Stream{Characteristic: pair.id, pair: pair}
		if pair.before != nil {
			s.before = before[*pair.before]
		}
		if pair.after != nil {
			s.after = after[*pair.after]
		}
		s.BeforeCount, s.AfterCount = len(s.before), len(s.after)
		s.hunks = search.align(c.symbols(s))
		s.Tally = tallyOf(s.hunks...)
		c.Streams = append(c.Streams, s)

		// A notification is two fields: its characteristic and its value.
		c.Summary.Unchanged += 2*(s.BeforeCount-s.Removed) - s.Changed
		if s.BeforeCount == s.AfterCount {
			c.Summary.Unchanged++
		}
		c.Summary.add(s.Tally)
	}
	slices.SortStableFunc(c.Streams, func(a, b *Stream) int { return cmp.Compare(min(b.Sum(), 1), min(a.Sum(), 1)) })
}

// runHeads takes the streams in turn, so that a noisy one does not crowd out the others.
func (c *Comparison) runHeads(yield func(Change) bool) {
	streams := slices.Clone(c.Streams)
	for turn := 0; len(streams) > 0; turn++ {
		streams = slices.DeleteFunc(streams, func(s *Stream) bool { return turn == len(s.hunks) })
		for _, s := range streams {
			for offset := range min(s.hunks[turn].size(), RunHead) {
				if !yield(c.notificationChange(s, s.hunks[turn], offset)) {
					return
				}
			}
		}
	}
}

func (c *Comparison) runTails(yield func(Change) bool) {
	for _, s := range c.Streams {
		for _, h := range s.hunks {
			for offset := RunHead; offset < h.size(); offset++ {
				if !yield(c.notificationChange(s, h, offset)) {
					return
				}
			}
		}
	}
}

// notificationChange has the index of the earlier capture in its path, unless it is an addition.
func (c *Comparison) notificationChange(s *Stream, h hunk, offset int) Change {
	change := Change{Run: &Run{s, h.before, tallyOf(h)}, Offset: offset}
	var place int
	if offset < h.afterLength {
		place = int(s.after[h.after+offset])
		change.After = c.after.value(*s.pair.after, c.after.Notifications.Value(place))
	}
	if offset < h.beforeLength {
		place = int(s.before[h.before+offset])
		change.Before = c.before.value(*s.pair.before, c.before.Notifications.Value(place))
	}
	change.Place = Place{Notifications, "/notifications/sequence", s.pair.subject}.below(strconv.Itoa(place))
	switch {
	case change.Before == nil:
		change.After.JSON = withKey(*s.pair.after, object{"value": change.After.Data})
	case change.After == nil:
		change.Before.JSON = withKey(*s.pair.before, object{"value": change.Before.Data})
	default:
		change.Place = change.below("value")
	}
	return change
}
