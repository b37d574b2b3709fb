package capture

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/diff"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Defaults of a DiffRequest. The tolerance, in dBm, is the same as in BLEA.
const (
	DefaultRSSITolerance = 5.0
	DefaultMaxChanges    = 200
)

const diffSchemaVersion = "1.0"

// ignoredFields lists the fields that a diff does not compare: those that BLEA ignores, followed by ours.
var ignoredFields = []string{
	"capture_id", "timestamp", "source.blea_version", "source.platform",
	"source.python", "source.bleak_version", "source.backend",
	"manifest.data.parameters", "summary.data", "notification.timestamp", "observe.sample_duration_seconds",
	"profile.description",
}

// DiffRequest compares two captures.
type DiffRequest struct {
	Before                string   `json:"before" jsonschema:"The earlier capture, such as before.blea.jsonl."`
	After                 string   `json:"after" jsonschema:"The later capture."`
	RSSITolerance         float64  `json:"rssi_tolerance,omitempty" minimum:"0" jsonschema:"dBm of drift that is no change. Default 5."`
	StrictRSSI            bool     `json:"strict_rssi,omitempty" jsonschema:"Count any drift. Default false."`
	AllowDifferentDevices bool     `json:"allow_different_devices,omitempty" jsonschema:"Default false: differing identifiers are an error."`
	FailOnChange          bool     `json:"fail_on_change,omitempty" jsonschema:"Set exit_code to 3 on any change. Default false."`
	MaxChanges            int      `json:"max_changes,omitempty" minimum:"0" jsonschema:"Most changes to list. Default 200."`
	Ignore                []string `json:"ignore,omitempty" jsonschema:"Characteristics with live values, paths, rssi, mtu or rate. Default none."`
}

// DiffResult is what changed. Summary counts every change, and Page says how many are listed.
type DiffResult struct {
	results.Outcome
	DiffSchemaVersion string       `json:"diff_schema_version"`
	SchemaVersion     string       `json:"schema_version"`
	Status            string       `json:"status"`
	HasChanges        bool         `json:"has_changes"`
	Before            DiffSource   `json:"before"`
	After             DiffSource   `json:"after"`
	Policy            DiffPolicy   `json:"policy"`
	Summary           diff.Summary `json:"summary"`
	Changes           DiffLists    `json:"changes"`
	Page              results.Page `json:"page"`
	// LinkChanges are apart from Summary and Changes, which are BLEA's. LinkChangeCount includes any that did not fit.
	LinkChanges     []diff.LinkChange `json:"link_changes"`
	LinkChangeCount int               `json:"link_change_count"`
	Ignored         []*diff.Ignored   `json:"ignored,omitempty"`
	// Streams counts the notifications of each characteristic. OmittedStreamCount is how many streams did not fit.
	Streams            []*diff.Stream `json:"streams"`
	OmittedStreamCount int            `json:"omitted_stream_count,omitempty"`

	// Listed holds the same changes as Changes, in the order of diff.Comparison.Changes, for a surface to print.
	Listed []diff.Change `json:"-"`
	// NotCompared names up to 50 things that could not be compared, because a capture holds too little about them.
	NotCompared []string `json:"not_compared,omitempty"`
}

// DiffSource is one of the captures.
type DiffSource struct {
	Path       string `json:"path"`
	CaptureID  string `json:"capture_id"`
	Identifier string `json:"identifier"`
}

// DiffPolicy is the rules that were applied.
type DiffPolicy struct {
	RSSIToleranceDBM      float64  `json:"rssi_tolerance_dbm"`
	StrictRSSI            bool     `json:"strict_rssi"`
	AllowDifferentDevices bool     `json:"allow_different_devices"`
	IgnoredFields         []string `json:"ignored_fields"`
	MaxChanges            int      `json:"max_changes"`
}

// Diff compares two captures.
var Diff = hub.Define("diff", compare)

func compare(ctx context.Context, c *hub.Call, req DiffRequest) (*DiffResult, error) {
	const mostNotCompared = 50
	policy, err := req.policy()
	if err != nil {
		return nil, err
	}
	c.Announce("Comparing %s with %s", req.Before, req.After)
	before, after, err := loadBoth(ctx, c.Caller.Files, req.Before, req.After)
	if err != nil {
		return nil, err
	}
	if !req.AllowDifferentDevices && !diff.SameDevice(before, after) {
		was, now := before.Device.Identifier, after.Device.Identifier
		return nil, ble.Errorf(ble.ConfigError,
			"the captures are of different devices: %s and %s", ble.Quote(was), ble.Quote(now)).
			With("before_identifier", was).
			With("after_identifier", now).
			WithHint("To compare them all the same, as for a changed or redacted address, " +
				"set allow_different_devices (--allow-different-devices).")
	}
	explainer := c.Explainer()
	comparison := diff.Compare(before, after, diff.Options{
		RSSITolerance: policy.RSSIToleranceDBM,
		Reading:       explainer.ProfileDecoder,
		Advertised:    explainer.Decode,
		Ignore:        req.Ignore,
		Selects:       selects,
	})
	if err := checkMatched(comparison.Ignored); err != nil {
		return nil, err
	}
	result := &DiffResult{
		Outcome:           results.Outcome{OK: true},
		DiffSchemaVersion: diffSchemaVersion,
		SchemaVersion:     evidence.SchemaVersion,
		Status:            "identical",
		Before:            newDiffSource(before),
		After:             newDiffSource(after),
		Policy:            policy,
		Summary:           comparison.Summary,
		Changes:           DiffLists{[]DiffEntry{}, []DiffEntry{}, []DiffEntry{}},
		LinkChangeCount:   len(comparison.LinkChanges),
		NotCompared:       comparison.NotCompared[:min(len(comparison.NotCompared), mostNotCompared)],
	}
	if comparison.Summary.Sum()+result.LinkChangeCount > 0 {
		result.Status = "changed"
		result.HasChanges = true
		if req.FailOnChange {
			result.ExitCode = ble.Errorf(ble.AssertionFailed, "").ExitCode
		}
	}
	result.list(comparison, c.BudgetBeside(result).Room)
	return result, nil
}

func (req DiffRequest) policy() (DiffPolicy, error) {
	policy := DiffPolicy{req.RSSITolerance, req.StrictRSSI, req.AllowDifferentDevices, ignoredFields, req.MaxChanges}
	if req.RSSITolerance < 0 || math.IsNaN(req.RSSITolerance) || math.IsInf(req.RSSITolerance, 0) {
		return policy, ble.Errorf(ble.ConfigError,
			"rssi_tolerance is %v, and must be a finite number from 0", req.RSSITolerance).
			WithHint("Give it in dBm, such as 5.")
	}
	if req.StrictRSSI {
		policy.RSSIToleranceDBM = 0
	}
	return policy, cmp.Or(hub.AtLeast("max_changes", req.MaxChanges, 0), checkPatterns(req.Ignore))
}

// loadBoth reads two captures at once. If both are bad, the error is the first one's.
func loadBoth(
	ctx context.Context, folder files.Folder, first, second string,
) (before, after *evidence.Capture, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var secondErr error
	var loading sync.WaitGroup
	loading.Go(func() {
		defer ble.Recover(&secondErr)
		after, secondErr = evidence.Load(ctx, folder, second)
	})
	if before, err = evidence.Load(ctx, folder, first); err != nil {
		cancel()
	}
	loading.Wait()
	return before, after, cmp.Or(err, secondErr)
}

func newDiffSource(capture *evidence.Capture) DiffSource {
	return DiffSource{capture.Path, capture.ID, capture.Device.Identifier}
}
