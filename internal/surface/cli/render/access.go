package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Grant prints the access that agents have to a device after a grant or a revocation.
func (p Printer) Grant(r *admin.GrantResult) {
	d := r.Device
	who := d.Identifier
	if d.Name != nil {
		who += " (" + *d.Name + ")"
	}
	terms := append([]string{*cmp.Or(d.Access, new("the default"))}, limitsOf(d)...)
	p.Println(plain("Agents' access to %s is now ", who), strong("%s", strings.Join(terms, ", ")), plain("."))
	p.printNotes(r.Notes)
}

func limitsOf(d admin.KnownDevice) (limits []string) {
	if d.MaxPercent != nil {
		limits = append(limits, fmt.Sprintf("at most %v%%", *d.MaxPercent))
	}
	if d.MaxDurationSeconds != nil {
		limits = append(limits, fmt.Sprintf("at most %v s", *d.MaxDurationSeconds))
	}
	for _, lock := range d.Unlocks {
		limits = append(limits, lock+" unlocked")
	}
	return limits
}

// Devices prints the known devices and their grants.
func (p Printer) Devices(r *admin.DevicesResult) {
	if r.Count == 0 {
		p.Println(plain("No device has been used or granted yet. `gattkeeper scan` lists those in range."))
		return
	}
	table := screen.NewTable("IDENTIFIER", "NAME", "ACCESS", "LIMITS", "LAST SEEN", "AN AGENT ASKS FOR")
	for _, d := range r.Devices {
		table.Add(
			plain("%s", d.Identifier),
			strong("%s", cmp.Or(d.Nickname, screen.OrDash(d.Name, ""))),
			plain("%s", *cmp.Or(d.Access, new("default"))),
			plain("%s", cmp.Or(strings.Join(limitsOf(d), ", "), "-")),
			plain("%s", screen.OrDash(d.LastSeen, "")),
			warn("%s", *cmp.Or(d.Requested, new(""))),
		)
	}
	p.PrintTable(table)
	for _, d := range r.Devices {
		for _, request := range d.Requests {
			p.Println(warn("%s", describeRequest(d.Identifier, request)))
		}
	}
}

func describeRequest(device string, r access.Request) string {
	wanted := r.Access + " access to"
	if r.Lock() != "" {
		wanted = "the lock " + r.Lock() + " to be opened on"
	}
	text := fmt.Sprintf("%s asks for %s %s", cmp.Or(r.By, "An agent"), wanted, device)
	if r.Reason == "" {
		return text + "."
	}
	return text + ": " + r.Reason
}

// Audit prints one page of the audit log.
func (p Printer) Audit(r *activity.Result) {
	if r.Count == 0 {
		p.Println(plain("No entries."))
		return
	}
	table := screen.NewTable("TIME", "WHO", "DEVICE", "ACTION", "OUTCOME", "REASON", "PROBLEM")
	for _, e := range r.Entries {
		outcome := warn("%s", e.Outcome)
		if e.Outcome == "ok" {
			outcome = good("ok")
		}
		table.Add(
			faint("%s", e.Time),
			plain("%s", e.Actor),
			plain("%s", e.Device),
			plain("%s %s", e.Operation, e.Detail),
			outcome,
			plain("%s", e.Reason),
			warn("%s", e.Problem),
		)
	}
	p.PrintTable(table)
	if r.NextBefore != nil {
		p.Println(faint("For older entries, add --before %d", *r.NextBefore))
	}
}
