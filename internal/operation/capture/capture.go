// Package capture has the operations on captures: recording a device in a file, checking that file, comparing two, and
// opening one as a device.
package capture

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

// DefaultMaxReads is the most characteristics that a capture reads by default. It is the same as in BLEA.
const DefaultMaxReads = 128

// Request is the request of Record: the device, the file to write, and how much to record.
type Request struct {
	hub.Target
	Output            string  `json:"output" jsonschema:"The file to write or replace, such as before.blea.jsonl."`
	ServiceUUID       string  `json:"service_uuid,omitempty" jsonschema:"A service that it must advertise. Default any."`
	MaxReads          int     `json:"max_reads,omitempty" minimum:"1" jsonschema:"Most characteristics to read. Default 128."`
	ReadOffset        int     `json:"read_offset,omitempty" minimum:"0" jsonschema:"Readable characteristics to skip. Default 0."`
	ObserveDuration   float64 `json:"observe_duration,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds of notifications. Default 10."`
	RedactIdentifiers bool    `json:"redact_identifiers,omitempty" jsonschema:"Remove its address, for sharing. Default false."`
	NoConnection      bool    `json:"no_connection,omitempty" jsonschema:"Record only advertisements. Default false."`
}

// Observation is the listening part of a capture.
type Observation struct {
	listen.Observed
	SampleDurationSeconds float64        `json:"sample_duration_seconds"`
	NotificationCount     int            `json:"notification_count"`
	DroppedCount          int            `json:"dropped_count"`
	Cleanup               stream.Cleanup `json:"cleanup"`
}

// Result describes a capture. It is returned even if the capture failed, and then Error is set.
type Result struct {
	results.Outcome
	Status string `json:"status"`
	Output string `json:"output"`
	// Saved says that the file was written. A failed capture is not saved if that would replace an existing file.
	Saved       bool `json:"saved"`
	Interrupted bool `json:"interrupted"`
	// Shortfall is why a capture that did not fail holds less than was asked for.
	Shortfall  string `json:"shortfall,omitempty"`
	CaptureID  string `json:"capture_id"`
	EventCount int    `json:"event_count"`
	// AdvertisementCount is set for a capture that was made without a link.
	AdvertisementCount      int               `json:"advertisement_count,omitempty"`
	Device                  *results.Device   `json:"device"`
	ReadPage                diagnose.ReadPage `json:"read_page"`
	ReadSummary             results.Tally     `json:"read_summary"`
	Observation             *Observation      `json:"observation"`
	OperationTimeoutSeconds float64           `json:"operation_timeout_seconds"`
	TimeoutScope            string            `json:"timeout_scope"`
	Error                   *ble.Error        `json:"error,omitempty"`
}

// Record records what a device advertises, its table, its values and its notifications. It never writes or pairs. If
// ctx ends, what was recorded until then is saved.
var Record = hub.Define("capture", record)

// recorder is one capture in progress.
type recorder struct {
	call     *hub.Call
	req      Request
	duration time.Duration
	writer   *evidence.Writer
	result   *Result
	// device is nil until it has been found, and table until it has been discovered.
	device *guarded.Device
	table  *ble.Table
	// These are zero until the link has been made, listening has begun, and it has ended.
	connected, listenedFrom, listenedUntil time.Time
}

func record(ctx context.Context, c *hub.Call, req Request) (_ *Result, err error) {
	r := &recorder{call: c, req: req, result: &Result{
		Output:                  c.Caller.Files.Abs(req.Output),
		ReadPage:                diagnose.NewReadPage(req.ReadOffset, req.MaxReads, nil, 0),
		ReadSummary:             results.TallyOf(nil),
		OperationTimeoutSeconds: req.Timeout,
		TimeoutScope:            results.TimeoutScope,
	}}
	if r.duration, err = c.Seconds("duration", req.ObserveDuration); err != nil {
		return nil, err
	}
	among, err := target.NewFilter("", req.ServiceUUID)
	err = cmp.Or(err, hub.AtLeast("max_reads", req.MaxReads, 1), hub.AtLeast("read_offset", req.ReadOffset, 0))
	if err != nil {
		return nil, err
	}
	if r.writer, err = evidence.Create(c.Caller.Files, req.Output); err != nil {
		return nil, err
	}
	defer r.writer.Discard()
	c.LogDetail(req.Output)

	stage, err := r.recordStages(ctx, among)
	// No file is saved for a mistake in the request, which says nothing about the device, or for a caller without
	// access.
	if err != nil && slices.Contains([]ble.Reason{ble.ConfigError, ble.GuardDenied}, ble.AsError(err).Reason) {
		return nil, err
	}
	if r.device != nil {
		if refusal := r.device.CheckAccess(context.WithoutCancel(ctx)); refusal != nil {
			return nil, refusal
		}
	}
	return r.finish(stage, err)
}

// recordStages records each stage in turn. It returns the last stage that it began, as the capture format names it, and
// the error that ended it, if any.
func (r *recorder) recordStages(ctx context.Context, among target.Filter) (stage string, err error) {
	r.device, err = r.call.FindAmong(ctx, r.req.Target, among)
	r.writeManifest()
	if err != nil {
		return "discover", err
	}
	adv, err := r.device.Advertisement(ctx)
	if err != nil {
		return "discover", err
	}
	redacted := r.writer.Redactor.Advertisement(adv)
	r.writer.Advertisement(redacted)
	r.result.Device = new(results.NewDevice(redacted))
	if r.req.NoConnection {
		return "observe", r.recordWithoutLink(ctx, adv)
	}
	if err := r.device.Connect(ctx); err != nil {
		if !r.isBeacon(ctx, adv, err) {
			return "connect", err
		}
		cause := ble.AsError(err)
		r.writer.Failure(evidence.Failure{Operation: "connect", Err: cause})
		shortfall := "only advertisements were recorded, since no link was made: " + cause.Message
		r.result.Shortfall = evidence.Redacted(r.writer.Redactor, shortfall)
		return "observe", r.recordAdvertisements(ctx, adv)
	}
	r.connected = time.Now()
	if err := r.recordTable(ctx); err != nil {
		return "service_discovery", err
	}
	if err := r.recordReads(ctx); err != nil {
		return "read", err
	}
	return "observe", r.recordNotifications(ctx)
}

// writeManifest writes the capture's first event. It also chooses what to redact, so it comes after the search for the
// device, even one that failed.
func (r *recorder) writeManifest() {
	selector := r.req.Device
	if r.req.RedactIdentifiers {
		wanted := target.Parse(selector)
		var id string
		if r.device != nil {
			id = r.device.ID()
		} else if wanted.IsID() {
			id = wanted.Value
		}
		r.writer.Redactor = evidence.NewRedactor(id)
		if wanted.MatchesID(id) {
			selector = "id:" + evidence.RedactedID
		}
	}
	r.writer.Manifest(r.call.Started(), r.call.RadioName(), map[string]any{
		"selector":           selector,
		"service_uuid":       results.OrNull(r.req.ServiceUUID),
		"max_reads":          r.req.MaxReads,
		"read_offset":        r.req.ReadOffset,
		"observe_duration":   r.req.ObserveDuration,
		"timeout":            r.req.Timeout,
		"redact_identifiers": r.req.RedactIdentifiers,
	})
}

// finish saves the file. A capture that has the device's table, or a beacon's advertisement, has not failed, even if it was then cut short.
func (r *recorder) finish(stage string, failure error) (*Result, error) {
	result, redactor := r.result, r.writer.Redactor
	failed := failure != nil && stage != "read" && stage != "observe"
	if failure != nil {
		cause := ble.AsError(failure)
		r.writer.Failure(evidence.Failure{Operation: stage, Err: cause, At: r.listenedUntil})
		result.Interrupted = cause.Reason == ble.Cancelled
		if failed {
			result.Error = evidence.Redacted(redactor, cause)
			result.ExitCode = cause.ExitCode
			r.call.LogFailure(cause)
		} else {
			result.Shortfall = evidence.Redacted(redactor, cause.Message)
		}
	}
	summary := map[string]any{"read_page": result.ReadPage, "read_summary": result.ReadSummary}
	if result.Observation != nil {
		summary["observation"] = result.Observation
	}
	r.writer.Times(r.connected, r.listenedFrom)
	r.call.Announce("Checking the file")
	report, saved, err := r.writer.Finish(failed, summary)
	result.Saved = saved
	result.Status = report.Status
	result.CaptureID = report.CaptureID
	result.EventCount = report.EventCount
	result.Observation = evidence.Redacted(redactor, result.Observation)
	if result.Observation != nil {
		// The list gets whatever room the rest of the result leaves.
		listed := result.Observation.Subscriptions
		result.Observation.Subscriptions = nil
		result.Observation.Subscriptions = results.Fit(r.call.BudgetBeside(result), listed)
	}
	return result, err
}
