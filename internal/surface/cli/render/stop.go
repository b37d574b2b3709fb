package render

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

const afterTurningOff = "Once you have turned it off by hand, say so with `gattkeeper arm --turned-off-by-hand`."

// Stop prints the result of the owner's Stop. sharedDatabase says that there may be other tenants, which it does not
// cover.
func (p Printer) Stop(r *stops.Result, sharedDatabase bool) {
	p.printStops(r, "Nothing was running.")
	if sharedDatabase {
		p.Println(warn("This covers the tenant %s alone.", hub.DefaultTenant),
			plain(" For another, use --server with its token."))
	}
	p.printLatch(r, strong("Stop is on."), plain(" No output, command or write is allowed until `gattkeeper arm`."))
}

// StopDevice prints the result of stopping one device, which does not set the latch.
func (p Printer) StopDevice(r *stops.Result) {
	p.printStops(r, "This device has nothing to stop.")
	p.Println(plain("It can be started again. `gattkeeper stop` alone forbids that."))
}

// StopHere prints this machine's part of a Stop that was also sent to a server.
func (p Printer) StopHere(r *stops.Result) {
	p.printStops(r, "Nothing was running on this machine.")
	p.printLatch(r, strong("Stop is on for this machine,"), plain(" until `gattkeeper arm`."))
}

// StopOnServer prints a server's answer to a stop of one device, or of all if device is "". pressed says that the
// request was the owner's Stop, and not an agent's.
func (p Printer) StopOnServer(r *stops.Result, device string, pressed bool) {
	p.printStops(r, "Nothing was running on the server.")
	p.printNotes(r.Notes)
	switch {
	case r.LatchError != nil:
		p.Println(bad("Stop is not on for the server."))
		p.PrintError(r.LatchError)
	case pressed:
		p.Println(strong("Stop is on for the server,"), plain(" until the owner arms it in the console."))
	case device == "":
		p.Println(warn("An agent's token cannot latch Stop on the server, so its devices can be started again."))
	}
}

// printLatch says whether Stop is on. It prints ifOn only if the latch was set without an error.
func (p Printer) printLatch(r *stops.Result, ifOn ...screen.Span) {
	p.printNotes(r.Notes)
	if !r.OwnerStopped {
		p.Println(bad("Stop is not on."))
	}
	if r.LatchError != nil {
		p.PrintError(r.LatchError)
	} else {
		p.Println(ifOn...)
	}
	if slices.ContainsFunc(r.Stopped, func(report results.StopReport) bool { return !report.Confirmed }) {
		p.Println(plain("%s", afterTurningOff))
	}
}

func (p Printer) printStops(r *stops.Result, ifNone string) {
	if len(r.Stopped) == 0 && len(r.Notes) > 0 {
		// Each note names something that could not be reached, which may hide a device that is running.
		p.Println(warn("Nothing was known to be running, but not everything could be checked."))
	} else if len(r.Stopped) == 0 {
		p.Println(plain("%s", ifNone))
	}
	for _, report := range r.Stopped {
		p.StopReport(report)
	}
}

// StopReport prints whether one device's stop was delivered.
func (p Printer) StopReport(r results.StopReport) {
	if r.Confirmed {
		p.Println(good("Stopped %s", r.Device), plain(": %s.", r.Reason))
		if r.Unacknowledged {
			p.Println(faint("This device does not acknowledge writes: check that it is off."))
		}
	} else {
		p.Println(bad("Stop unconfirmed: turn %s off by hand.", cmp.Or(r.Device, "your devices")),
			plain(" The stop could not be delivered: %s.", r.Problem))
	}
}

// OwedStopDelivered says, on standard error, that a command also stopped a device that a dead process left running.
func (p Printer) OwedStopDelivered(r results.StopReport) {
	p.Remark(good("Stopped %s", r.Device), plain(": %s.", r.Reason))
}

// Arm prints the result of clearing the latch. hasServer says that --server is set, which arm does not reach.
func (p Printer) Arm(r *stops.Status, hasServer bool) {
	p.Println(good("Armed."), plain(" Outputs, commands and writes are allowed again, within the grants."))
	p.printNotes(r.Notes)
	p.printRunning(r.Running)
	if hasServer {
		p.Println(warn("That is this machine alone."), plain(" The server is armed in its console."))
	}
}
