package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type stopCommand struct {
	Device string `short:"d" placeholder:"DEVICE" help:"Stop only this device, even if something else started it, and do not latch."`
	jsonFlag
}

func (*stopCommand) Help() string {
	return "It reaches every Gattkeeper process that shares the data directory, and latches: no output, command or write is allowed until `arm`.\n\n" +
		examples("stop --device ST462A", "stop")
}

func (c *stopCommand) Run(a *app) error {
	// A stop uses none of these, so a mistake in them must not hold it up.
	a.limitFlags, a.BTHomeKey = limitFlags{}, nil
	if c.Device != "" {
		return onRadio(a, a.owner(), (*hub.Hub).StopDevice, hub.StopDeviceRequest{Device: c.Device}, func(r *hub.StopResult) {
			a.printStops(r, "This device has nothing to stop.")
			a.println(plain("It can be started again. `gattkeeper stop` alone forbids that."))
		})
	}
	return offRadio(a, (*hub.Hub).Stop, hub.OwnerRequest{}, func(r *hub.StopResult) {
		a.printStops(r, "Nothing was running.")
		a.println(strong("Stop is on."), plain(" No output, command or write is allowed until `gattkeeper arm`."))
	})
}

// stopAnyway is the owner's Stop for a command line, variable or config file that has a
// mistake in it, which the caller goes on to report.
func (a *app) stopAnyway(parsed *kong.Context, config *configFile) {
	for _, flag := range parsed.Flags() {
		if flag.Name == "data-dir" {
			configured, _ := config.Resolve(parsed, nil, flag) // it keeps its error
			fromFile, _ := configured.(string)
			a.DataDir = cmp.Or(fmt.Sprint(parsed.FlagValue(flag)), os.Getenv(flag.Envs[0]), fromFile)
		}
	}
	if err := new(stopCommand).Run(a); err != nil {
		a.fail(err)
	}
}

func (a *app) printStops(r *hub.StopResult, ifNone string) {
	if len(r.Stopped) == 0 {
		a.println(plain("%s", ifNone))
	}
	for _, report := range r.Stopped {
		a.printStop(report)
	}
}

func (a *app) printStop(r hub.StopReport) {
	if r.Confirmed {
		a.println(good("Stopped %s", r.Device), plain(": %s.", r.Reason))
	} else {
		a.println(bad("Stop unconfirmed: turn %s off by hand.", r.Device), plain(" The stop could not be delivered: %s.", r.Problem))
	}
}

type armCommand struct {
	jsonFlag
}

func (*armCommand) Help() string { return "Nothing resumes.\n\n" + examples("arm") }

func (*armCommand) Run(a *app) error {
	return offRadio(a, (*hub.Hub).Arm, hub.OwnerRequest{}, func(r *hub.StatusResult) {
		a.println(good("Armed."), plain(" Outputs, commands and writes are allowed again, within the grants."))
		a.printRunning(r.Running)
	})
}
