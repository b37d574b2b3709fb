package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Inspect prints a device's services, characteristics and descriptors as a tree.
func (p Printer) Inspect(r *diagnose.InspectResult) {
	mtu := "MTU unknown"
	if r.MTU != nil {
		mtu = fmt.Sprintf("MTU %d", *r.MTU)
	}
	p.reachedHeading(r.Reached, mtu)
	p.PrintTable(treeOf(r.Profile))
	if r.Profile.Partial {
		p.Println(warn("Partial: "), plain("%s", r.Profile.PartialNote))
	}
}

func treeOf(profile diagnose.Profile) (tree screen.Table) {
	title := func(attribute diagnose.Attribute, kind string) string {
		return *cmp.Or(attribute.Description, new("Custom "+kind))
	}
	for i, service := range profile.Services {
		toService, underService := branch(i, len(profile.Services))
		tree.Add(strong("%s", toService+title(service.Attribute, "service")), faint("%s", shortUUID(service.UUID)))
		for j, char := range service.Characteristics {
			toChar, underChar := branch(j, len(service.Characteristics))
			properties := strings.Join(char.Properties, ", ")
			if char.Lock != "" {
				properties += " (locked: " + char.Lock + ")"
			}
			label := underService + toChar + title(char.Attribute, "characteristic")
			tree.Add(plain("%s", label), name("%s", char.Selector), plain("%s", properties))
			for k, descriptor := range char.Descriptors {
				toDescriptor, _ := branch(k, len(char.Descriptors))
				label := underService + underChar + toDescriptor + title(descriptor, "descriptor")
				tree.Add(faint("%s", label), faint("%s", shortUUID(descriptor.UUID)))
			}
		}
	}
	return tree
}

// branch returns the prefix for item i of a list in a tree, and the prefix for the rows of that item's children.
func branch(i, length int) (item, children string) {
	if i == length-1 {
		return "└─ ", "   "
	}
	return "├─ ", "│  "
}

// Probe prints each value that was read.
func (p Printer) Probe(r *diagnose.ProbeResult) {
	p.reachedHeading(r.Reached, count(r.ProfileSummary.ServiceCount, "service"))
	table := screen.NewTable("CHARACTERISTIC", "NAME", "VALUE", "HEX")
	for _, reading := range r.Reads {
		selector := name("%s", cmp.Or(reading.Selector, shortUUID(reading.Characteristic)))
		description := plain("%s", cmp.Or(reading.UserDescription, reading.Description, "-"))
		if reading.OK {
			value := cmp.Or(meaning(*reading.Data, reading.Decoded), "-")
			table.Add(selector, description, strong("%s", value), faint("%s", reading.Data.Hex))
		} else {
			table.Add(selector, description, bad("%s", reading.Error.Message))
		}
	}
	p.PrintTable(table)
	page := r.ReadPage
	p.Println(faint("Reads: %d succeeded, %d failed, %d remaining",
		page.SuccessCount, page.FailureCount, page.RemainingCount))
	if page.HasMore {
		p.Println(faint("For the rest, add --read-offset %d", *page.NextOffset))
	}
}

// Read prints what a value means on a terminal, and only its hex in a pipe.
func (p Printer) Read(r *diagnose.ReadResult) {
	words := meaning(r.Data, r.Decoded)
	switch {
	case p.IsTerminal() && words != "":
		label := cmp.Or(r.Description, r.Characteristic)
		p.Println(plain("%s: ", label), strong("%s", words), faint("  (%s)", r.Data.Hex))
	case p.IsTerminal() && r.Data.Length == 0:
		p.Println(faint("(empty)"))
	default:
		p.Println(plain("%s", r.Data.Hex))
	}
}
