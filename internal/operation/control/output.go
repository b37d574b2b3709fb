// Package control has the operations that drive a device through its profile, and report on it. The operations that
// stop one are in the hub itself.
package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Controlled is the part of a request that names a controllable device, and sets the timeout.
type Controlled struct {
	Device  string  `json:"device,omitempty" jsonschema:"Identifier or name. Default: the one connected that fits."`
	Timeout float64 `json:"timeout,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds per Bluetooth request. Default 10."`
}

// Driving holds the fields that every request for output has.
type Driving struct {
	Controlled
	Output          string   `json:"output,omitempty" jsonschema:"Its name. Default: the first."`
	Reverse         bool     `json:"reverse,omitempty" jsonschema:"Turn reversible outputs the other way. Default false."`
	DurationSeconds *float64 `json:"duration_seconds,omitempty" minimum:"0.1" maximum:"3600" jsonschema:"Seconds until it stops. Default 300; modes and waves 600."`
	Reason          string   `json:"reason,omitempty" jsonschema:"Why, for the owner. Default none."`
}

// AppliedOutput is the level that one output was given. For a pattern, it is the highest level.
type AppliedOutput struct {
	Output  string      `json:"output"`
	Class   drive.Class `json:"class"`
	Percent float64     `json:"percent"`
	Level   int         `json:"level"`
	Steps   int         `json:"steps"`
	Mode    int         `json:"mode,omitempty"`
	// Reversed says that the output turns the other way.
	Reversed bool `json:"reversed,omitempty"`
	// LowestLevel is the step to which a pattern goes down, where 0 is off. It is nil for a steady level.
	LowestLevel *int `json:"lowest_level,omitempty"`
}

func newAppliedOutput(a drive.Applied) AppliedOutput {
	applied := AppliedOutput{a.Output, a.Class, a.PeakPercent, a.PeakLevel, a.Steps, a.Mode, a.Reversed, nil}
	if a.Swing > 0 {
		applied.LowestLevel = new(a.PeakLevel - a.Swing)
	}
	return applied
}

// OutputResult is a program that has begun, or a level that was set.
type OutputResult struct {
	results.Outcome
	results.Reached
	Profile    string          `json:"profile"`
	Applied    []AppliedOutput `json:"applied"`
	MaxPercent float64         `json:"max_percent"`
	// Eased is set while the owner has eased the run off. MaxPercent is then that level.
	Eased *Eased `json:"eased,omitempty"`
	// DurationSeconds is nil for a level that has no timer. If a limit made it shorter than was asked, Shortened says
	// why.
	DurationSeconds *float64 `json:"duration_seconds"`
	Shortened       string   `json:"shortened,omitempty"`
	// Flat says that the pattern's levels all round to the same step of the output, so that it plays as a steady level.
	Flat bool `json:"flat,omitempty"`
	// Superseded says that a newer request took its place before it was sent.
	Superseded bool `json:"superseded,omitempty"`
	// Signals are the buttons that the person has pressed recently.
	Signals []signals.Signal `json:"signals"`
	// Stopped says how the program was stopped. It is set only if the call waited for the program to end.
	Stopped *results.StopReport `json:"stopped,omitempty"`
}

// describeAsk puts a request into words for the audit log, in case it is refused.
func describeAsk(p guarded.Pattern) string {
	words := strings.Fields(p.Output)
	if points := slices.Concat(p.Points, p.AlsoCheck); len(points) > 0 {
		peaks := lists.Map(points, func(point drive.Point) float64 {
			return max(point.Primary, *cmp.Or(point.Secondary, &point.Primary))
		})
		words = append(words, fmt.Sprintf("%.3g%%", slices.Max(peaks)))
	}
	var levels []string
	for _, name := range slices.Sorted(maps.Keys(p.Levels)) {
		levels = append(levels, fmt.Sprintf("%s %.3g%%", name, p.Levels[name]))
	}
	words = append(words, strings.Fields(strings.Join(levels, ", "))...)
	if p.Reverse {
		words = append(words, "reversed")
	}
	if p.Mode > 0 {
		words = append(words, fmt.Sprintf("mode %d", p.Mode))
	}
	if p.Seconds != nil {
		words = append(words, fmt.Sprintf("for %v s", *p.Seconds))
	}
	return strings.Join(words, " ")
}

// play finds the device and plays a pattern on it. Each operation checks its request and builds the pattern first, so
// that a malformed request touches no device.
func play(ctx context.Context, c *hub.Call, req Driving, pattern guarded.Pattern) (*OutputResult, error) {
	if d := req.DurationSeconds; d != nil {
		if isInRange := *d >= shortestStep.Seconds() && *d <= hub.MaxOwnerSeconds; !isInRange { // NaN is out of range
			return nil, ble.Errorf(ble.ConfigError,
				"the duration is %v, and must be from 0.1 seconds to the owner's maximum", *d)
		}
	}
	pattern.Output = req.Output
	pattern.Reverse = req.Reverse
	pattern.Seconds = req.DurationSeconds
	c.LogDetail(describeAsk(pattern))
	c.LogReason(req.Reason)
	d, err := c.FindToControl(ctx, hub.Target(req.Controlled), pattern.Suits)
	if err != nil {
		return nil, err
	}
	driven, err := d.Drive(ctx, pattern)
	if err != nil {
		return nil, err
	}
	result := &OutputResult{
		// OnRunning shows the result before the hub has filled in its Outcome.
		Outcome:    results.Outcome{Operation: c.Operation()},
		Reached:    d.Reached(),
		Profile:    driven.Profile,
		Applied:    lists.Map(driven.Plan.Applied, newAppliedOutput),
		MaxPercent: driven.Rights.MaxPercent,
		Eased:      NewEased(d.ID(), driven.Rights),
		Shortened:  driven.Shortened,
		Flat:       driven.Plan.Flat,
		Superseded: driven.Superseded,
		Signals:    recentSignals(ctx, c),
	}
	if driven.Duration > 0 {
		result.DurationSeconds = new(driven.Duration.Round(time.Millisecond).Seconds())
	}
	if c.Caller.OnRunning != nil {
		result.Stopped = driven.Attend(ctx, func(left time.Duration) { c.Caller.OnRunning(result, left) })
	}
	if result.Stopped != nil && !result.Stopped.Confirmed {
		failure := results.FirstUnconfirmed(*result.Stopped)
		result.ExitCode = failure.ExitCode
		c.LogFailure(failure)
	}
	return result, nil
}
