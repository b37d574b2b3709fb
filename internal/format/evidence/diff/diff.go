// Package diff finds what changed between two captures.
//
// BLEA compares captures by turning each into a JSON tree, and reports every leaf that differs by its path. This
// package gives the paths, values and counts of that tree, which its comments call "BLEA's tree", without building
// it. docs/diff.md lists the exceptions.
package diff

import (
	"cmp"
	"iter"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// Options say what counts as a change, and how to decode it.
type Options struct {
	// RSSITolerance is the largest difference in signal strength, in dBm, that does not count as a change.
	RSSITolerance float64
	// Reading decodes a characteristic that a device's profile knows, and Advertised decodes an advertisement. Either
	// may be nil.
	Reading    func(ble.Advertisement, *ble.Table, *ble.Characteristic) func([]byte) *decode.Value
	Advertised func(ble.Advertisement) []*decode.Value
	// Ignore has patterns for what is no change: paths, keywords, and characteristics whose values do not count.
	Ignore []string
	// Selects reports whether a pattern names a characteristic. If it is nil, only the name that a change shows does.
	Selects func(pattern string, table *ble.Table, char *ble.Characteristic) bool
}

// Tally counts changes.
type Tally struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Changed int `json:"changed"`
}

// Sum is the number of changes of every kind.
func (t Tally) Sum() int { return t.Added + t.Removed + t.Changed }

func (t *Tally) add(other Tally) {
	t.Added += other.Added
	t.Removed += other.Removed
	t.Changed += other.Changed
}

// Summary counts every change, and the fields that are equal.
type Summary struct {
	Tally
	Unchanged int `json:"unchanged"`
	Total     int `json:"total"`
}

// Comparison is what differs between two captures.
type Comparison struct {
	Summary Summary
	// Streams has each characteristic that notified, those with changes first.
	Streams []*Stream
	// NotCompared names what was left out because one capture is partial, and could not have seen it. It also
	// names a beacon's later advertisements, a rate with too few values, and what a lost link kept from both captures.
	NotCompared []string
	// LinkChanges has those of the MTU and of losing the link first, and then those of rates.
	LinkChanges []LinkChange
	// Ignored has an entry for each of the options' patterns.
	Ignored []*Ignored

	before, after *side
	// fieldChanges has every change except those of notifications. There may be millions of those, so Changes makes
	// each only when it is asked for.
	fieldChanges []Change
}

// SameDevice reports whether two captures have the same identifier. Its spelling, and any bridge's tag on it, make
// no difference.
func SameDevice(before, after *evidence.Capture) bool {
	return ble.OwnID(before.Device.Identifier) == ble.OwnID(after.Device.Identifier)
}

// Compare finds the changes. It takes time in proportion to the size of the captures, whatever they hold.
func Compare(before, after *evidence.Capture, options Options) *Comparison {
	c := &Comparison{before: newSide(before, options), after: newSide(after, options)}
	hiddenBefore := c.before.hideUnseenBy(c.after)
	hiddenAfter := c.after.hideUnseenBy(c.before)
	c.NotCompared = slices.Concat(hiddenBefore, hiddenAfter)
	for _, pattern := range options.Ignore {
		c.addPattern(pattern)
	}
	c.compareMTUs()
	c.compareLosses()
	c.compareAdvertisements(options)
	c.compareTables() // this also pairs the characteristics, which the steps below rely on
	c.compareReads()
	c.compareFailures()
	c.compareNotifications()
	slices.SortStableFunc(c.fieldChanges, func(a, b Change) int { return cmp.Compare(a.Section, b.Section) })
	c.Summary.Total = c.Summary.Sum() + c.Summary.Unchanged
	return c
}

// Changes yields every change, the most useful first, because a caller may list only some. First comes everything but
// notifications, then the head of each run of changed notifications, and then the rest of each run.
func (c *Comparison) Changes() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, part := range []iter.Seq[Change]{slices.Values(c.fieldChanges), c.runHeads, c.runTails} {
			for change := range part {
				if !yield(change) {
					return
				}
			}
		}
	}
}

// record notes a change, unless it is ignored. A value is nil on the side that lacks it.
func (c *Comparison) record(at Place, before, after *Value) {
	if c.ignores(at.Path) {
		return
	}
	c.fieldChanges = append(c.fieldChanges, Change{Place: at, Before: before, After: after})
	switch {
	case before == nil:
		c.Summary.Added++
	case after == nil:
		c.Summary.Removed++
	default:
		c.Summary.Changed++
	}
}

// field counts one field as unchanged, or records its change.
func (c *Comparison) field(at Place, same bool, before, after *Value) {
	if same {
		c.notice(at.Path)
		c.Summary.Unchanged++
	} else {
		c.record(at, before, after)
	}
}
