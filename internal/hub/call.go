package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/audit"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// Call is one operation in progress. The operation uses the hub only through it. It is not safe for concurrent use.
type Call struct {
	Caller Caller

	hub   *Hub
	entry *audit.Entry
	// tick says when the call arrived, so that a later stop can overrule it. ticket does the same for the stops of
	// other processes.
	tick   output.Tick
	ticket *output.Ticket
	// device is nil until one has been found. A call has one at most, since its entry in the audit log names one.
	device *guarded.Device
	// recording is the capture that the result comes from. It is nil for a live device.
	recording ble.Recording
	// disconnected lists the devices that a stop has released.
	disconnected []string
	// failure is set by LogFailure.
	failure error
}

func (h *Hub) newCall(caller Caller, operation string) *Call {
	return &Call{
		Caller: caller,
		hub:    h,
		tick:   output.Tick(cmp.Or(caller.Tick, Tick())),
		entry: &audit.Entry{
			Log:       h.log,
			At:        time.Now(),
			Actor:     caller.actor(),
			Operation: operation,
			ByOwner:   caller.Owner,
		},
	}
}

// end releases the call's device, and logs how it went.
func (c *Call) end(ctx context.Context, err error) {
	if c.device != nil {
		c.device.Release()
	}
	c.entry.Finish(ctx, cmp.Or(err, c.failure))
}

func (c *Call) fillIn(outcome *results.Outcome) {
	// An operation sets OK itself only to succeed with an exit code that is not 0.
	outcome.OK = outcome.OK || outcome.ExitCode == 0
	outcome.Operation = c.entry.Operation
	outcome.DurationMS = time.Since(c.entry.At).Milliseconds()
	if c.recording == nil {
		return
	}
	outcome.Replay = new(c.recording.Provenance())
	if outcome.Replay.Speed == 0 {
		outcome.DurationMS = 0 // so that a replay's output is the same each time
	}
}

// adviseOnLostConnection changes the hint for a caller that is tied to a Connection, since trying again would not
// reconnect. An error that says what became of a write keeps its own hint.
func (c *Call) adviseOnLostConnection(failure *ble.Error) *ble.Error {
	if c.Caller.Connection != nil && errors.Is(failure, ble.ErrLinkEnded) && !failure.TellsOfWrite() {
		return failure.WithHint("If the device is meant to disconnect here, add a reconnect step.")
	}
	return failure
}

// Operation returns the name that was given to Define.
func (c *Call) Operation() string { return c.entry.Operation }

// Started is when the call began.
func (c *Call) Started() time.Time { return c.entry.At }

// Announce tells the caller of a step that may take a while.
func (c *Call) Announce(format string, args ...any) {
	if c.Caller.OnStep != nil {
		c.Caller.OnStep(ble.CleanText(fmt.Sprintf(format, args...)))
	}
}

// LogDetail says what the call is about, such as a characteristic, in the audit log. Never pass a value that was read
// or written.
func (c *Call) LogDetail(detail string) { c.entry.Detail = detail }

// LogReason puts the caller's own reason in the audit log. The owner also sees it beside a running output.
func (c *Call) LogReason(reason string) { c.entry.Reason = reason }

// LogFailure has the call logged as failed, for an operation that returns its error inside its result.
func (c *Call) LogFailure(failure error) { c.failure = failure }

// LogNothingForOwner keeps the call out of the audit log if the owner made it. Use it for a call that only repeats one
// which is already logged.
func (c *Call) LogNothingForOwner() { c.entry.Never = c.entry.Never || c.Caller.Owner }

// BudgetBeside returns the space that is left for a result's list: the caller's size limit, less the size of rest.
func (c *Call) BudgetBeside(rest any) *results.Budget {
	return results.BudgetBeside(c.Caller.ResultBytes, rest)
}

// Explainer returns the explainer, which adds what profiles and the standards know about a device.
func (c *Call) Explainer() results.Explainer { return c.hub.parts.Explainer }

// OwnerStopped reports whether the owner's Stop is on. It is also true if the latch cannot be read.
func (c *Call) OwnerStopped() bool { return c.hub.stops.IsOn() }

// News tells of the owner's signals, and of outputs that have stopped.
func (c *Call) News() signals.News { return c.hub.signals.NewsFor(c.Caller.Credential) }
