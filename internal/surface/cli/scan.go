package cli

import (
	"cmp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type scanCommand struct {
	Timeout      seconds `preset:"scan" help:"Seconds to listen."`
	NameContains string  `placeholder:"TEXT" help:"Keep only devices whose name has this text, in any letter case."`
	Service      string  `placeholder:"UUID" help:"Keep only devices that advertise this service."`
	streamFlags
}

func (*scanCommand) Help() string {
	return examples("scan", "scan --service 180d --timeout 15", "scan --name-contains band --jsonl")
}

func (c *scanCommand) Run(a *app) error {
	caller := a.owner()
	if a.format == asJSONLines {
		caller.OnDevice = func(d hub.Device) { a.printJSON("device", d) }
	}
	req := hub.ScanRequest{Timeout: float64(c.Timeout), NameContains: c.NameContains, ServiceUUID: c.Service}
	return onRadio(a, caller, (*hub.Hub).Scan, req, func(r *hub.ScanResult) {
		if r.Count == 0 {
			a.println(plain("No devices found. One that another app holds does not advertise, and some need a longer --timeout."))
			return
		}
		rows := [][]span{heading("IDENTIFIER", "SIGNAL", "NAME", "ADVERTISES")}
		for _, d := range r.Devices {
			rows = append(rows, []span{plain("%s", d.Identifier), plain("%s", orDash(d.RSSI, " dBm")), strong("%s", orDash(d.Name, "")), plain("%s", advertises(d))})
		}
		a.printTable(rows)
	})
}

// advertises is the most telling thing known of a device: readings, else services, else maker.
func advertises(d hub.Device) string {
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
	parts = append(parts, cmp.Or(strings.Join(readings, "; "), strings.Join(d.ServiceNames, ", "), strings.Join(d.Companies, ", "), strings.Join(services, ", ")))
	if d.Controllable {
		parts = append(parts, "(profile "+strings.Join(d.Profiles, " or ")+")")
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}
