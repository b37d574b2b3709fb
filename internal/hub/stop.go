package hub

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
)

// The operations that stop, by their names in results and the audit log.
const (
	ownersStop       = "stop"
	stopDevice       = "stop_device"
	disconnectDevice = "disconnect_device"
)

// StopReport is how stopping one device went.
type StopReport struct {
	// Device is empty for a record that cannot be read, if nothing says whose it is.
	Device string `json:"device"`
	Time   string `json:"time"`
	Reason string `json:"reason"`
	// Confirmed says that the stop frames were delivered. If not, Problem says why, and the device may be running.
	Confirmed bool   `json:"confirmed"`
	Problem   string `json:"problem,omitempty"`
	// Unacknowledged says that the radio took them, and the device has no way to answer.
	Unacknowledged bool `json:"unacknowledged,omitempty"`
	// LeftRunning says that nobody asked for it: it was owed by a process that has ended.
	LeftRunning bool `json:"-"`
}

func newStopReport(r output.Report) StopReport {
	report := StopReport{Device: r.Device, Time: ble.Timestamp(r.At), Reason: r.Cause.String(), Confirmed: r.Problem == nil, Unacknowledged: r.Unacknowledged}
	report.LeftRunning = r.Cause.Reason == output.LeftRunning
	if r.Problem != nil {
		report.Problem = ble.AsError(r.Problem).Message
	}
	return report
}

func (r StopReport) unconfirmed() *ble.Error {
	return output.Unconfirmed(cmp.Or(r.Device, "a device"), r.Problem)
}

// StopDeviceRequest names a device, or leaves it out to stop them all.
type StopDeviceRequest struct {
	Device  string  `json:"device,omitempty" jsonschema:"An identifier or a whole name. The default stops every controllable device that is connected or running, so that a stop never fails for want of a name."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds allowed for each step if the device must be connected first, above 0 and up to 600. The default of 10 suits devices that advertise slowly."`
	Reason  string  `json:"reason,omitempty" jsonschema:"Why, in up to 200 characters, for the audit log. Empty by default."`
}

// StopResult lists the devices that were stopped. If any stop is unconfirmed, it has Error.
type StopResult struct {
	Outcome
	Stopped []StopReport `json:"stopped"`
	// OwnerStopped says that the owner's Stop is now on. If it is not on everywhere, LatchError says why.
	OwnerStopped bool       `json:"owner_stopped,omitempty"`
	LatchError   *ble.Error `json:"latch_error,omitempty"`
	// Notes say what could not be reached.
	Notes []string `json:"notes,omitempty"`
	// LatchPending says that the shared database has yet to learn of the owner's Stop.
	LatchPending bool       `json:"latch_pending,omitempty"`
	Error        *ble.Error `json:"error,omitempty"`
}

func (c *call) stopResult(reports []output.Report) *StopResult {
	result := &StopResult{Stopped: convert(reports, newStopReport)}
	if i := slices.IndexFunc(result.Stopped, func(r StopReport) bool { return !r.Confirmed }); i >= 0 {
		result.Error = result.Stopped[i].unconfirmed()
		result.ExitCode, c.failure = result.Error.ExitCode, result.Error
	}
	return result
}

// StopDevice sends the stop frames whatever state the device is thought to be in. It
// works under the latch, and is not cut short if its caller goes away.
func (h *Hub) StopDevice(ctx context.Context, caller Caller, req StopDeviceRequest) (*StopResult, error) {
	return h.stopDevices(ctx, caller, stopDevice, req, false)
}

// DisconnectDevice stops first, since many devices hold their level when the link ends.
func (h *Hub) DisconnectDevice(ctx context.Context, caller Caller, req StopDeviceRequest) (*StopResult, error) {
	return h.stopDevices(ctx, caller, disconnectDevice, req, true)
}

func (h *Hub) stopDevices(ctx context.Context, caller Caller, operation string, req StopDeviceRequest, disconnect bool) (*StopResult, error) {
	return perform(ctx, h, caller, operation, func(ctx context.Context, c *call) (*StopResult, error) {
		// No mistake in a request is a reason not to stop.
		if c.timeout, _ = c.positiveSeconds("timeout", req.Timeout); c.timeout == 0 {
			c.timeout = DefaultTimeout * time.Second
		}
		c.reason, ctx = req.Reason, context.WithoutCancel(ctx)
		everything := strings.TrimSpace(req.Device) == ""
		targets := slices.DeleteFunc(h.sessionsMatching(req.Device, false), func(s *session) bool { return !h.isConnected(s) })
		var elsewhere []output.Report
		var others sync.WaitGroup
		others.Go(func() { elsewhere = c.stopBeside(ctx, targets, req.Device) })
		reports, err := c.stopSessions(ctx, targets, disconnect)
		others.Wait()
		if len(targets)+len(elsewhere) == 0 && !everything {
			// No limit applies to a stop, so the part of one that is slow, and is for no output of ours, has its own.
			defer h.stopSearches.Add(-1)
			if h.stopSearches.Add(1) > maxStopSearches {
				return nil, h.StopDespite(ctx, caller, ble.Errorf(ble.DeviceUnavailable, "%d stops are already looking for their device", maxStopSearches).Retry())
			}
			if err := c.locateToStop(ctx, req.Device); err != nil {
				return nil, err
			}
			c.holdSession()
			reports, err = c.stopSessions(ctx, []*session{c.session}, disconnect)
			c.device = ble.Advertisement{} // it has its own entry in the log
		}
		if err != nil && !everything && len(reports)+len(elsewhere) == 0 {
			return nil, err
		}
		return c.stopResult(append(reports, elsewhere...)), nil
	})
}

// stopBeside stops what any process of the user runs or has left, for one selector or for all, except on those sessions.
func (c *call) stopBeside(ctx context.Context, own []*session, device string) []output.Report {
	h, wanted := c.hub, parseSelector(device)
	order, every := output.Order{Reason: output.Requested, Tick: c.tick}, wanted.value == ""
	isWanted := func(r output.Record) bool { return every || wanted.matchesID(r.Device) || wanted.matchesName(r.Name) }
	ownIDs := convert(own, func(s *session) string { return ble.CanonicalID(h.deviceOf(s).ID) })
	var inOtherDirs []output.Report
	var beside sync.WaitGroup
	beside.Go(func() {
		others := h.openOtherDirs()
		defer others.close()
		inOtherDirs = others.stop(func(set *output.Set) []output.Report {
			return set.Stop(ctx, order, output.Scope{Every: every, Match: isWanted})
		})
	})
	reports := h.outputs.Stop(ctx, order, output.Scope{Every: every, Match: func(r output.Record) bool {
		return isWanted(r) && !slices.Contains(ownIDs, ble.CanonicalID(r.Device))
	}})
	beside.Wait()
	return append(reports, inOtherDirs...)
}

// locateToStop stops all that is running if the device is not found soon: the name may be a mistake for one of those.
func (c *call) locateToStop(ctx context.Context, device string) error {
	const patience = 2 * time.Second
	var reports []StopReport
	asker := *c // locate changes the call meanwhile
	stopAll := sync.OnceFunc(func() { reports = convert(asker.stopBeside(ctx, nil, ""), newStopReport) })
	timer := time.AfterFunc(patience, stopAll)
	err := c.locate(ctx, Target{device, c.timeout.Seconds()})
	if late := !timer.Stop(); late || err != nil {
		stopAll()
	}
	if err != nil {
		return afterStopping(reports, err)
	}
	return nil
}

// StopDespite stops everything for a request to stop that could not be understood, and returns the error to give.
func (h *Hub) StopDespite(ctx context.Context, caller Caller, mistake error) error {
	result, err := h.StopDevice(ctx, caller, StopDeviceRequest{})
	if err != nil {
		return err
	}
	return afterStopping(result.Stopped, mistake)
}

func afterStopping(reports []StopReport, mistake error) error {
	if i := slices.IndexFunc(reports, func(r StopReport) bool { return !r.Confirmed }); i >= 0 {
		return reports[i].unconfirmed()
	}
	failure := ble.AsError(mistake)
	if len(reports) > 0 {
		failure = failure.With("stopped", reports)
		failure.Message = "everything that was running has been stopped, but " + failure.Message
	}
	return failure
}

// stopSessions stops them all at once. The error is a guard's refusal; any other failure is an unconfirmed report.
func (c *call) stopSessions(ctx context.Context, targets []*session, disconnect bool) (sent []output.Report, refusal error) {
	h, order := c.hub, output.Order{Reason: output.Requested, Tick: c.tick}
	reports, failures := make([]*output.Report, len(targets)), make([]error, len(targets))
	var all sync.WaitGroup
	for i, s := range targets {
		each := *c
		each.device, each.session, each.caller.OnStep = h.deviceOf(s), nil, nil
		if each.recording != nil {
			return nil, ble.ReadOnly()
		}
		// What Gattkeeper runs or owes, anyone may stop.
		finish := each.supervisor().Stop(order)
		all.Go(func() {
			defer ble.Recover(&failures[i])
			all.Go(func() { h.logStopInOtherDirs(h.deviceOf(s).ID) })
			defer each.releaseSession()
			each.holdSession()
			if reports[i] = finish(ctx); reports[i] == nil || reports[i].NeedsFrames {
				reports[i], failures[i] = each.stopByProfile(ctx, order, reports[i], disconnect)
			}
			if disconnect && failures[i] == nil {
				h.disconnect(s)
			}
			each.auditOutcome(ctx, failures[i])
		})
	}
	all.Wait()
	for i, failure := range failures {
		switch {
		case reports[i] != nil:
			sent = append(sent, *reports[i])
		case failure == nil:
		case slices.Contains([]ble.Reason{ble.GuardDenied, ble.ConfigError}, ble.AsError(failure).Reason):
			refusal = failure
		default:
			sent = append(sent, output.Report{Device: h.deviceOf(targets[i]).ID, At: time.Now(), Cause: output.Cause{Reason: order.Reason}, Problem: failure})
		}
	}
	return sent, refusal
}

func (h *Hub) isConnected(s *session) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return s.connectedLocked()
}

// stopByProfile sends the profile's stop to a device for which the safety core has no frames. owed is the core's report
// if it owes one all the same, and is what comes back if nothing is sent.
func (c *call) stopByProfile(ctx context.Context, order output.Order, owed *output.Report, leaving bool) (*output.Report, error) {
	if err := c.authorize(ctx, Read); err != nil {
		return owed, err
	}
	if err := c.identify(ctx); err != nil {
		return owed, err
	}
	if sends, err := c.sendsStop(ctx, owed != nil, leaving); !sends || err != nil {
		return owed, err
	}
	cold := c.control.coldStop(c.control.Stop())
	order.Record, order.Frames = c.newRecord("", cold), cold
	order.Record.Guarded = c.control.Profile.Guarded()
	if c.control.started.Load() {
		order.Frames = c.control.Stop()
	}
	return c.supervisor().Stop(order)(ctx), nil
}

// sendsStop decides whether a device that is not known to be on gets its stop frames. The level read never writes,
// except to a device that Gattkeeper has driven or owes a stop.
func (c *call) sendsStop(ctx context.Context, owed, leaving bool) (bool, error) {
	if len(c.control.Stop()) == 0 {
		return false, nil
	}
	// Turning a light off is control, not safety, and a light stays as set when its link ends.
	if !c.control.Profile.Guarded() && !owed {
		if leaving {
			return false, nil
		}
		c.ticket = c.hub.outputs.Ticket(c.tick)
		return true, c.authorizeClass(ctx, profile.Benign)
	}
	if !c.control.Profile.Guarded() {
		_, guardedBy, err := c.suspects(ctx, &ble.Table{})
		return guardedBy == "", err // if it may move, a harmless profile's stop would not end that
	}
	if withheld, err := c.withholdsStop(ctx, leaving); withheld {
		return false, err
	}
	if c.caller.Owner || owed || c.hub.outputs.Journal().Driven(c.device.ID) {
		return true, nil
	}
	current, err := c.hub.accessTo(ctx, c.device.ID)
	mayControl := current.granted && current.level.includes(Control)
	if err != nil || mayControl || leaving {
		return mayControl, err
	}
	return false, ble.Errorf(ble.GuardDenied, "nothing was sent: Gattkeeper has never driven %s, and the owner has not granted control of it", c.device.ID).
		With("access", current.level).With("required_access", Control).
		WithHint("If it is running, tell the person at once to turn it off by hand, or to run `gattkeeper stop --device %s`.", shellSelector(c.device.ID))
}
