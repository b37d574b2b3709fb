package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type doctorCommand struct {
	ScanTimeout seconds `preset:"doctor" help:"Seconds of trial scan."`
	SelfTest    bool    `and:"self-test" help:"Try scanning, connecting, reading and listening on --device, and print a report that is fit to share. It writes nothing."`
	Device      string  `and:"self-test" short:"d" placeholder:"DEVICE" help:"The device for --self-test."`
	Timeout     seconds `preset:"timeout" help:"Seconds allowed for each step of --self-test."`
	jsonFlag
}

func (*doctorCommand) Help() string {
	return examples("doctor", "doctor --json", `doctor --self-test --device "Pulse Band"`)
}

func (c *doctorCommand) Run(a *app) error {
	if c.SelfTest {
		return onRadio(a, a.owner(), (*hub.Hub).SelfTest, hub.Target{Device: c.Device, Timeout: float64(c.Timeout)}, a.printSelfTest)
	}
	return onRadio(a, a.owner(), (*hub.Hub).Doctor, hub.DoctorRequest{ScanTimeout: float64(c.ScanTimeout)}, func(r *hub.DoctorResult) {
		rows := [][]span{{faint("Gattkeeper"), plain("%s on %s", r.Version, r.Platform)}, {faint("Radio"), plain("%s", r.Backend)}}
		if r.Adapter != nil {
			rows = append(rows, []span{faint("Adapter"), plain("%s", strings.TrimSuffix(r.Adapter.Name+", "+r.Adapter.Address, ", "))})
		}
		if r.Error == nil {
			rows = append(rows, []span{faint("Scanning"), good("works: %s heard", count(r.DevicesObserved, "device"))})
		}
		a.printTable(rows)
		if r.Error != nil {
			a.printError(r.Error)
		}
	})
}

func (a *app) printSelfTest(r *hub.SelfTestResult) {
	a.println(strong("Gattkeeper %s on %s, radio %s", r.Version, r.Platform, r.Backend))
	var rows [][]span
	for _, check := range r.Checks {
		status := map[string]func(string, ...any) span{"passed": good, "untested": faint, "failed": warn}[check.Status]
		found := check.Found
		if check.Error != nil {
			found = strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", found, check.Error.Reason, check.Error.Message, cmp.Or(check.Error.Details["backend_error"], any(""))))
		}
		rows = append(rows, []span{plain("%s", check.Name), status("%s", check.Status), faint("%d ms", check.DurationMS), plain("%s", found)})
	}
	a.printTable(rows)
	if i := slices.IndexFunc(r.Checks, func(c hub.Check) bool { return c.Error != nil }); i >= 0 {
		a.println(plain("%s", r.Checks[i].Error.Hint))
	}
	a.println(faint("Writing and pairing were not tried. This report holds no identifier, name or value."))
}
