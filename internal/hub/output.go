package hub

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
)

// Driving is what every request for output has.
type Driving struct {
	Controlled
	Output          string   `json:"output,omitempty" jsonschema:"The output to drive, by its name in device_status. The default is the profile's first, its main one."`
	DurationSeconds *float64 `json:"duration_seconds,omitempty" minimum:"0.1" maximum:"3600" jsonschema:"Seconds until it stops by itself, from 0.1 to the owner's maximum (900 unless set). The default is 300, or 600 for modes and waves, so that nothing runs on unattended; a light stays as set."`
	Reason          string   `json:"reason,omitempty" jsonschema:"Why, in up to 200 characters. The owner sees it, and the audit log keeps it. Empty by default."`
}

// AppliedOutput is what one output was given. For a pattern, it is the peak.
type AppliedOutput struct {
	Output  string        `json:"output"`
	Class   profile.Class `json:"class"`
	Percent float64       `json:"percent"`
	Level   int           `json:"level"`
	Steps   int           `json:"steps"`
	Mode    int           `json:"mode,omitempty"`
}

func newAppliedOutput(a profile.Applied) AppliedOutput {
	return AppliedOutput{a.Output, a.Class, a.PeakPercent, a.PeakLevel, a.Steps, a.Mode}
}

// OutputResult is a program that has begun, or a level that was set.
type OutputResult struct {
	Outcome
	Reached
	Profile    string          `json:"profile"`
	Applied    []AppliedOutput `json:"applied"`
	MaxPercent float64         `json:"max_percent"`
	// DurationSeconds is nil for what stays as set. Shortened says that a limit cut it.
	DurationSeconds *float64 `json:"duration_seconds"`
	Shortened       string   `json:"shortened,omitempty"`
	// Flat says that the pattern's levels all came out as one step, so that it plays as a steady level.
	Flat bool `json:"flat,omitempty"`
	// Superseded says that a newer request took its place before it was sent.
	Superseded bool `json:"superseded,omitempty"`
	// Signals are the buttons that the person has pressed of late.
	Signals []Signal `json:"signals"`
	// Stopped is there if the program is over already.
	Stopped *StopReport `json:"stopped,omitempty"`
}

// pattern is a request for output in the profile's terms.
type pattern struct {
	profile.Request
	// usual is its duration if none is given.
	usual        time.Duration
	endsByItself bool
	// alsoCheck are levels that must be allowed even if no step samples them.
	alsoCheck []profile.Point
}

// drive is the body of every operation that drives an output. build runs first, so
// that a malformed request touches nothing.
func (h *Hub) drive(ctx context.Context, caller Caller, operation string, driving Driving, build func() (pattern, error)) (*OutputResult, error) {
	return perform(ctx, h, caller, operation, func(ctx context.Context, c *call) (*OutputResult, error) {
		p, err := build()
		if err != nil {
			return nil, err
		}
		if d := driving.DurationSeconds; d != nil && !(*d >= shortestStep.Seconds() && *d <= maxOwnerSeconds) { // true for NaN
			return nil, ble.Errorf(ble.ConfigError, "the duration is %v, and must be from 0.1 seconds to the owner's maximum", *d)
		}
		p.Output, c.reason, c.detail = driving.Output, driving.Reason, driving.Output
		if err := c.openToControl(ctx, driving.Controlled); err != nil {
			return nil, err
		}
		r, err := c.plan(ctx, p, driving.DurationSeconds)
		if err != nil {
			return nil, err
		}
		c.detail = describeApplied(r.plan.Applied)
		if err := c.auditIntent(ctx); err != nil {
			return nil, err
		}
		result := &OutputResult{Reached: c.reached(), Profile: c.control.Profile.ID, Applied: convert(r.plan.Applied, newAppliedOutput), MaxPercent: r.access.maxPercent}
		result.Flat = r.plan.Flat
		result.Signals = c.recentSignals(ctx)
		if p.endsByItself && driving.DurationSeconds == nil && p.usual > r.access.maxDuration {
			result.Shortened = "the sequence is longer than the owner's maximum"
		}
		if r.plan.Program.Duration == 0 {
			return result, c.setOnce(ctx, r)
		}
		return result, c.start(ctx, r, p.Request, result)
	})
}

// planned is a request for output that the owner's limits allow.
type planned struct {
	plan profile.Plan
	// access is what the owner allowed when it was planned.
	access  access
	byOwner bool
	// ending is why it stops if nothing cuts it short.
	ending output.Reason
}

// plan checks a pattern against everything that the owner has set.
func (c *call) plan(ctx context.Context, p pattern, seconds *float64) (*planned, error) {
	current, err := c.hub.accessTo(ctx, c.device.ID)
	if err != nil {
		return nil, err
	}
	compile := func(req profile.Request) (profile.Plan, error) {
		plan, err := c.control.Compile(req, current.profileLimits())
		if err != nil {
			return plan, c.explainRefusal(ctx, err)
		}
		return plan, nil
	}
	if check := p.Request; p.alsoCheck != nil {
		check.Points = p.alsoCheck
		if _, err := compile(check); err != nil {
			return nil, err
		}
	}
	plan, err := compile(p.Request)
	if err != nil {
		return nil, err
	}
	if err := c.authorizeClass(ctx, plan.Class); err != nil {
		return nil, err
	}

	steady := len(plan.Program.Steps) == 1 && plan.Program.Keepalive == 0
	switch {
	case seconds != nil && *seconds > current.maxDuration.Seconds():
		return nil, ble.Errorf(ble.GuardDenied, "the duration is %v s, and the owner allows at most %v", *seconds, current.maxDuration.Seconds()).
			With("max_duration_seconds", current.maxDuration.Seconds()).WithHint("Ask for less; a new request restarts the countdown.")
	case plan.Off, plan.Class == profile.Benign && steady && seconds == nil:
	case seconds != nil:
		plan.Program.Duration = time.Duration(*seconds * float64(time.Second))
	default:
		plan.Program.Duration = min(p.usual, current.maxDuration)
	}
	ending := output.TimeUp
	if p.endsByItself && p.usual <= plan.Program.Duration {
		plan.Program.Duration, ending = p.usual, output.SequenceEnded
	}
	return &planned{plan: plan, ending: ending, access: current, byOwner: c.caller.Owner}, nil
}

func describeApplied(applied []profile.Applied) string {
	return strings.Join(convert(applied, func(a profile.Applied) string {
		text := a.Output
		if a.Steps > 0 {
			text += fmt.Sprintf(" %.3g%%", a.PeakPercent)
		}
		if a.Mode > 0 {
			text += fmt.Sprintf(" mode %d", a.Mode)
		}
		return text
	}), ", ")
}
