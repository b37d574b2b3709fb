package hub

import (
	"cmp"
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// CaptureRequest records a device in a file.
type CaptureRequest struct {
	Target
	Output            string  `json:"output" jsonschema:"The file to write, in the evidence directory. It must end in .blea.jsonl, such as before.blea.jsonl. A capture that succeeds replaces it."`
	ServiceUUID       string  `json:"service_uuid,omitempty" jsonschema:"Find the device only among those that advertise this service, such as 180d. The default takes any."`
	MaxReads          int     `json:"max_reads,omitempty" minimum:"1" jsonschema:"The most characteristics to read, 1 or more. The default of 128 covers nearly every device."`
	ReadOffset        int     `json:"read_offset,omitempty" minimum:"0" jsonschema:"How many readable characteristics to skip, in UUID order, 0 or more. The default of 0 starts at the first."`
	ObserveDuration   float64 `json:"observe_duration,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to record notifications, from 0 to 600. The default of 10 shows the rate of most sensors."`
	RedactIdentifiers bool    `json:"redact_identifiers,omitempty" jsonschema:"Remove the device's address from everywhere in the file, to share it. The default is false, so that a diff can tell devices apart."`
}

// Observation is the listening part of a capture.
type Observation struct {
	Observed
	SampleDurationSeconds float64 `json:"sample_duration_seconds"`
	NotificationCount     int     `json:"notification_count"`
	DroppedCount          int     `json:"dropped_count"`
	Cleanup               Cleanup `json:"cleanup"`
}

// CaptureResult keeps its shape when the capture fails, and then has Error.
type CaptureResult struct {
	Outcome
	Status string `json:"status"`
	Output string `json:"output"`
	// Saved is false for a failed capture that would have replaced a file.
	Saved       bool `json:"saved"`
	Interrupted bool `json:"interrupted"`
	// Shortfall is why a capture that did not fail holds less than was asked for.
	Shortfall               string       `json:"shortfall,omitempty"`
	CaptureID               string       `json:"capture_id"`
	EventCount              int          `json:"event_count"`
	Device                  *Device      `json:"device"`
	ReadPage                ReadPage     `json:"read_page"`
	ReadSummary             Tally        `json:"read_summary"`
	Observation             *Observation `json:"observation"`
	OperationTimeoutSeconds float64      `json:"operation_timeout_seconds"`
	TimeoutScope            string       `json:"timeout_scope"`
	Error                   *ble.Error   `json:"error,omitempty"`
}

// capturing is one capture in progress.
type capturing struct {
	*listening
	req    CaptureRequest
	writer *evidence.Writer
	result *CaptureResult
	table  *ble.Table
	keys   map[ble.Ref]evidence.Key
}

// Capture records what a device advertises, its table, its values and its notifications.
// It never writes or pairs. If ctx ends, what was recorded until then is saved.
func (h *Hub) Capture(ctx context.Context, caller Caller, req CaptureRequest) (*CaptureResult, error) {
	return perform(ctx, h, caller, "capture", func(ctx context.Context, c *call) (_ *CaptureResult, err error) {
		r := &capturing{req: req, result: &CaptureResult{Output: caller.Files.Abs(req.Output), OperationTimeoutSeconds: req.Timeout, TimeoutScope: timeoutScope}}
		r.result.ReadPage, r.result.ReadSummary = newReadPage(req.ReadOffset, req.MaxReads, nil, 0), tallyOf(nil)
		if r.listening, err = c.newListening(req.ObserveDuration, Until{}); err != nil {
			return nil, err
		}
		if c.among, err = (ScanRequest{ServiceUUID: req.ServiceUUID}).filter(); err != nil {
			return nil, err
		}
		if err := cmp.Or(atLeast("max_reads", req.MaxReads, 1), atLeast("read_offset", req.ReadOffset, 0)); err != nil {
			return nil, err
		}
		if r.writer, err = evidence.Create(caller.Files, req.Output); err != nil {
			return nil, err
		}
		defer r.writer.Discard()
		c.detail = req.Output

		stage, err := r.record(ctx)
		// A mistake in the request is no evidence, and a caller without access may keep none.
		if err != nil && slices.Contains([]ble.Reason{ble.ConfigError, ble.GuardDenied}, ble.AsError(err).Reason) {
			return nil, err
		}
		if c.device.ID != "" {
			if refusal := c.authorize(context.WithoutCancel(ctx), Read); refusal != nil {
				return nil, refusal
			}
		}
		return r.finish(stage, err)
	})
}

// record returns the stage that it reached, in the format's words, and what stopped it there.
func (r *capturing) record(ctx context.Context) (stage string, err error) {
	err = r.locate(ctx, r.req.Target)
	r.begin()
	if err != nil {
		return "discover", err
	}
	if err := r.authorize(ctx, Read); err != nil {
		return "discover", err
	}
	adv := r.writer.Redactor.Advertisement(r.device)
	r.writer.Advertisement(adv)
	r.result.Device = new(newDevice(adv))
	if err := r.connect(ctx); err != nil {
		return "connect", err
	}
	if err := r.recordTable(ctx); err != nil {
		return "service_discovery", err
	}
	if err := r.recordReads(ctx); err != nil {
		return "read", err
	}
	return "observe", r.recordNotifications(ctx)
}

func (r *capturing) begin() {
	selector := r.req.Device
	if wanted := parseSelector(selector); r.req.RedactIdentifiers {
		id := r.device.ID
		if id == "" && wanted.isID() {
			id = wanted.value
		}
		if r.writer.Redactor = evidence.NewRedactor(id); wanted.matchesID(id) {
			selector = "id:" + evidence.RedactedID
		}
	}
	r.writer.Manifest(r.started, r.radio().Name(), map[string]any{
		"selector": selector, "service_uuid": orNull(r.req.ServiceUUID), "max_reads": r.req.MaxReads, "read_offset": r.req.ReadOffset,
		"observe_duration": r.req.ObserveDuration, "timeout": r.req.Timeout, "redact_identifiers": r.req.RedactIdentifiers,
	})
}

func (r *capturing) finish(stage string, failure error) (*CaptureResult, error) {
	result, redactor := r.result, r.writer.Redactor
	failed := failure != nil && stage != "read" && stage != "observe"
	if failure != nil {
		cause := ble.AsError(failure)
		r.writer.Failure(evidence.Failure{Operation: stage, Err: cause})
		if result.Interrupted = cause.Reason == ble.Cancelled; failed {
			result.Error, result.ExitCode, r.failure = evidence.Redacted(redactor, cause), cause.ExitCode, cause
		} else {
			result.Shortfall = evidence.Redacted(redactor, cause.Message)
		}
	}
	summary := map[string]any{"read_page": result.ReadPage, "read_summary": result.ReadSummary}
	if result.Observation != nil {
		summary["observation"] = result.Observation
	}
	r.announce("Checking the file")
	report, saved, err := r.writer.Finish(failed, summary)
	result.Status, result.CaptureID, result.EventCount, result.Saved = report.Status, report.CaptureID, report.EventCount, saved
	if result.Observation = evidence.Redacted(redactor, result.Observation); result.Observation != nil {
		listed := result.Observation.Subscriptions
		result.Observation.Subscriptions = nil
		result.Observation.Subscriptions = fit(r.budgetBeside(result), listed)
	}
	return result, err
}
