package hub

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/profile"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// StopReport is how stopping one device went.
type StopReport struct {
	Device string `json:"device"`
	Time   string `json:"time"`
	Reason string `json:"reason"`
	// Confirmed says that the stop frames were delivered. If not, Problem says why, and the device may be running.
	Confirmed bool   `json:"confirmed"`
	Problem   string `json:"problem,omitempty"`
	// Unacknowledged says that the radio took them, and the device has no way to answer.
	Unacknowledged bool `json:"unacknowledged,omitempty"`
}

func newStopReport(device, reason string, failure error) StopReport {
	report := StopReport{Device: device, Time: ble.Timestamp(time.Now()), Reason: reason, Confirmed: failure == nil}
	if failure != nil {
		report.Problem = ble.AsError(failure).Message
	}
	return report
}

func (r StopReport) unconfirmed() *ble.Error {
	return ble.Errorf(ble.DeviceUnavailable, "stop unconfirmed: %s may still be running: %s", r.Device, r.Problem).Retry().
		WithHint("Tell the person to turn the device off by hand; the stop is sent again when it can be reached.")
}

// failedStart is the error of a request whose program was stopped before its first step was out.
func (r StopReport) failedStart() error {
	switch {
	case !r.Confirmed:
		return r.unconfirmed()
	case r.Reason == stoppedByOwner:
		return latchedError()
	case strings.HasPrefix(r.Reason, stoppedByRequest):
		return ble.Errorf(ble.Cancelled, "the device was stopped before this request began").WithHint("Do not repeat it unless it is still wanted.")
	default:
		return ble.Errorf(ble.ProtocolError, "the output did not start, and the device was stopped: %s", r.Reason).WithHint("Check the device's status before you try again.")
	}
}

// auditStop tells the owner. A failure to log must not look like a failure to stop.
func (h *Hub) auditStop(r StopReport) {
	entry := store.Entry{At: time.Now(), Actor: "gattkeeper", Operation: "stopped", DeviceID: ble.CanonicalID(r.Device), Detail: storable(r.Reason), Outcome: "ok"}
	if !r.Confirmed {
		entry.Outcome = "stop unconfirmed"
	}
	if err := h.store.Append(context.Background(), h.tenant, entry); err != nil {
		slog.Error("a stop is missing from the audit log", "error", err)
	}
	h.edges.Changed()
}

// StopDeviceRequest names a device, or leaves it out to stop them all.
type StopDeviceRequest struct {
	Device  string  `json:"device,omitempty" jsonschema:"An identifier or a whole name. The default stops every controllable device that is connected or running, so that a stop never fails for want of a name."`
	Timeout float64 `json:"timeout,omitempty" jsonschema:"Seconds allowed for each step if the device must be connected first, above 0 and up to 600. The default of 10 suits devices that advertise slowly."`
	Reason  string  `json:"reason,omitempty" jsonschema:"Why, in up to 200 characters, for the audit log. Empty by default."`
}

// StopResult lists the devices that were stopped. If any stop is unconfirmed, it has Error.
type StopResult struct {
	Outcome
	Stopped []StopReport `json:"stopped"`
	// LatchPending says that the shared database has yet to learn of the owner's Stop.
	LatchPending bool       `json:"latch_pending,omitempty"`
	Error        *ble.Error `json:"error,omitempty"`
}

func (c *call) stopResult(reports []StopReport) *StopResult {
	result := &StopResult{Stopped: append([]StopReport{}, reports...)}
	if i := slices.IndexFunc(reports, func(r StopReport) bool { return !r.Confirmed }); i >= 0 {
		result.Error = reports[i].unconfirmed()
		result.ExitCode, c.failure = result.Error.ExitCode, result.Error
	}
	return result
}

// StopDevice sends the stop frames whatever state the device is thought to be in. It
// works under the latch, and is not cut short if its caller goes away.
func (h *Hub) StopDevice(ctx context.Context, caller Caller, req StopDeviceRequest) (*StopResult, error) {
	return h.stopDevices(ctx, caller, "stop_device", req, false)
}

// DisconnectDevice stops first, since many devices hold their level when the link ends.
func (h *Hub) DisconnectDevice(ctx context.Context, caller Caller, req StopDeviceRequest) (*StopResult, error) {
	return h.stopDevices(ctx, caller, "disconnect_device", req, true)
}

func (h *Hub) stopDevices(ctx context.Context, caller Caller, operation string, req StopDeviceRequest, disconnect bool) (*StopResult, error) {
	return perform(ctx, h, caller, operation, func(ctx context.Context, c *call) (*StopResult, error) {
		// No mistake in a request is a reason not to stop.
		if c.timeout, _ = c.positiveSeconds("timeout", req.Timeout); c.timeout == 0 {
			c.timeout = DefaultTimeout * time.Second
		}
		c.reason, ctx = req.Reason, context.WithoutCancel(ctx)
		everything := strings.TrimSpace(req.Device) == ""
		if everything {
			h.mu.Lock()
			h.allStoppedAt = max(h.allStoppedAt, c.tick)
			h.mu.Unlock()
		}
		targets := slices.DeleteFunc(h.sessionsMatching(req.Device, false), func(s *session) bool { return !h.mayBeRunning(s) })
		var elsewhere []StopReport
		var others sync.WaitGroup
		others.Go(func() { elsewhere = h.stopEntries(ctx, h.entriesBeside(targets, req.Device), stoppedByRequest) })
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
		if err != nil && !everything {
			return nil, err
		}
		return c.stopResult(append(reports, elsewhere...)), nil
	})
}

// entriesBeside lists what other processes run or have left, for one selector or for all.
func (h *Hub) entriesBeside(own []*session, device string) []journal.Entry {
	wanted, list := parseSelector(device), h.journal.Entries
	if wanted.value == "" {
		list = h.unstopped
	}
	entries, _ := list() // those that can be read are still stopped
	return slices.DeleteFunc(entries, func(e journal.Entry) bool {
		return wanted.value != "" && !wanted.matchesID(e.Device) && !wanted.matchesName(e.Name) ||
			slices.ContainsFunc(own, func(s *session) bool { return h.deviceOf(s).ID == e.Device })
	})
}

// locateToStop stops all that is running if the device is not found soon: the name may be a mistake for one of those.
func (c *call) locateToStop(ctx context.Context, device string) error {
	const patience = 2 * time.Second
	var reports []StopReport
	stopAll := sync.OnceFunc(func() { reports = c.hub.stopEntries(ctx, c.hub.entriesBeside(nil, ""), stoppedByRequest) })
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
func (c *call) stopSessions(ctx context.Context, targets []*session, disconnect bool) (sent []StopReport, refusal error) {
	h := c.hub
	reports, failures := make([]*StopReport, len(targets)), make([]error, len(targets))
	var all sync.WaitGroup
	for i, s := range targets {
		each := *c
		each.device, each.session, each.caller.OnStep = h.deviceOf(s), nil, nil
		all.Go(func() {
			defer ble.Recover(&failures[i])
			defer each.releaseSession()
			each.holdSession()
			if reports[i], failures[i] = each.stop(ctx, disconnect); disconnect && failures[i] == nil {
				h.disconnect(s)
			}
			each.auditOutcome(ctx, failures[i])
		})
	}
	all.Wait()
	for i, failure := range failures {
		switch {
		case failure == nil && reports[i] != nil:
			sent = append(sent, *reports[i])
		case failure == nil:
		case slices.Contains([]ble.Reason{ble.GuardDenied, ble.ConfigError}, ble.AsError(failure).Reason):
			refusal = failure
		default:
			sent = append(sent, newStopReport(h.deviceOf(targets[i]).ID, stoppedByRequest, failure))
		}
	}
	return sent, refusal
}

func (h *Hub) mayBeRunning(s *session) bool {
	h.mu.Lock()
	live, id := s.connectedLocked() || s.driver != nil, s.device.ID
	h.mu.Unlock()
	if live {
		return true
	}
	_, pending := h.journal.Find(id)
	return pending
}

// stop stops the call's device. What Gattkeeper is running, anyone may stop. The report
// is nil if there was nothing to send.
func (c *call) stop(ctx context.Context, leaving bool) (*StopReport, error) {
	h := c.hub
	c.voidEarlierRequests()
	if d := h.driverOf(c.session); d != nil {
		d.stopBecause(stoppedByRequest)
		<-d.done
		return &d.report, nil
	}
	if e, pending := h.journal.Find(c.device.ID); pending && c.recording == nil {
		return new(h.stopEntry(ctx, e, stoppedByRequest)), nil
	}

	if c.recording != nil {
		return nil, ble.ReadOnly()
	}
	if err := c.authorize(ctx, Read); err != nil {
		return nil, err
	}
	if err := c.identify(ctx); err != nil {
		return nil, err
	}
	if withheld, err := c.withholdsStop(ctx, leaving); withheld {
		return nil, err
	}
	// Turning a light off is control, not safety, and a light stays as set when its link ends.
	if !c.control.Profile.Guarded() {
		if leaving || len(c.control.Stop()) == 0 {
			return nil, nil
		}
		if err := c.authorizeClass(ctx, profile.Benign); err != nil {
			return nil, err
		}
	}
	frames := c.control.coldStop()
	if c.control.started.Load() {
		frames = c.control.Stop()
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	report := newStopReport(c.device.ID, stoppedByRequest, c.link.Stop(ctx, frames, 0))
	if report.Confirmed {
		report.Unacknowledged = c.link.StopUnacknowledged()
		h.forgetRawWrites(c.device.ID)
	}
	return &report, nil
}
