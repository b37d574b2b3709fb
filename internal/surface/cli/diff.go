package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence/diff"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type diffCommand struct {
	Before                string  `arg:"" help:"The earlier capture."`
	After                 string  `arg:"" help:"The later capture."`
	RSSITolerance         float64 `name:"rssi-tolerance" preset:"rssi" placeholder:"DBM" help:"The largest difference in signal strength that is no change."`
	StrictRSSI            bool    `name:"strict-rssi" help:"Count any difference in signal strength."`
	AllowDifferentDevices bool    `help:"Compare captures whose identifiers differ."`
	FailOnChange          bool    `help:"Exit with 3 if anything changed."`
	MaxChanges            int     `preset:"changes" placeholder:"N" help:"The most changes to list. The counts cover them all."`
	jsonFlag
}

func (*diffCommand) Help() string {
	return "Each characteristic's notifications are aligned, so one lost value is one change.\n\n" + examples(
		"diff band.blea.jsonl band.blea.jsonl --fail-on-change",
		"diff band.blea.jsonl board.blea.jsonl --allow-different-devices --max-changes 20")
}

// Validate does the work of an xor tag, which would take the default for a flag that was given.
func (c *diffCommand) Validate(parsed *kong.Context) error {
	if c.StrictRSSI && slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "rssi-tolerance" }) {
		return errors.New("--rssi-tolerance and --strict-rssi can't be used together")
	}
	return nil
}

func (c *diffCommand) Run(a *app) error {
	req := hub.DiffRequest{
		Before: c.Before, After: c.After, RSSITolerance: c.RSSITolerance, StrictRSSI: c.StrictRSSI,
		AllowDifferentDevices: c.AllowDifferentDevices, FailOnChange: c.FailOnChange, MaxChanges: c.MaxChanges,
	}
	return offRadio(a, (*hub.Hub).Diff, req, func(r *hub.DiffResult) {
		if len(r.NotCompared) > 0 {
			a.println(warn("A capture is partial, so these are not compared: "), plain("%s.", strings.Join(r.NotCompared, ", ")))
		}
		if !r.HasChanges {
			a.println(good("No changes"), plain(": %s compared", count(r.Summary.Total, "field")))
			return
		}
		a.println(bad("--- %s", c.Before), faint("  %s", r.Before.Identifier))
		a.println(good("+++ %s", c.After), faint("  %s", r.After.Identifier))
		covered := a.printChanges(r.Listed)
		a.println()
		a.println(strong("%s", tallyWords(r.Summary.Tally)), plain("; %s unchanged", count(r.Summary.Unchanged, "field")))
		if rest := r.Summary.Sum() - covered; rest > 0 && len(r.Listed) == c.MaxChanges {
			a.println(warn("Not shown: "), plain("%s. Raise --max-changes.", count(rest, "change")))
		} else if rest > 0 {
			a.println(warn("Not shown: "), plain("%s. %s", count(rest, "change"), r.Page.Next))
		}
	})
}

var sectionHeadings = map[diff.Section]string{
	diff.Advertisement: "Advertisement", diff.Table: "GATT table", diff.Reads: "Reads",
	diff.Errors: "Errors", diff.Handles: "Handles", diff.Notifications: "Notifications",
}

// printChanges returns how many changes it has shown or folded.
func (a *app) printChanges(listed []diff.Change) (covered int) {
	changes := slices.DeleteFunc(slices.Clone(listed), func(c diff.Change) bool { return c.Offset >= diff.RunHead })
	// Streams are listed in turns, and read better one after another.
	slices.SortStableFunc(changes, func(a, b diff.Change) int {
		if a.Run == nil || b.Run == nil {
			return cmp.Compare(a.Section, b.Section)
		}
		return cmp.Compare(a.Run.Stream.Characteristic, b.Run.Stream.Characteristic)
	})
	for i, change := range changes {
		newSection := i == 0 || change.Section != changes[i-1].Section
		if newSection {
			a.println()
			a.println(strong("%s", sectionHeadings[change.Section]))
		}
		covered++
		if change.Section == diff.Handles {
			a.println(name("  %s  ", change.Subject), bad("-%s ", change.Before.Lines[0]), good("+%s", change.After.Lines[0]))
			continue
		}
		run := change.Run
		if newSection || change.Subject != changes[i-1].Subject || run != nil && run.Stream != changes[i-1].Run.Stream {
			a.printSubject(change)
		}
		if run != nil && change.Offset == 0 {
			a.println(faint("  @@ after %s: %s", count(run.Start, "value"), tallyWords(run.Tally)))
		}
		a.printSide(bad, "-", change.Before)
		a.printSide(good, "+", change.After)
		if run != nil && (i+1 == len(changes) || changes[i+1].Offset == 0) && run.Sum() > change.Offset+1 {
			folded := run.Sum() - change.Offset - 1
			a.println(faint("    and %s more", humanize.Comma(int64(folded))))
			covered += folded
		}
	}
	return covered
}

func (a *app) printSubject(change diff.Change) {
	if change.Run == nil {
		a.println(name("  %s", change.Subject))
		return
	}
	stream := change.Run.Stream
	a.println(name("  %s", change.Subject), faint("  %s, then %s", count(stream.BeforeCount, "value"), humanize.Comma(int64(stream.AfterCount))))
}

func (a *app) printSide(colour func(string, ...any) span, sign string, value *diff.Value) {
	// A whole service takes a line for each attribute.
	const mostLines = 20
	if value == nil {
		return
	}
	if data := value.Data; data != nil {
		if words := meaning(*data, value.Decoded); words != "" {
			a.println(colour("  %s %s", sign, words), faint("  %s", data.Hex))
		} else {
			a.println(colour("  %s %s", sign, cmp.Or(data.Hex, "(empty)")))
		}
	}
	for _, line := range value.Lines[:min(len(value.Lines), mostLines)] {
		a.println(colour("  %s %s", sign, line))
	}
	if rest := len(value.Lines) - mostLines; rest > 0 {
		a.println(faint("    and %s", count(rest, "more attribute")))
	}
}

// tallyWords leaves out the kinds of which there are none.
func tallyWords(t diff.Tally) string {
	var words []string
	for i, n := range []int{t.Changed, t.Removed, t.Added} {
		if n > 0 {
			words = append(words, fmt.Sprint(humanize.Comma(int64(n)), " ", []string{"changed", "removed", "added"}[i]))
		}
	}
	return strings.Join(words, ", ")
}
