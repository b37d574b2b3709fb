package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Outcome begins every result.
type Outcome struct {
	OK         bool   `json:"ok"`
	Operation  string `json:"operation"`
	ExitCode   int    `json:"exit_code"`
	DurationMS int64  `json:"duration_ms"`
	// Replay marks a result that came from a recording.
	Replay *ble.Provenance `json:"replay,omitempty"`
	// Notice is for a surface to label the text that came from a device.
	Notice string `json:"notice,omitempty"`
}

// Result is any operation's result.
type Result interface {
	Head() *Outcome
}

// Head implements Result.
func (o *Outcome) Head() *Outcome { return o }

// Target is the device of a request.
type Target struct {
	Device  string  `json:"device" jsonschema:"The device: an identifier from a scan, such as C0:DE:00:00:00:01, or its whole name. Put id: or name: first to say which."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds allowed for each step (finding, connecting, each request), above 0 and up to 600. The default of 10 suits devices that advertise slowly."`
}

// timeoutScope is BLEA's way to say that the timeout bounds each step, not the whole.
const timeoutScope = "per_backend_operation"

// Reached is the device of a result.
type Reached struct {
	Device                  Device  `json:"device"`
	SessionID               string  `json:"session_id,omitempty"`
	OperationTimeoutSeconds float64 `json:"operation_timeout_seconds"`
	TimeoutScope            string  `json:"timeout_scope"`
}

// call is one operation in progress.
type call struct {
	hub       *Hub
	caller    Caller
	operation string
	started   time.Time
	// tick is the call's place among stops.
	tick output.Tick
	// ticket is nil for a stop, since taking one reads the disk.
	ticket *output.Ticket

	timeout time.Duration
	// device is set by locate. From then on the call is audited.
	device ble.Advertisement
	// recording is where the device is, if it is not a live one. Such a call is not audited.
	recording ble.Recording
	// only, if set, is the one radio that the device may be on.
	only ble.Radio
	// unlogged says that the call only repeats what the owner is already logged as doing.
	unlogged bool
	// loggedWithoutDevice is for a refusal that the owner should see, and that comes before locate.
	loggedWithoutDevice bool
	// among, if set, limits the devices that locate considers.
	among func(ble.Advertisement) bool
	// foundAs is the name by which the device was found, if it was.
	foundAs string
	// session and link are set by connect.
	session *session
	link    *link.Link
	// table is the one that discover last returned.
	table *ble.Table
	// unseen says that no scan has just found the device.
	unseen bool
	// control is set by identify.
	control *controlled

	detail, reason string
	auditID        int64
	// written says that the device took a write, whatever happened next.
	written bool
	// failure is the error of an operation that keeps its result's shape.
	failure error
}

// perform runs an operation's body, and does what every operation needs around it.
func perform[R Result](ctx context.Context, h *Hub, caller Caller, operation string, body func(context.Context, *call) (R, error)) (R, error) {
	var none R
	if !h.enter() {
		return none, ble.Errorf(ble.Cancelled, "Gattkeeper is shutting down")
	}
	defer h.busy.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()

	c := &call{hub: h, caller: caller, operation: operation, started: time.Now(), tick: output.Tick(cmp.Or(caller.Tick, Tick()))}
	if operation != ownersStop && operation != stopDevice && operation != disconnectDevice {
		c.ticket = h.outputs.Ticket(c.tick)
	}
	result, err := func() (_ R, err error) {
		defer ble.Recover(&err)
		return body(ctx, c)
	}()
	c.releaseSession()
	c.auditOutcome(context.WithoutCancel(ctx), cmp.Or(err, c.failure))
	if err != nil {
		return none, c.adviseOnLostConnection(ble.AsError(err))
	}
	head := result.Head()
	// A body sets OK itself only to succeed with an exit code.
	head.OK, head.Operation, head.DurationMS = head.OK || head.ExitCode == 0, operation, time.Since(c.started).Milliseconds()
	if c.recording != nil {
		if head.Replay = new(c.recording.Provenance()); head.Replay.Speed == 0 {
			head.DurationMS = 0 // so that a replay's output is the same each time
		}
	}
	return result, nil
}

func (c *call) announce(format string, args ...any) {
	if c.caller.OnStep != nil {
		c.caller.OnStep(ble.CleanText(fmt.Sprintf(format, args...)))
	}
}

// step runs one request to the radio under the call's timeout.
func step[T any](ctx context.Context, c *call, name string, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	result, err := request(ctx)
	if err == nil {
		return result, nil
	}
	// A revocation closes the link, and is the better explanation.
	if errors.Is(err, ble.ErrLinkEnded) && ctx.Err() == nil {
		err = cmp.Or(c.authorize(ctx, Read), err)
	}
	failure := ble.AsError(err).With("operation", name)
	if errors.Is(err, context.DeadlineExceeded) {
		failure.Message = fmt.Sprintf("%s timed out after %v", name, c.timeout)
	}
	return result, failure
}

// do is step for a request that has no result.
func (c *call) do(ctx context.Context, name string, request func(context.Context) error) error {
	_, err := step(ctx, c, name, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return err
}

// open finds the target, checks that the caller may read it, and connects.
func (c *call) open(ctx context.Context, target Target) error {
	if err := c.locate(ctx, target); err != nil {
		return err
	}
	if err := c.authorize(ctx, Read); err != nil {
		return err
	}
	return c.connect(ctx)
}

func (c *call) reached() Reached {
	r := Reached{Device: newDevice(c.device), OperationTimeoutSeconds: c.timeout.Seconds(), TimeoutScope: timeoutScope}
	if c.link != nil {
		r.Device.Connected = c.link.Err() == nil
	}
	if c.session != nil && c.caller.KeepListening {
		r.SessionID = c.session.id
	}
	return r
}

func (c *call) deviceID() string { return ble.CanonicalID(c.device.ID) }

func (c *call) actor() string {
	name := cmp.Or(c.caller.Name, c.caller.Credential)
	if c.caller.Client == "" {
		return name
	}
	return name + " (" + storable(c.caller.Client) + ")"
}

func (c *call) entry(outcome string) store.Entry {
	return store.Entry{At: c.started, Actor: c.actor(), Operation: c.operation, DeviceID: c.deviceID(), Detail: storable(c.detail), Reason: storable(c.reason), Outcome: outcome}
}

// auditIntent comes before anything that changes a device: no entry, no change.
func (c *call) auditIntent(ctx context.Context) (err error) {
	defer c.hub.bridges.Changed()
	c.auditID, err = c.hub.store.Begin(ctx, c.hub.tenant, c.entry("started"))
	return err
}

func (c *call) auditOutcome(ctx context.Context, failure error) {
	outcome := "ok"
	switch {
	case errors.Is(failure, link.ErrOutcomeUnknown):
		outcome = "outcome_unknown"
	case failure != nil && c.written:
		outcome = "written, then " + string(ble.AsError(failure).Reason)
	case failure != nil:
		outcome = string(ble.AsError(failure).Reason)
	}
	var err error
	switch {
	case c.auditID != 0:
		err = c.hub.store.Conclude(ctx, c.hub.tenant, c.auditID, outcome)
	case c.device.ID == "" && !c.loggedWithoutDevice || c.recording != nil || c.unlogged:
		return
	case c.caller.Owner || !c.hub.settings.BatchAudit:
		err = c.hub.store.Append(ctx, c.hub.tenant, c.entry(outcome))
	default:
		c.hub.store.AppendSoon(c.hub.tenant, c.entry(outcome))
	}
	if c.hub.bridges.Changed(); err != nil && failure == nil {
		slog.Error("an operation is missing from the audit log", "operation", c.operation, "error", err)
	}
}

// storable makes someone else's text fit to store and to show.
func storable(text string) string {
	runes := []rune(ble.CleanText(text))
	return string(runes[:min(len(runes), maxStoredText)])
}
