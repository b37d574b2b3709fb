package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence/diff"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Diff prints what changed between the two captures of a request.
func (p Printer) Diff(req capture.DiffRequest, r *capture.DiffResult) {
	if len(r.NotCompared) > 0 {
		skipped := strings.Join(r.NotCompared, ", ")
		p.Println(warn("Not compared: "), plain("%s.", skipped))
	}
	for _, ignored := range r.Ignored {
		what, changes := strings.Join(ignored.Matched, ", "), count(ignored.ChangeCount, "change")
		p.Println(faint("Ignored: %s (%s)", what, changes))
	}
	if !r.HasChanges {
		p.Println(good("No changes"), plain(": %s compared", count(r.Summary.Total, "field")))
		return
	}
	p.Println(bad("--- %s", req.Before), faint("  %s", r.Before.Identifier))
	p.Println(good("+++ %s", req.After), faint("  %s", r.After.Identifier))
	p.printLinkChanges(r.LinkChanges)
	covered := p.printChanges(r.Listed)
	p.Println()
	totals := tallyWords(r.Summary.Tally)
	if r.LinkChangeCount > 0 {
		totals = strings.TrimSuffix(count(r.LinkChangeCount, "change")+" of the link, "+totals, ", ")
	}
	p.Println(strong("%s", totals), plain("; %s unchanged", count(r.Summary.Unchanged, "field")))
	if rest := r.Summary.Sum() - covered; rest > 0 {
		advice := r.Page.Next
		if len(r.Listed) == req.MaxChanges {
			advice = "Raise --max-changes."
		}
		p.Println(warn("Not shown: "), plain("%s. %s", count(rest, "change"), advice))
	}
}

func (p Printer) printLinkChanges(changes []diff.LinkChange) {
	if len(changes) > 0 {
		p.Println()
		p.Println(strong("Link"))
	}
	for _, change := range changes {
		p.Println(name("  %s", change.Subject))
		p.Println(bad("  - %s", change.BeforeText))
		p.Println(good("  + %s", change.AfterText))
	}
}

var sectionHeadings = map[diff.Section]string{
	diff.Advertisement: "Advertisement",
	diff.Table:         "GATT table",
	diff.Reads:         "Reads",
	diff.Errors:        "Errors",
	diff.Handles:       "Handles",
	diff.Notifications: "Notifications",
}

// printChanges prints the changes by section. Of a long run of changed notifications, it prints the first few and a
// count of the rest. It returns how many changes it has printed or counted.
func (p Printer) printChanges(listed []diff.Change) (covered int) {
	changes := slices.DeleteFunc(slices.Clone(listed), func(c diff.Change) bool { return c.Offset >= diff.RunHead })
	// The result alternates between streams. They are easier to read one after another.
	slices.SortStableFunc(changes, func(a, b diff.Change) int {
		if a.Run == nil || b.Run == nil {
			return cmp.Compare(a.Section, b.Section)
		}
		return cmp.Compare(a.Run.Stream.Characteristic, b.Run.Stream.Characteristic)
	})
	for i, change := range changes {
		newSection := i == 0 || change.Section != changes[i-1].Section
		if newSection {
			p.Println()
			p.Println(strong("%s", sectionHeadings[change.Section]))
		}
		covered++
		if change.Section == diff.Handles {
			before, after := change.Before.Lines[0], change.After.Lines[0]
			p.Println(name("  %s  ", change.Subject), bad("-%s ", before), good("+%s", after))
			continue
		}
		if newSection || !sameSubject(changes[i-1], change) {
			p.printSubject(change)
		}
		run := change.Run
		if run != nil && change.Offset == 0 {
			p.Println(faint("  @@ after %s: %s", count(run.Start, "value"), tallyWords(run.Tally)))
		}
		p.printSide(bad, "-", change.Before)
		p.printSide(good, "+", change.After)
		lastOfRun := run != nil && (i+1 == len(changes) || changes[i+1].Offset == 0)
		if lastOfRun && run.Sum() > change.Offset+1 {
			rest := run.Sum() - change.Offset - 1
			p.Println(faint("    and %s more", humanize.Comma(int64(rest))))
			covered += rest
		}
	}
	return covered
}

// sameSubject reports whether two changes of one section belong under the same heading.
func sameSubject(previous, change diff.Change) bool {
	return change.Subject == previous.Subject && (change.Run == nil || change.Run.Stream == previous.Run.Stream)
}

func (p Printer) printSubject(change diff.Change) {
	if change.Run == nil {
		p.Println(name("  %s", change.Subject))
		return
	}
	before := count(change.Run.Stream.BeforeCount, "value")
	after := humanize.Comma(int64(change.Run.Stream.AfterCount))
	p.Println(name("  %s", change.Subject), faint("  %s, then %s", before, after))
}

// printSide prints the value before a change, or the one after it.
func (p Printer) printSide(style screen.Style, sign string, value *diff.Value) {
	// A service that was added or removed takes a line for each attribute, so the lines are limited.
	const mostLines = 20
	if value == nil {
		return
	}
	if data := value.Data; data != nil {
		if words := meaning(*data, value.Decoded); words != "" {
			p.Println(style("  %s %s", sign, words), faint("  %s", data.Hex))
		} else {
			p.Println(style("  %s %s", sign, cmp.Or(data.Hex, "(empty)")))
		}
	}
	for _, line := range value.Lines[:min(len(value.Lines), mostLines)] {
		p.Println(style("  %s %s", sign, line))
	}
	if rest := len(value.Lines) - mostLines; rest > 0 {
		p.Println(faint("    and %s", count(rest, "more attribute")))
	}
}

// tallyWords returns text such as "2 changed, 1 added". It leaves out any count that is zero.
func tallyWords(t diff.Tally) string {
	var words []string
	add := func(n int, kind string) {
		if n > 0 {
			words = append(words, humanize.Comma(int64(n))+" "+kind)
		}
	}
	add(t.Changed, "changed")
	add(t.Removed, "removed")
	add(t.Added, "added")
	return strings.Join(words, ", ")
}
