package render

import (
	"cmp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Scan prints the devices that were heard.
func (p Printer) Scan(r *diagnose.ScanResult) {
	if r.Count == 0 {
		p.Println(plain("No devices found. One that another app holds does not advertise, " +
			"and some need a longer --timeout."))
		return
	}
	table := screen.NewTable("IDENTIFIER", "SIGNAL", "NAME", "ADVERTISES")
	for _, d := range r.Devices {
		table.Add(
			plain("%s", d.Identifier),
			plain("%s", screen.OrDash(d.RSSI, " dBm")),
			strong("%s", screen.OrDash(d.Name, "")),
			plain("%s", advertises(d)),
		)
	}
	p.PrintTable(table)
}

// advertises gives the most useful thing that a device advertises: its readings, or else its services, or else its
// maker. It adds how the device is reached, and its profile.
func advertises(d results.Device) string {
	var readings, services, parts []string
	for _, value := range d.Decoded {
		readings = append(readings, value.Format+": "+value.String())
	}
	for _, uuid := range d.ServiceUUIDs {
		services = append(services, shortUUID(uuid))
	}
	if d.Via != "" {
		parts = append(parts, "(through "+d.Via+")")
	}
	if d.Connected {
		parts = append(parts, "(connected)")
	}
	parts = append(parts, cmp.Or(
		strings.Join(readings, "; "),
		strings.Join(d.ServiceNames, ", "),
		strings.Join(d.Companies, ", "),
		strings.Join(services, ", "),
	))
	if d.Controllable {
		parts = append(parts, "(profile "+strings.Join(d.Profiles, " or ")+")")
	}
	if d.NotDriven != "" {
		parts = append(parts, "(not driven: "+d.NotDriven+")")
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}
