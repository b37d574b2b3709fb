// Package diff finds what changed between two captures. Its paths and counts are BLEA's,
// with the exceptions that docs/diff.md lists.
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
	// RSSITolerance is the largest gap, in dBm, that is no change.
	RSSITolerance float64
	// BTHomeKeys holds encryption keys by canonical device id.
	BTHomeKeys map[string][]byte
	// Reading and AdvertisedReadings decode what a device's profile knows. Either may be nil.
	Reading            func(ble.Advertisement, *ble.Table, *ble.Characteristic) func([]byte) *decode.Value
	AdvertisedReadings func(ble.Advertisement) []*decode.Value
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
	t.Added, t.Removed, t.Changed = t.Added+other.Added, t.Removed+other.Removed, t.Changed+other.Changed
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
	// NotCompared names what one capture has, and the other, being partial, could not have seen.
	NotCompared []string

	before, after *side
	// structural is every change but those of notifications, which are only spelt out on demand.
	structural []Change
}

// SameDevice reports whether two captures have the same identifier, however it is spelt, and through whichever gateway.
func SameDevice(before, after *evidence.Capture) bool {
	return ble.OwnID(before.Device.Identifier) == ble.OwnID(after.Device.Identifier)
}

// Compare takes time in proportion to the size of the captures, whatever they hold.
func Compare(before, after *evidence.Capture, options Options) *Comparison {
	c := &Comparison{before: newSide(before, options), after: newSide(after, options)}
	c.NotCompared = slices.Concat(c.before.hideFrom(c.after), c.after.hideFrom(c.before))
	c.before.failures, c.after.failures = c.before.visibleFailures(), c.after.visibleFailures()
	c.compareAdvertisements(options)
	c.compareTables() // which pairs the characteristics for the rest
	c.compareReads()
	c.compareFailures()
	c.compareNotifications()
	slices.SortStableFunc(c.structural, func(a, b Change) int { return cmp.Compare(a.Section, b.Section) })
	c.Summary.Total = c.Summary.Sum() + c.Summary.Unchanged
	return c
}

// Changes yields every change, in the order that a list cut short should keep them: all
// but notifications, then the head of each run of those, then the rest of each run.
func (c *Comparison) Changes() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, part := range []iter.Seq[Change]{slices.Values(c.structural), c.runHeads, c.runTails} {
			for change := range part {
				if !yield(change) {
					return
				}
			}
		}
	}
}

// record notes a change. A value is nil on the side that lacks it.
func (c *Comparison) record(at Place, before, after *Value) {
	c.structural = append(c.structural, Change{Place: at, Before: before, After: after})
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
		c.Summary.Unchanged++
	} else {
		c.record(at, before, after)
	}
}
