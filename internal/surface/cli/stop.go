package cli

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type stopCommand struct {
	Device string `short:"d" placeholder:"DEVICE" help:"Stop only this device, even if something else started it, and do not latch."`
	jsonFlag
}

func (*stopCommand) Help() string {
	return "It reaches every Gattkeeper process of yours, whatever its data directory, and latches: no output, command or write is allowed until `arm`.\n\n" +
		examples("stop --device ST462A", "stop")
}

func (c *stopCommand) Run(a *app) (failure error) {
	// A stop uses none of these, so a mistake in them must not hold it up.
	a.limitFlags, a.BTHomeKey = limitFlags{}, nil
	if err := a.chooseDatabase(); err != nil {
		defer func() { failure = cmp.Or(failure, err) }()
	}
	if a.Server != "" && c.Device != "" {
		return a.stopOnServer(c.Device)
	} else if a.Server != "" {
		return a.stopHereAndOnServer()
	}
	if c.Device != "" {
		err := onRadio(a, a.owner(), (*hub.Hub).StopDevice, hub.StopDeviceRequest{Device: c.Device}, func(r *hub.StopResult) {
			a.printStops(r, "This device has nothing to stop.")
			a.println(plain("It can be started again. `gattkeeper stop` alone forbids that."))
		})
		if err == nil || a.hub != nil {
			return err
		}
		// The radio setting is wrong. Stopping everything needs none.
		a.printError(ble.AsError(err))
		defer func() { a.exitCode = cmp.Or(a.exitCode, ble.AsError(err).ExitCode) }()
	}
	return stopEverything(a)
}

func stopEverything(a *app) error {
	defer func() { a.recoversLast = false }() // it has just tried them all
	return offRadio(a, (*hub.Hub).Stop, hub.OwnerRequest{}, func(r *hub.StopResult) {
		if a.printStops(r, "Nothing was running."); a.store().Shared() {
			a.println(warn("This covers the tenant %s alone.", hub.DefaultTenant), plain(" For another, use --server with its token."))
		}
		a.printLatch(r, strong("Stop is on."), plain(" No output, command or write is allowed until `gattkeeper arm`."))
	})
}

// printLatch says ifOn only if that is so.
func (a *app) printLatch(r *hub.StopResult, ifOn ...span) {
	a.printNotes(r.Notes)
	if !r.OwnerStopped {
		a.println(bad("Stop is not on."))
	}
	if r.LatchError != nil {
		a.printError(r.LatchError)
	} else {
		a.println(ifOn...)
	}
	if slices.ContainsFunc(r.Stopped, func(report hub.StopReport) bool { return !report.Confirmed }) {
		a.println(plain("%s", afterTurningOff))
	}
}

const afterTurningOff = "Once you have turned it off by hand, say so with `gattkeeper arm --turned-off-by-hand`."

func (a *app) printNotes(notes []string) {
	for _, note := range notes {
		a.println(warn("%s", note))
	}
}

// leftovers collects the stops that a command delivered for a process that had died, to tell of them at its end.
type leftovers struct {
	mu      sync.Mutex
	stopped []hub.StopReport
}

func (l *leftovers) note(r hub.StopReport) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.Confirmed && r.LeftRunning {
		l.stopped = append(l.stopped, r)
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
		if r.Unacknowledged {
			a.println(faint("This device does not acknowledge writes: check that it is off."))
		}
	} else {
		a.println(bad("Stop unconfirmed: turn %s off by hand.", cmp.Or(r.Device, "your devices")), plain(" The stop could not be delivered: %s.", r.Problem))
	}
}

type armCommand struct {
	TurnedOffByHand bool `help:"Also say that every device whose stop is unconfirmed has been turned off by hand, so that it is no longer sought."`
	jsonFlag
}

func (*armCommand) Help() string { return "Nothing resumes.\n\n" + examples("arm") }

func (c *armCommand) Run(a *app) error {
	return offRadio(a, (*hub.Hub).Arm, hub.ArmRequest{TurnedOffByHand: c.TurnedOffByHand}, func(r *hub.StatusResult) {
		a.println(good("Armed."), plain(" Outputs, commands and writes are allowed again, within the grants."))
		a.printNotes(r.Notes)
		a.printRunning(r.Running)
		if a.Server != "" {
			a.println(warn("That is this machine alone."), plain(" The server is armed in its console."))
		}
	})
}
