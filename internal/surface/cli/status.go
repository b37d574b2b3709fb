package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type statusCommand struct {
	Device  string  `short:"d" placeholder:"DEVICE" help:"Connect to this device, and show its outputs, limits and commands."`
	Timeout seconds `preset:"timeout" help:"Seconds allowed for each step of that."`
	jsonFlag
}

func (*statusCommand) Help() string {
	return "It covers every Gattkeeper process of yours, whatever its data directory.\n\n" + examples("status", "status --device ST462A")
}

const stopIsOn = "Stop is on: no output, command or write is allowed until `gattkeeper arm`."

func (c *statusCommand) Run(a *app) error {
	if c.Device != "" {
		return onRadio(a, a.owner(), (*hub.Hub).ConnectDevice, hub.ConnectDeviceRequest{Device: c.Device, Timeout: float64(c.Timeout)}, a.printDeviceStatus)
	}
	return offRadio(a, (*hub.Hub).Status, hub.OwnerRequest{}, func(r *hub.StatusResult) {
		if r.OwnerStopped {
			a.println(warn("%s", stopIsOn))
		}
		if a.printRunning(r.Running); len(r.Running) == 0 {
			a.println(plain("Nothing is running."))
		}
		a.printNotes(r.Notes)
	})
}

func (a *app) printRunning(running []hub.RunningDevice) {
	if len(running) == 0 {
		return
	}
	rows := [][]span{heading("DEVICE", "NAME", "OUTPUTS", "STOPS IN", "WHO", "REASON")}
	for _, d := range running {
		left := plain("%.0f s", d.RemainingSeconds)
		if d.StopUnconfirmed {
			left = bad("stop unconfirmed")
		} else if d.Untimed {
			left = warn("not timed")
		}
		rows = append(rows, []span{
			plain("%s", cmp.Or(d.Device, "unknown")), strong("%s", d.Name), plain("%s", d.Outputs), left, plain("%s", d.Actor), plain("%s", d.Reason),
		})
	}
	a.printTable(rows)
	for _, d := range running {
		if d.Problem != "" {
			a.println(warn("A record cannot be read, so its device may be running: %s.", d.Problem),
				plain(" `gattkeeper stop --device` with that device's name sends its stop, and clears the record."))
		} else if d.NoStopKnown {
			a.println(warn("%s may be running, and Gattkeeper knows no stop for it.", d.Device))
		}
		if d.DataDir != "" && d.Device != "" {
			a.println(faint("%s was started with the data directory %s.", d.Device, d.DataDir))
		}
	}
	if slices.ContainsFunc(running, func(d hub.RunningDevice) bool { return d.Untimed && !d.NoStopKnown }) {
		a.println(plain("A raw write may have started something, so it is listed until `gattkeeper stop` has reached its device."))
	}
	if slices.ContainsFunc(running, func(d hub.RunningDevice) bool { return d.StopUnconfirmed || d.NoStopKnown }) {
		a.println(plain("%s", afterTurningOff))
	}
}

func (a *app) printDeviceStatus(r *hub.DeviceStatusResult) {
	facts := "profile " + orDash(r.Profile, "")
	if r.ProductID != nil {
		facts += fmt.Sprintf(", product %d", *r.ProductID)
	}
	if r.Capability != nil {
		facts += " (" + *r.Capability + ")"
	}
	a.println(strong("%s", orDash(r.Device.Name, "")), plain("  %s  %s, agents have %s access", r.Device.Identifier, facts, r.Access))
	switch active := r.ActiveControl; {
	case r.StopUnconfirmed:
		a.println(bad("Stop unconfirmed: turn the device off by hand."))
	case r.Untimed:
		a.println(warn("It has taken a raw write, and may be running until it is stopped."))
	case active != nil:
		a.println(warn("Running %s for %s, with %.0f s left.", active.Outputs, active.Actor, *r.AutoStopRemainingSeconds), plain(" %s", active.Reason))
	case r.OwnerStopped:
		a.println(warn("%s", stopIsOn))
	}

	outputs := [][]span{heading("OUTPUT", "CLASS", "CAP", "STEPS", "MODES", "NOTE")}
	for _, o := range r.Outputs {
		steps, note := "-", o.Note
		if o.Steps > 0 {
			steps = fmt.Sprintf("%d of %d", o.ReachableSteps, o.Steps)
		}
		if !o.Drivable {
			note = "Cannot be driven. " + note
		} else if o.Lock != "" {
			note = "Locked as " + o.Lock + ". " + note
		}
		outputs = append(outputs, []span{
			name("%s", o.Name), plain("%s", o.Class), plain("%v%%", o.MaxPercent), plain("%s", steps),
			plain("%s", cmp.Or(strings.TrimPrefix(fmt.Sprint(o.Modes), "0"), "-")), faint("%s", note),
		})
	}
	commands := [][]span{heading("COMMAND", "CLASS", "ARGUMENTS", "DOES")}
	for _, command := range r.Commands {
		var arguments []string
		for _, argument := range command.Arguments {
			arguments = append(arguments, argument.Name+"="+cmp.Or(strings.Join(argument.Choices, "|"), strings.ToUpper(argument.Type)))
		}
		commands = append(commands, []span{name("%s", command.Name), plain("%s", command.Class), plain("%s", strings.Join(arguments, " ")), faint("%s", command.Description)})
	}
	for _, table := range [][][]span{outputs, commands} {
		if len(table) > 1 {
			a.println()
			a.printTable(table)
		}
	}
}
