package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/catalogue"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// shippedOrigin says where the shipped profiles come from.
const shippedOrigin = "from public sources, not tried on hardware"

// Profiles prints a list of profiles, by kind. hidden is how many lock-only profiles were left out of it, counts is of
// all the models, and dir is the folder of the user's own profiles.
func (p Printer) Profiles(profiles []*profile.Profile, hidden int, counts catalogue.Counts, dir string) {
	for _, kind := range catalogue.Kinds {
		ofKind := kind.Select(profiles)
		if len(ofKind) == 0 {
			continue
		}
		table := screen.NewTable("ID", "DEVICE", "FROM", "OFFERS")
		for _, each := range ofKind {
			from := faint("shipped")
			if each.File != "" {
				from = warn("yours")
			}
			table.Add(name("%s", each.ID), plain("%s", each.Name), from, plain("%s", firstFew(offersOf(each))))
		}
		p.Println(strong("%s", kind))
		p.PrintTable(table)
		p.Println()
	}
	if hidden > 0 {
		p.Remark(faint("%d more profiles lock devices that move, and do not drive them. --locked lists those.", hidden))
	}
	p.Remark(faint("Models: %s. To find yours: gattkeeper profiles list WORD", counts))
	p.Remark(faint("Shipped profiles are %s. Yours go in %s", shippedOrigin, dir))
}

// firstFew joins as many names as a table's row has room for, and counts the rest.
func firstFew(names []string) string {
	const most = 5
	if len(names) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Models prints the models that a search has found.
func (p Printer) Models(models []profile.Model) {
	table := screen.NewTable("MODEL", "PROFILE", "SUPPORT", "OFFERS, OR WHY NOT")
	for _, m := range models {
		support := warn("%s", m.Support)
		if len(m.Offers) > 0 {
			support = good("%s", m.Support)
		}
		detail := cmp.Or(m.Why, firstFew(m.Offers))
		table.Add(plain("%s", m.Name), name("%s", m.Profile.ID), support, plain("%s", detail))
	}
	p.PrintTable(table)
	p.Remark(faint("Shipped profiles are %s. For more: gattkeeper profiles show PROFILE", shippedOrigin))
}

// SimilarModels prints what another query finds, for a query that has found nothing.
func (p Printer) SimilarModels(query, similar string, models []profile.Model) {
	p.Println(warn("No model is listed as %s. These are found by %s:", ble.Quote(query), ble.Quote(similar)))
	p.Models(models)
	p.Remark(faint("A profile may fit a model that it does not list. `gattkeeper scan` shows whether one fits yours."))
}

// wrapped breaks a long text into lines that leave room for a label. It breaks only at spaces, and not also at hyphens
// as ansi.Wordwrap does, so that addresses and advertised names stay whole.
func wrapped(text string) (lines []string) {
	const width = 100
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// offersOf lists everything that at least one of a profile's models can do.
func offersOf(p *profile.Profile) (offers []string) {
	add := func(offer string) {
		if !slices.Contains(offers, offer) {
			offers = append(offers, offer)
		}
	}
	for _, v := range p.Variants() {
		for _, o := range v.Outputs {
			if !o.Undrivable {
				add(o.Name)
			}
		}
		for _, c := range v.Commands {
			add(c.Name)
		}
	}
	if first := p.Models()[0]; first.Support == profile.Read && !p.Drives() {
		offers = first.Offers
	} else if len(p.Readings()) > 0 {
		add("readings")
	}
	if p.LockOnly() != "" {
		add(fmt.Sprintf("lock only (%s)", p.LockOnly()))
	}
	return offers
}

var supportLabels = map[profile.Support]string{
	profile.Driven:      "Drives",
	profile.Read:        "Reads",
	profile.Locked:      "Only locks",
	profile.Unsupported: "Leaves out",
}

// Profile prints how a profile recognises a device, and what each of its models can do.
func (p Printer) Profile(shown *profile.Profile) {
	p.Println(strong("%s", shown.Name), plain("  %s  ", shown.ID), faint("%s", cmp.Or(shown.File, shippedOrigin)))
	var table screen.Table
	add := func(label string, texts ...string) {
		for _, text := range texts {
			indent := ""
			for _, line := range wrapped(text) {
				table.Add(faint("%s", label), plain("%s%s", indent, line))
				label, indent = "", "  " // only the first line has the label
			}
		}
	}
	if class := shown.LockOnly(); class != "" {
		add("Lock only", fmt.Sprintf("Class %s. It is not driven, and raw writes need the raw unlock.", class))
	}
	for _, g := range catalogue.Groups(shown, func(_, _ profile.Model) bool { return true }) {
		add(supportLabels[g.Support], strings.Join(g.Names, ", "), g.Why)
	}
	add("Matches", shown.Matches()...)
	add("Readings", strings.Join(shown.Readings(), ", "))
	add("Forbidden", shown.Forbidden()...)
	add("Notes", shown.Notes...)
	add("Sources", shown.Sources...)
	add("Confidence", shown.Confidence)
	p.PrintTable(table)
	if !shown.Drives() {
		return
	}
	for _, v := range shown.Variants() {
		p.Println()
		p.printVariant(v)
	}
}

func (p Printer) printVariant(v drive.Variant) {
	for _, line := range wrapped(v.Models) {
		p.Println(strong("%s", line))
	}
	var table screen.Table
	for _, o := range v.Outputs {
		table.Add(faint("output"), name("%s", o.Name), plain("%s", o.Summary()), faint("%s", o.Note))
	}
	for _, c := range v.Commands {
		table.Add(faint("command"), name("%s", c.Name), plain("%s", c.Summary()), faint("%s", c.Description))
		for _, a := range c.Arguments {
			table.Add(plain(""), plain("  %s", a.Name), plain("%s", argumentSummary(a)), faint("%s", a.Description))
		}
	}
	p.PrintTable(table)
}

func argumentSummary(argument drive.Argument) string {
	summary := cmp.Or(strings.Join(argument.Choices, " | "), argument.Type)
	if argument.Min != nil {
		summary += fmt.Sprintf(", %v to %v", *argument.Min, *argument.Max)
	}
	if argument.Type == "text" || argument.Type == "bytes" {
		summary += " bytes"
	}
	if !argument.Required {
		summary += ", optional"
	}
	return summary
}

// CheckedProfile is the outcome of checking one profile's file.
type CheckedProfile struct {
	Path  string     `json:"path"`
	OK    bool       `json:"ok"`
	ID    string     `json:"id,omitempty"`
	Error *ble.Error `json:"error,omitempty"`
}

// CheckedProfiles prints the outcome for each file. dir is the folder of the user's own profiles.
func (p Printer) CheckedProfiles(results []CheckedProfile, dir string) {
	if len(results) == 0 {
		p.Println(plain("No profiles are installed in %s", dir))
	}
	for _, result := range results {
		if result.OK {
			p.Println(good("ok"), plain("  %s  ", result.Path), name("%s", result.ID))
		} else {
			p.PrintError(result.Error)
		}
	}
}
