package render

import (
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
)

// Capture prints what a capture recorded, or why it failed.
func (p Printer) Capture(r *capture.Result) {
	if r.Error != nil {
		p.PrintError(r.Error)
		if r.Saved {
			p.Remark(plain("The failure is recorded in %s", r.Output))
		} else {
			p.Remark(plain("%s is unchanged.", r.Output))
		}
		return
	}
	notifications := 0
	if r.Observation != nil {
		notifications = r.Observation.NotificationCount
	}
	p.Println(plain("Evidence: "), strong("%s", r.Output))
	p.Println(plain("Device: %s", r.Device.Identifier))
	if r.AdvertisementCount > 0 {
		p.Println(plain("Advertisements: %d", r.AdvertisementCount))
	} else {
		p.Println(plain("Reads: %d succeeded, %d failed", r.ReadSummary.SuccessCount, r.ReadSummary.FailureCount))
		p.Println(plain("Notifications: %d", notifications))
	}
	p.Println(plain("Status: %s", r.Status))
	switch {
	case r.Interrupted:
		p.Remark(warn("Interrupted: "), plain("the file holds what was recorded until then."))
	case r.Shortfall != "":
		p.PrintWarning("%s", r.Shortfall)
	case r.ReadPage.HasMore:
		p.PrintWarning("%s not read; raise --max-reads", count(r.ReadPage.RemainingCount, "more characteristic"))
	}
}

// Validate prints the summary of a valid capture.
func (p Printer) Validate(r *capture.ValidateResult) {
	events := count(r.EventCount, "event")
	notifications := count(r.EventCounts["notification"], "notification")
	p.Println(good("Valid"), plain(": %s, of which %s. Status: %s", events, notifications, r.Status))
}

// SimulationSaved says that a simulation file was written, and how to use it.
func (p Printer) SimulationSaved(path string) {
	p.Println(good("Wrote"), plain(" %s. Use it with --radio sim:%s", path, path))
}
