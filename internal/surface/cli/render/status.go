package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

const stopIsOn = "Stop is on: no output, command or write is allowed until `gattkeeper arm`."

// Status prints whether Stop is on, and what is running.
func (p Printer) Status(r *stops.Status) { p.printStatus(r, stopIsOn) }

// StatusWithServer prints the status of a server, and then that of this machine.
func (p Printer) StatusWithServer(server, here *stops.Status) {
	p.Println(strong("On the server"))
	p.printStatus(server, "Stop is on: no output, command or write is allowed until the owner arms it in the console.")
	p.Println()
	p.StatusOfThisMachine(here)
}

// StatusOfThisMachine is Status for when a server is set too.
func (p Printer) StatusOfThisMachine(r *stops.Status) {
	p.Println(strong("On this machine"))
	p.Status(r)
}

func (p Printer) printStatus(r *stops.Status, ifStopped string) {
	if r.OwnerStopped {
		p.Println(warn("%s", ifStopped))
	}
	switch {
	case len(r.Running) > 0:
		p.printRunning(r.Running)
	case len(r.Notes) > 0:
		// Each note names something that could not be read, which may hide a device that is running.
		p.Println(warn("Nothing is known to be running, but not everything could be checked."))
	default:
		p.Println(plain("Nothing is running."))
	}
	p.printNotes(r.Notes)
	p.printLinks(r.Links)
}

func (p Printer) printRunning(running []stops.RunningDevice) {
	if len(running) == 0 {
		return
	}
	table := screen.NewTable("DEVICE", "NAME", "OUTPUTS", "STOPS IN", "WHO", "REASON")
	for _, d := range running {
		left := plain("%.0f s", d.RemainingSeconds)
		if d.StopUnconfirmed {
			left = bad("stop unconfirmed")
		} else if d.Untimed {
			left = warn("not timed")
		}
		// Many outputs would not fit in their column, so each then has its own row.
		outputs := strings.Split(d.Outputs, ", ")
		if len(outputs) <= 2 {
			outputs = []string{d.Outputs}
		}
		table.Add(
			plain("%s", cmp.Or(d.Device, "unknown")),
			strong("%s", d.Name),
			plain("%s", outputs[0]),
			left,
			plain("%s", d.Actor),
			plain("%s", d.Reason),
		)
		for _, output := range outputs[1:] {
			table.Add(plain(""), plain(""), plain("%s", output))
		}
	}
	p.PrintTable(table)
	for _, d := range running {
		if d.Problem != "" {
			p.Println(warn("A record cannot be read, so its device may be running: %s.", d.Problem),
				plain(" `gattkeeper stop --device` with that device's name sends its stop, and clears the record."))
		} else if d.NoStopKnown {
			p.Println(warn("%s may be running, and Gattkeeper knows no stop for it.", d.Device))
		}
		if d.DataDir != "" && d.Device != "" {
			p.Println(faint("%s was started with the data directory %s.", d.Device, d.DataDir))
		}
	}
	if slices.ContainsFunc(running, func(d stops.RunningDevice) bool { return d.Untimed && !d.NoStopKnown }) {
		p.Println(plain("A raw write may have started something, " +
			"so it is listed until `gattkeeper stop` has reached its device."))
	}
	if slices.ContainsFunc(running, func(d stops.RunningDevice) bool { return d.StopUnconfirmed || d.NoStopKnown }) {
		p.Println(plain("%s", afterTurningOff))
	}
}

// DeviceStatus prints what one device is doing, its outputs and commands, and its link history.
func (p Printer) DeviceStatus(r *control.DeviceStatusResult) {
	facts := "no profile drives it"
	if r.Profile != nil {
		facts = "profile " + *r.Profile
	} else if !r.Connected && r.NotDriven == "" {
		facts = "not connected"
	}
	if r.ProductID != nil {
		facts += fmt.Sprintf(", product %d", *r.ProductID)
	}
	if r.Capability != nil {
		facts += " (" + *r.Capability + ")"
	}
	p.Println(strong("%s", screen.OrDash(r.Device.Name, "")),
		plain("  %s  %s, agents have %s access", r.Device.Identifier, facts, r.Access))
	switch active := r.ActiveControl; {
	case r.StopUnconfirmed:
		p.Println(bad("Stop unconfirmed: turn the device off by hand."))
	case r.Untimed:
		p.Println(warn("It has taken a raw write, and may be running until it is stopped."))
	case active != nil:
		p.Println(
			warn("Running %s for %s, with %.0f s left.", active.Outputs, active.Actor, *r.AutoStopRemainingSeconds),
			plain(" %s", active.Reason),
		)
	case r.OwnerStopped:
		p.Println(warn("%s", stopIsOn))
	}
	if r.NotDriven != "" {
		p.Println(warn("It may move or heat, and Gattkeeper can neither drive nor stop it: %s.", r.NotDriven))
	}
	if len(r.Outputs) > 0 {
		p.Println()
		p.PrintTable(outputsTable(r.Outputs))
	}
	if len(r.Commands) > 0 {
		p.Println()
		p.PrintTable(commandsTable(r.Commands))
	}
	if r.Link != nil {
		p.Println()
		p.printLink(r.Link)
	}
}

func outputsTable(outputs []control.OutputStatus) screen.Table {
	table := screen.NewTable("OUTPUT", "CLASS", "CAP", "STEPS", "MODES", "NOTE")
	for _, o := range outputs {
		steps := "-"
		if o.Steps > 0 {
			steps = fmt.Sprintf("%d of %d", o.ReachableSteps, o.Steps)
		}
		modes := "-"
		if o.Modes > 0 {
			modes = fmt.Sprint(o.Modes)
		}
		note := o.Note
		if o.Reversible {
			note = "Reversible. " + note
		}
		if !o.Drivable {
			note = "Cannot be driven. " + note
		} else if o.Lock != "" {
			note = "Locked as " + o.Lock + ". " + note
		}
		table.Add(
			name("%s", o.Name),
			plain("%s", o.Class),
			plain("%v%%", o.MaxPercent),
			plain("%s", steps),
			plain("%s", modes),
			faint("%s", note),
		)
	}
	return table
}

func commandsTable(commands []control.CommandStatus) screen.Table {
	table := screen.NewTable("COMMAND", "CLASS", "ARGUMENTS", "DOES")
	for _, command := range commands {
		var arguments []string
		for _, argument := range command.Arguments {
			value := cmp.Or(strings.Join(argument.Choices, "|"), strings.ToUpper(argument.Type))
			arguments = append(arguments, argument.Name+"="+value)
		}
		table.Add(
			name("%s", command.Name),
			plain("%s", command.Class),
			plain("%s", strings.Join(arguments, " ")),
			faint("%s", command.Description),
		)
	}
	return table
}
