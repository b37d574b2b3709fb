package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// shippedOrigin says where the shipped profiles come from.
const shippedOrigin = "from public sources, not tried on hardware"

// Profiles prints a list of profiles. hidden is how many lock-only profiles were left out of it, and dir is the
// folder of the user's own.
func (p Printer) Profiles(profiles []*profile.Profile, hidden int, dir string) {
	table := screen.NewTable("ID", "DEVICE", "FROM", "OFFERS")
	for _, each := range profiles {
		from := faint("shipped")
		if each.File != "" {
			from = warn("yours")
		}
		table.Add(name("%s", each.ID), plain("%s", each.Name), from, plain("%s", strings.Join(offersOf(each), ", ")))
	}
	p.PrintTable(table)
	if hidden > 0 {
		p.Remark(faint("%d more profiles lock devices that move, and do not drive them. --locked lists those.", hidden))
	}
	p.Remark(faint("Shipped profiles are %s. Yours go in %s", shippedOrigin, dir))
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
	if len(p.Readings()) > 0 {
		add("readings")
	}
	if p.LockOnly() != "" {
		add(fmt.Sprintf("lock only (%s)", p.LockOnly()))
	}
	return offers
}

// Profile prints how a profile recognises a device, and what each of its models can do.
func (p Printer) Profile(shown *profile.Profile) {
	p.Println(strong("%s", shown.Name), plain("  %s  ", shown.ID), faint("%s", cmp.Or(shown.File, shippedOrigin)))
	var table screen.Table
	add := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				table.Add(faint("%s", label), plain("%s", line))
				label = "" // only the first line has the label
			}
		}
	}
	if class := shown.LockOnly(); class != "" {
		add("Lock only", fmt.Sprintf("Class %s. It is not driven, and raw writes need the raw unlock.", class))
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

func (p Printer) printVariant(v profile.Variant) {
	if v.Models != "" {
		p.Println(strong("%s", v.Models))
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

func argumentSummary(argument profile.Argument) string {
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
