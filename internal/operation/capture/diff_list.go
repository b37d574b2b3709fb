package capture

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/diff"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// DiffLists holds the changes of each kind, sorted by path.
type DiffLists struct {
	Added   []DiffEntry `json:"added"`
	Removed []DiffEntry `json:"removed"`
	Changed []DiffEntry `json:"changed"`
}

// DiffEntry is one change. In JSON, a field of type any is left out if it is nil, and is null if it points to nil.
type DiffEntry struct {
	Path          string        `json:"path"`
	Subject       string        `json:"subject"`
	Before        any           `json:"before,omitempty"`
	After         any           `json:"after,omitempty"`
	DecodedBefore *decode.Value `json:"decoded_before,omitempty"`
	DecodedAfter  *decode.Value `json:"decoded_after,omitempty"`
	DeltaDBM      any           `json:"delta_dbm,omitempty"`
	ToleranceDBM  *float64      `json:"tolerance_dbm,omitempty"`
	// ValuesOmitted says that the values were too large for the result.
	ValuesOmitted bool `json:"values_omitted,omitempty"`
}

// list fills in as many streams and changes as the policy allows, and as fit in room bytes.
func (r *DiffResult) list(comparison *diff.Comparison, room int) {
	r.LinkChanges = results.Fit(&results.Budget{Room: room / 4}, comparison.LinkChanges)
	r.Ignored = results.Fit(&results.Budget{Room: room / 4}, comparison.Ignored)
	room -= results.JSONSize(r.LinkChanges) + results.JSONSize(r.Ignored)
	r.Streams = results.Fit(&results.Budget{Room: room / 4}, comparison.Streams)
	r.OmittedStreamCount = len(comparison.Streams) - len(r.Streams)
	room -= results.JSONSize(r.Streams)

	total := r.Summary.Sum()
	next := "Raise max_changes (--max-changes) to list more."
	for change := range comparison.Changes() {
		if len(r.Listed) == r.Policy.MaxChanges {
			break
		}
		entry := r.newEntry(change)
		size := entry.size()
		// While others are waiting, no entry may take more than half of the room.
		if size > room/min(total-len(r.Listed), 2) {
			entry = DiffEntry{Path: entry.Path, Subject: entry.Subject, ValuesOmitted: true}
			size = entry.size()
		}
		room -= size
		if room < 0 {
			next = "No more fit in one result. " +
				"The summary counts them all, and replaying either capture gives its values."
			break
		}
		r.Listed = append(r.Listed, change)
		r.Changes.add(change, entry)
	}
	r.Page = results.NewPage(len(r.Listed), total, next)
	for _, entries := range [][]DiffEntry{r.Changes.Added, r.Changes.Removed, r.Changes.Changed} {
		slices.SortStableFunc(entries, func(a, b DiffEntry) int { return cmp.Compare(a.Path, b.Path) })
	}
}

func (l *DiffLists) add(change diff.Change, entry DiffEntry) {
	switch {
	case change.Before == nil:
		l.Added = append(l.Added, entry)
	case change.After == nil:
		l.Removed = append(l.Removed, entry)
	default:
		l.Changed = append(l.Changed, entry)
	}
}

func (r *DiffResult) newEntry(change diff.Change) DiffEntry {
	entry := DiffEntry{Path: change.Path, Subject: change.Subject}
	if change.Before != nil {
		entry.Before, entry.DecodedBefore = &change.Before.JSON, change.Before.Decoded
	}
	if change.After != nil {
		entry.After, entry.DecodedAfter = &change.After.JSON, change.After.Decoded
	}
	if change.Path == diff.RSSIPath {
		entry.DeltaDBM, entry.ToleranceDBM = new(any), &r.Policy.RSSIToleranceDBM
		was, wasKnown := change.Before.JSON.(int)
		if now, known := change.After.JSON.(int); known && wasKnown {
			entry.DeltaDBM = now - was
		}
	}
	return entry
}

func (e DiffEntry) size() int { return results.JSONSize(e) + len(",") }
