package hub

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/evidence"
)

// CaptureRequest records a device in a file.
type CaptureRequest struct {
	Target
	Output            string  `json:"output" jsonschema:"The file to write, in the evidence directory. It must end in .blea.jsonl, such as before.blea.jsonl. A capture that succeeds replaces it."`
	ServiceUUID       string  `json:"service_uuid,omitempty" jsonschema:"Find the device only among those that advertise this service, such as 180d. The default takes any."`
	MaxReads          int     `json:"max_reads,omitempty" jsonschema:"The most characteristics to read, 1 or more. The default of 128 covers nearly every device."`
	ReadOffset        int     `json:"read_offset,omitempty" jsonschema:"How many readable characteristics to skip, in UUID order, 0 or more. The default of 0 starts at the first."`
	ObserveDuration   float64 `json:"observe_duration,omitempty" jsonschema:"Seconds to record notifications, from 0 to 600. The default of 10 shows the rate of most sensors."`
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

// recordTable includes the descriptors that give a custom value its name and format.
func (r *capturing) recordTable(ctx context.Context) (err error) {
	if r.table, err = r.discoverWhole(ctx); err != nil {
		return err
	}
	profile := evidence.Profile{Table: r.table, Descriptors: map[ble.Ref][]byte{}}
	if profile.MTU, err = step(ctx, r.call, "MTU query", r.link.MTU); err != nil {
		return err
	}
	r.keys = evidence.Keys(r.table)
	remaining := r.req.MaxReads
	for char := range r.table.Characteristics() {
		for _, d := range char.Descriptors {
			if number, _ := d.UUID.Short(); d.UUID.OnBase() && (number == userDescription || number == presentationFormat) && remaining > 0 {
				remaining--
				value, err := r.readDescriptor(ctx, d)
				if err == nil {
					profile.Descriptors[d.Ref] = value
				} else if errors.Is(err, ble.ErrLinkEnded) || ctx.Err() != nil {
					remaining, _ = 0, r.relink(ctx, err) // the reads report a link that stays down
				}
			}
		}
	}
	r.writer.Profile(profile)
	return nil
}

// relink makes a new link after a protected attribute has cost the old one, as it does
// on BlueZ. A link that was lost for any other reason stays lost: that is evidence.
func (r *capturing) relink(ctx context.Context, failure error) error {
	if ble.AsError(failure).Reason != ble.PermissionDenied {
		return nil
	}
	return r.reconnectIfLost(ctx)
}

func (r *capturing) recordReads(ctx context.Context) error {
	readable := r.table.Filter((*ble.Characteristic).Readable)
	slices.SortStableFunc(readable, func(a, b *ble.Characteristic) int { return bytes.Compare(a.UUID[:], b.UUID[:]) })
	rest := readable[min(r.req.ReadOffset, len(readable)):]
	page := rest[:min(r.req.MaxReads, len(rest))]

	var outcomes []*ble.Error
	var sameUUID []evidence.Read
	var stopped error
	for i := 0; i < len(page) && stopped == nil; i++ {
		r.announce("Reading %d of %d", i+1, len(page))
		read := evidence.Read{Key: r.keys[page[i].Ref]}
		char, err := r.counterpart(ctx, r.table, page[i])
		if err == nil {
			read.Value, err = r.read(ctx, char)
		}
		// A read that the device never got to answer is left unrecorded.
		if stopped = ctx.Err(); err != nil && stopped == nil {
			read.Err = ble.AsError(err)
			if stopped = r.relink(ctx, err); read.Err.Reason == ble.GuardDenied || read.Err.Reason != ble.PermissionDenied && r.link.Err() != nil {
				stopped = err
			}
		}
		if err == nil || read.Err != nil && !errors.Is(stopped, err) {
			outcomes, sameUUID = append(outcomes, read.Err), append(sameUUID, read)
		}
		if len(sameUUID) > 0 && (stopped != nil || i == len(page)-1 || page[i+1].UUID != page[i].UUID) {
			r.writer.Reads(sameUUID)
			sameUUID = nil
		}
	}
	r.result.ReadPage = newReadPage(r.req.ReadOffset, r.req.MaxReads, outcomes, len(rest)-len(outcomes))
	r.result.ReadSummary = r.result.ReadPage.Tally
	return stopped
}

func (r *capturing) recordNotifications(ctx context.Context) error {
	table, err := r.discover(ctx)
	if err != nil {
		return err
	}
	chars, keys := table.Filter((*ble.Characteristic).Subscribable), evidence.Keys(table)
	observation := &Observation{SampleDurationSeconds: r.req.ObserveDuration, Observed: Observed{
		Subscriptions: []Subscription{}, NotificationCounts: map[string]int{},
		Selection: Selection{Mode: "auto", CandidateCount: len(chars), RequestedCount: len(chars), SelectedCount: len(chars)},
	}}
	var failures []*ble.Error
	r.stream, failures = r.openStream(ctx, table, chars)
	for i, char := range chars {
		if failures[i] != nil && ctx.Err() != nil {
			continue // it was never tried
		}
		subscription := newSubscription(table, char)
		subscription.OK, subscription.Error = failures[i] == nil, failures[i]
		observation.Subscriptions = append(observation.Subscriptions, subscription)
		if failures[i] != nil {
			r.writer.Failure(evidence.Failure{Operation: "subscribe", Key: new(keys[char.Ref]), Err: failures[i]})
		}
	}

	r.announce("Recording notifications")
	r.sink = func(e entry) bool {
		r.writer.Notification(keys[e.source.char.Ref], e.at, e.value)
		observation.NotificationCounts[e.source.uuid]++
		return !r.writer.Full()
	}
	err = r.collect(ctx)
	observation.NotificationCount, observation.DroppedCount = r.heard.NotificationCount, r.heard.DroppedCount
	observation.Cleanup = r.leaveStream(context.WithoutCancel(ctx), r.stream, false)
	for _, failure := range observation.Cleanup.Errors {
		r.writer.Failure(evidence.Failure{Operation: "unsubscribe", Err: failure})
	}
	err = cmp.Or(err, r.shortfall())
	observation.conclude(observation.Cleanup.OK && err == nil)
	r.result.Observation = observation
	return err
}

// shortfall says why the notifications that were recorded are not all there were.
func (r *capturing) shortfall() error {
	switch {
	case r.heard.EndedBy == EndedByDisconnect:
		return r.link.Err()
	case r.heard.EndedBy == EndedByLoss && len(r.stream.sources) > 0:
		return ble.TableChanged()
	case r.heard.EndedBy == EndedByFullPage:
		return ble.Errorf(ble.ProtocolError, "recording stopped early, at the limit on a file's size").WithHint("Capture for a shorter time.")
	case r.heard.DroppedCount > 0:
		return ble.Errorf(ble.ProtocolError, "%d notifications came faster than they could be written, and are missing", r.heard.DroppedCount).
			WithHint("Capture to a faster disk.")
	}
	return nil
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
