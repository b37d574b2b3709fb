package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type targetFlags struct {
	Device  string  `short:"d" required:"" placeholder:"DEVICE" help:"An identifier or a whole name; put id: or name: first to say which."`
	Timeout seconds `preset:"timeout" help:"Seconds allowed for each step: finding, connecting, each request."`
}

func (f targetFlags) target() hub.Target {
	return hub.Target{Device: f.Device, Timeout: float64(f.Timeout)}
}

type characteristicFlag struct {
	Characteristic string `short:"c" required:"" placeholder:"CHAR" help:"A UUID, a name such as battery_level, or SERVICE/CHAR; add #2 for the second of several."`
}

type inspectCommand struct {
	targetFlags
	jsonFlag
}

func (*inspectCommand) Help() string {
	return examples(`inspect --device "Pulse Band"`, "inspect --device C0:DE:00:00:00:03 --json")
}

func (c *inspectCommand) Run(a *app) error {
	return onRadio(a, a.owner(), (*hub.Hub).Inspect, hub.InspectRequest{Target: c.target()}, func(r *hub.InspectResult) {
		limits := "MTU unknown"
		if r.MTU != nil {
			limits = fmt.Sprintf("MTU %d", *r.MTU)
		}
		a.printDevice(r.Device, limits)
		a.printTable(treeOf(r.Profile))
		if r.Profile.Partial {
			a.println(warn("Partial: "), plain("%s", r.Profile.PartialNote))
		}
	})
}

func treeOf(profile hub.Profile) (rows [][]span) {
	// branch returns the lines that lead to an item, and those that pass beside its children.
	branch := func(i, length int) (to, beside string) {
		if i == length-1 {
			return "└─ ", "   "
		}
		return "├─ ", "│  "
	}
	title := func(attribute hub.Attribute, kind string) string {
		return *cmp.Or(attribute.Description, new("Custom "+kind))
	}
	for i, service := range profile.Services {
		toService, besideService := branch(i, len(profile.Services))
		rows = append(rows, []span{strong("%s", toService+title(service.Attribute, "service")), faint("%s", shortUUID(service.UUID))})
		for j, char := range service.Characteristics {
			toChar, besideChar := branch(j, len(service.Characteristics))
			abilities := strings.Join(char.Properties, ", ")
			if char.Lock != "" {
				abilities += " (locked: " + char.Lock + ")"
			}
			rows = append(rows, []span{plain("%s", besideService+toChar+title(char.Attribute, "characteristic")), name("%s", char.Selector), plain("%s", abilities)})
			for k, descriptor := range char.Descriptors {
				toDescriptor, _ := branch(k, len(char.Descriptors))
				rows = append(rows, []span{faint("%s", besideService+besideChar+toDescriptor+title(descriptor, "descriptor")), faint("%s", shortUUID(descriptor.UUID))})
			}
		}
	}
	return rows
}

type probeCommand struct {
	targetFlags
	MaxReads       int  `preset:"reads" help:"The most characteristics to read."`
	ReadOffset     int  `default:"0" help:"How many readable characteristics to skip."`
	IncludeProfile bool `default:"true" negatable:"" help:"Put the GATT table in the JSON result."`
	jsonFlag
}

func (*probeCommand) Help() string {
	return examples(`probe --device "Pulse Band"`, `probe --device "Pulse Band" --max-reads 2 --read-offset 2 --no-include-profile --json`)
}

func (c *probeCommand) Run(a *app) error {
	req := hub.ProbeRequest{Target: c.target(), MaxReads: c.MaxReads, ReadOffset: c.ReadOffset, IncludeProfile: c.IncludeProfile}
	return onRadio(a, a.owner(), (*hub.Hub).Probe, req, func(r *hub.ProbeResult) {
		a.printDevice(r.Device, count(r.ProfileSummary.ServiceCount, "service"))
		rows := [][]span{heading("CHARACTERISTIC", "NAME", "VALUE", "HEX")}
		for _, reading := range r.Reads {
			row := []span{name("%s", cmp.Or(reading.Selector, shortUUID(reading.Characteristic))), plain("%s", cmp.Or(reading.UserDescription, reading.Description, "-"))}
			if reading.OK {
				row = append(row, strong("%s", cmp.Or(meaning(*reading.Data, reading.Decoded), "-")), faint("%s", reading.Data.Hex))
			} else {
				row = append(row, bad("%s", reading.Error.Message))
			}
			rows = append(rows, row)
		}
		a.printTable(rows)
		page := r.ReadPage
		a.println(faint("Reads: %d succeeded, %d failed, %d remaining", page.SuccessCount, page.FailureCount, page.RemainingCount))
		if page.HasMore {
			a.println(faint("For the rest, add --read-offset %d", *page.NextOffset))
		}
	})
}

type readCommand struct {
	targetFlags
	characteristicFlag
	Descriptor string `placeholder:"UUID" help:"Read this descriptor of the characteristic instead."`
	jsonFlag
}

func (*readCommand) Help() string {
	return "On a terminal it shows what the value means. In a pipe it prints bare hex.\n\n" + examples(
		`read --device "Pulse Band" --characteristic battery_level`,
		"read -d C0:DE:00:00:00:01 -c 180a/2a26 --json",
		`read -d "Pulse Band" -c 2a37 --descriptor 2902`)
}

func (c *readCommand) Run(a *app) error {
	req := hub.ReadRequest{Target: c.target(), Characteristic: c.Characteristic, Descriptor: c.Descriptor}
	return onRadio(a, a.owner(), (*hub.Hub).Read, req, func(r *hub.ReadResult) {
		words := meaning(r.Data, r.Decoded)
		switch {
		case a.terminal && words != "":
			a.println(plain("%s: ", cmp.Or(r.Description, r.Characteristic)), strong("%s", words), faint("  (%s)", r.Data.Hex))
		case a.terminal && r.Data.Length == 0:
			a.println(faint("(empty)"))
		default:
			a.println(plain("%s", r.Data.Hex))
		}
	})
}
