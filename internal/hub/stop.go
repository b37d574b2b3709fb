package hub

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// The operations that stop are here, and not with the others, because they go straight to the safety core.

// maxStopSearches bounds the stops that are scanning for their device. Beyond it, a stop does not scan, and stops
// everything that is running instead.
const maxStopSearches = 8

// Stop is the emergency stop, which only the owner may use. It stops every output of this user, and allows none until
// the owner arms again. It has no parameters, so that nothing can narrow or delay it.
var Stop = onlyOwner("stop", defineWithoutTicket("stop", stopEverything))

func stopEverything(ctx context.Context, c *Call, _ NoParameters) (*stops.Result, error) {
	return c.hub.stops.Press(ctx, c.entry, func() { c.Announce("Stopping") }), nil
}

// StopDeviceRequest names a device, or leaves it out to stop them all.
type StopDeviceRequest struct {
	Device  string  `json:"device,omitempty" jsonschema:"An identifier or whole name. Default: all that are connected or running."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds per Bluetooth request. Default 10."`
	Reason  string  `json:"reason,omitempty" jsonschema:"Why, for the owner. Default none."`
}

// StopDevice stops what Gattkeeper runs or owes on a device. If there is nothing, it sends the profile's stop frames
// all the same, where the caller may. Agents may use it, it works while the owner's Stop is on, and it is not cut short
// if its caller goes away.
var StopDevice = defineWithoutTicket(
	"stop_device",
	func(ctx context.Context, c *Call, req StopDeviceRequest) (*stops.Result, error) {
		return c.stopDevices(ctx, req, false)
	},
)

// DisconnectDevice stops a device before it disconnects, since many devices hold their level when the link ends.
var DisconnectDevice = defineWithoutTicket(
	"disconnect_device",
	func(ctx context.Context, c *Call, req StopDeviceRequest) (*stops.Result, error) {
		return c.stopDevices(ctx, req, true)
	},
)

// StopDespite handles a request to stop whose arguments are invalid. It stops everything, and returns the error for the
// caller.
func StopDespite(ctx context.Context, h *Hub, caller Caller, mistake error) error {
	result, err := StopDevice.Run(ctx, h, caller, StopDeviceRequest{})
	if err != nil {
		return err
	}
	return afterStopping(result.Stopped, mistake)
}

// afterStopping returns the error for a bad stop request, and adds that everything was stopped instead. If one of those
// stops is unconfirmed, it returns that error, which matters more.
func afterStopping(reports []results.StopReport, mistake error) error {
	if unconfirmed := results.FirstUnconfirmed(reports...); unconfirmed != nil {
		return unconfirmed
	}
	failure := ble.AsError(mistake)
	if len(reports) > 0 {
		failure = failure.With("stopped", reports)
		failure.Message = "everything that was running has been stopped, but " + failure.Message
	}
	return failure
}

func (c *Call) stopDevices(ctx context.Context, req StopDeviceRequest, leaving bool) (*stops.Result, error) {
	ctx = context.WithoutCancel(ctx)
	c.LogReason(req.Reason)
	search, err := c.searchWithin(req.Timeout)
	if err != nil || search.Timeout == 0 {
		search.Timeout = DefaultTimeout * time.Second // no mistake in a request is a reason not to stop
	}
	isNamed := strings.TrimSpace(req.Device) != ""

	// The devices that are connected here are stopped through their sessions. At the same time, the safety core stops
	// any others that it has a record of.
	connected := lists.Map(search.Controllable(req.Device, true), func(s *session.Session) locate.Found {
		return locate.Found{Device: s.Device()}
	})
	connectedIDs := lists.Map(connected, func(found locate.Found) string { return found.Device.ID })
	var recorded []output.Report
	var beside sync.WaitGroup
	beside.Go(func() { recorded = c.hub.stops.StopMatching(ctx, c.tick, req.Device, connectedIDs) })
	reports, refusal := c.stopEach(ctx, search, connected, leaving)
	beside.Wait()

	if isNamed && len(connected)+len(recorded) == 0 {
		// No rate limit applies to a stop, so the one part of it that is slow has a limit of its own.
		searches := c.hub.stopSearches.Add(1)
		defer c.hub.stopSearches.Add(-1)
		if searches > maxStopSearches {
			tooMany := ble.Errorf(ble.DeviceUnavailable,
				"%d stops are already looking for their device", maxStopSearches)
			return nil, afterStopping(c.stopAll(ctx, search), tooMany.Retry())
		}
		found, err := c.findToStop(ctx, search, req.Device)
		if err != nil {
			return nil, err
		}
		reports, refusal = c.stopEach(ctx, search, []locate.Found{found}, leaving)
	}
	reports = append(reports, recorded...)
	if refusal != nil && isNamed && len(reports) == 0 {
		return nil, refusal
	}
	result := stops.NewResult(reports)
	result.Disconnected = c.disconnected
	return result, nil
}

// stopAll is what a stop does when it names no device.
func (c *Call) stopAll(ctx context.Context, search locate.Search) []results.StopReport {
	result, _ := c.stopDevices(ctx, StopDeviceRequest{Timeout: search.Timeout.Seconds(), Reason: c.entry.Reason}, false)
	return result.Stopped // a stop that names no device is never refused
}

// findToStop scans for a device to stop. If it does not find it soon, it stops all that is running, since the name may
// be a mistake for one of those.
func (c *Call) findToStop(ctx context.Context, search locate.Search, selector string) (locate.Found, error) {
	const patience = 2 * time.Second
	stopRunning := sync.OnceValue(func() []output.Report { return c.hub.stops.StopMatching(ctx, c.tick, "", nil) })
	timer := time.AfterFunc(patience, func() { stopRunning() })
	found, err := search.Find(ctx, selector)
	wasLate := !timer.Stop()
	switch {
	case err != nil:
		return found, afterStopping(lists.Map(stopRunning(), results.NewStopReport), err)
	case wasLate:
		stopRunning() // this waits for the timer's stop, which must not outlive the call
	}
	if found.Recording != nil {
		return found, ble.ReadOnly()
	}
	return found, nil
}

// stopEach stops all the devices at once, and logs each separately. refusal is set if a stop was not allowed, or no
// profile drives the device. Any other failure is reported as a stop that is unconfirmed.
func (c *Call) stopEach(
	ctx context.Context, search locate.Search, devices []locate.Found, leaving bool,
) (sent []output.Report, refusal error) {
	search.Announce = func(string, ...any) {} // several devices would talk over each other
	reports := make([]*output.Report, len(devices))
	failures := make([]error, len(devices))
	var all sync.WaitGroup
	for i, found := range devices {
		asker := c.asker(search)
		asker.Entry = new(*c.entry)
		d := guarded.New(c.hub.parts, asker, found)
		finish := d.BeginStop(leaving)
		all.Go(func() { c.hub.stops.LogStopInOtherDirs(found.Device.ID) })
		all.Go(func() {
			defer ble.Recover(&failures[i])
			defer d.Release()
			reports[i], failures[i] = finish(ctx)
			asker.Entry.Finish(ctx, failures[i])
		})
	}
	all.Wait()
	for i, failure := range failures {
		if leaving && failure == nil {
			c.disconnected = append(c.disconnected, devices[i].Device.ID)
		}
		switch {
		case reports[i] != nil:
			sent = append(sent, *reports[i])
		case failure == nil:
		case slices.Contains([]ble.Reason{ble.GuardDenied, ble.ConfigError}, ble.AsError(failure).Reason):
			refusal = failure
		default:
			cause := output.Cause{Reason: output.Requested}
			report := output.Report{Device: devices[i].Device.ID, At: time.Now(), Cause: cause, Problem: failure}
			sent = append(sent, report)
		}
	}
	return sent, refusal
}
