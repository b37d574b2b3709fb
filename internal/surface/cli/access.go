package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type deviceArgument struct {
	Device string `arg:"" help:"The device's exact identifier; put id: before one that is not an address."`
}

type grantCommand struct {
	deviceArgument
	Level       string   `arg:"" optional:"" predictor:"level" help:"none, read (inspect, read, listen), control, or write (raw writes and pairing). Leave it out to change only the flags below."`
	MaxPercent  *percent `placeholder:"N" help:"The cap on a device's outputs, 0 to 100. It is kept until you change it."`
	MaxDuration *seconds `placeholder:"D" help:"The longest that an output may run, 10 to 3600 seconds. It is kept until you change it."`
	Unlock      []string `placeholder:"NAME" help:"Open a lock, such as firmware. The next grant closes it, unless that names it too."`
	jsonFlag
}

func (*grantCommand) Help() string {
	return "It needs no radio, and counts at once in running processes.\n\n" +
		examples("grant C0:DE:00:00:00:03 write", "grant C0:DE:00:00:00:03 --unlock firmware", "grant C0:DE:00:00:00:01 none")
}

func (c *grantCommand) Run(a *app) error {
	req := hub.GrantRequest{Device: c.Device, Level: c.Level, MaxPercent: (*float64)(c.MaxPercent), MaxDurationSeconds: (*float64)(c.MaxDuration), Unlock: c.Unlock}
	return offRadio(a, (*hub.Hub).Grant, req, a.printGrant)
}

// percent is a flag that takes 40 or 40%.
type percent float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *percent) UnmarshalText(text []byte) error {
	number, err := strconv.ParseFloat(strings.TrimRight(strings.TrimSpace(string(text)), "% "), 64)
	if *p = percent(number); err != nil {
		return fmt.Errorf("%s is not a number from 0 to 100", ble.Quote(string(text)))
	}
	return nil
}

type revokeCommand struct {
	deviceArgument
	Forget bool `help:"Delete the grant instead, which leaves the device at the level of --access."`
	jsonFlag
}

func (*revokeCommand) Help() string {
	return "It sets the level to none, through every gateway too, and ends any listening in running processes.\n\n" +
		examples("revoke C0:DE:00:00:00:03", "revoke C0:DE:00:00:00:03 --forget")
}

func (c *revokeCommand) Run(a *app) error {
	return offRadio(a, (*hub.Hub).Revoke, hub.RevokeRequest{Device: c.Device, Forget: c.Forget}, a.printGrant)
}

func (a *app) printGrant(r *hub.GrantResult) {
	d := r.Device
	who := d.Identifier
	if d.Name != nil {
		who += " (" + *d.Name + ")"
	}
	terms := append([]string{*cmp.Or(d.Access, new("the default"))}, limitsOf(d)...)
	a.println(plain("Agents' access to %s is now ", who), strong("%s", strings.Join(terms, ", ")), plain("."))
	for _, note := range r.Notes {
		a.println(warn("%s", note))
	}
}

func limitsOf(d hub.KnownDevice) (limits []string) {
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

type devicesCommand struct {
	jsonFlag
}

func (*devicesCommand) Help() string { return examples("devices", "devices --json") }

func (*devicesCommand) Run(a *app) error {
	return offRadio(a, (*hub.Hub).Devices, hub.DevicesRequest{}, func(r *hub.DevicesResult) {
		if r.Count == 0 {
			a.println(plain("No device has been used or granted yet. `gattkeeper scan` lists those in range."))
			return
		}
		rows := [][]span{heading("IDENTIFIER", "NAME", "ACCESS", "LIMITS", "LAST SEEN", "AN AGENT ASKS FOR")}
		for _, d := range r.Devices {
			rows = append(rows, []span{
				plain("%s", d.Identifier), strong("%s", orDash(d.Name, "")), plain("%s", *cmp.Or(d.Access, new("default"))),
				plain("%s", cmp.Or(strings.Join(limitsOf(d), ", "), "-")), plain("%s", orDash(d.LastSeen, "")), warn("%s", *cmp.Or(d.Requested, new(""))),
			})
		}
		a.printTable(rows)
	})
}

type auditCommand struct {
	Device string `short:"d" placeholder:"ID" help:"Show only this device."`
	Limit  int    `preset:"entries" help:"The most entries to show, newest first."`
	Before int    `placeholder:"ID" help:"Show only entries older than this one."`
	jsonFlag
}

func (*auditCommand) Help() string {
	return "The log never holds a value that was read or written.\n\n" + examples("audit", "audit --device C0:DE:00:00:00:03 --limit 200 --json")
}

func (c *auditCommand) Run(a *app) error {
	return offRadio(a, (*hub.Hub).Audit, hub.AuditRequest{Device: c.Device, Limit: c.Limit, Before: c.Before}, func(r *hub.AuditResult) {
		if r.Count == 0 {
			a.println(plain("No entries."))
			return
		}
		rows := [][]span{heading("TIME", "WHO", "DEVICE", "ACTION", "OUTCOME", "REASON")}
		for _, e := range r.Entries {
			outcome := warn("%s", e.Outcome)
			if e.Outcome == "ok" {
				outcome = good("ok")
			}
			rows = append(rows, []span{faint("%s", e.Time), plain("%s", e.Actor), plain("%s", e.Device), plain("%s %s", e.Operation, e.Detail), outcome, plain("%s", e.Reason)})
		}
		a.printTable(rows)
		if r.NextBefore != nil {
			a.println(faint("For older entries, add --before %d", *r.NextBefore))
		}
	})
}
