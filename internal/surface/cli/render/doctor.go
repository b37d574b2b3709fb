package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/selftest"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Doctor prints the state of the radio.
func (p Printer) Doctor(r *diagnose.DoctorResult) {
	var table screen.Table
	table.Add(faint("Gattkeeper"), plain("%s on %s", r.Version, r.Platform))
	table.Add(faint("Radio"), plain("%s", r.Backend))
	if r.Adapter != nil {
		table.Add(faint("Adapter"), plain("%s", strings.TrimSuffix(r.Adapter.Name+", "+r.Adapter.Address, ", ")))
	}
	if r.Error == nil {
		table.Add(faint("Scanning"), good("works: %s heard", count(r.DevicesObserved, "device")))
	}
	p.PrintTable(table)
	if r.Error != nil {
		p.PrintError(r.Error)
	}
}

// SelfTest prints each check of a self-test, and the hint of the first one that failed.
func (p Printer) SelfTest(r *selftest.Result) {
	p.Println(strong("Gattkeeper %s on %s, radio %s", r.Version, r.Platform, r.Backend))
	styles := map[string]screen.Style{"passed": good, "untested": faint, "failed": warn}
	var table screen.Table
	for _, check := range r.Checks {
		found := check.Found
		if failure := check.Error; failure != nil {
			detail := cmp.Or(failure.Details["backend_error"], any(""))
			found = strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", found, failure.Reason, failure.Message, detail))
		}
		status := styles[check.Status]("%s", check.Status)
		table.Add(plain("%s", check.Name), status, faint("%d ms", check.DurationMS), plain("%s", found))
	}
	p.PrintTable(table)
	if i := slices.IndexFunc(r.Checks, func(c selftest.Check) bool { return c.Error != nil }); i >= 0 {
		p.Println(plain("%s", r.Checks[i].Error.Hint))
	}
	p.Println(faint("Writing and pairing were not tried. This report holds no identifier, name or value."))
}
