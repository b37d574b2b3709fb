package control

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Defaults of the patterns.
const (
	DefaultStepSeconds     = 1.0
	DefaultPulseIntervalMS = 500
	DefaultWaveSeconds     = 4.0
)

const (
	// These are how long a pattern runs if its request gives no duration.
	usualStrength = 300 * time.Second
	usualMode     = 600 * time.Second

	maxPoints    = 200
	shortestStep = 100 * time.Millisecond
	longestStep  = 30 * time.Second
	longestWave  = 120 * time.Second
)

// Moded is the optional mode of a request that sets levels.
type Moded struct {
	Mode int `json:"mode,omitempty" minimum:"0" jsonschema:"One of its modes. Default 0: the steady one, which is 1."`
}

// StrengthRequest asks for one or two outputs, or for any number by name, to be held at their levels.
type StrengthRequest struct {
	PrimaryPercent   *float64           `json:"primary_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"Percent, up to the cap; rounded down to a step. 0 is off. No default: give this or levels."`
	SecondaryPercent *float64           `json:"secondary_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"Percent for a second output. Default off."`
	Levels           map[string]float64 `json:"levels,omitempty" jsonschema:"Percent by output name, as JSON text such as {\"vibrate\":20,\"rotate\":10}. The others are off. Default none."`
	Moded
	Driving
}

// SetStrength holds levels until their time is up.
var SetStrength = hub.Define("set_strength", setStrength)

func setStrength(ctx context.Context, c *hub.Call, req StrengthRequest) (*OutputResult, error) {
	if err := req.checkOneKind(); err != nil {
		return nil, err
	}
	pattern := guarded.Pattern{Request: drive.Request{Mode: req.Mode, Levels: req.Levels}, Usual: usualStrength}
	if len(req.Levels) == 0 {
		pattern.Points = []drive.Point{{Primary: *req.PrimaryPercent, Secondary: req.SecondaryPercent}}
	}
	return play(ctx, c, req.Driving, pattern)
}

// checkOneKind refuses a request that has both levels and a percentage, or neither. Some clients fill in every
// parameter, so a percentage of 0 beside levels asks for nothing.
func (req StrengthRequest) checkOneKind() error {
	asks := func(percent *float64) bool { return percent != nil && *percent != 0 }
	var other string
	switch {
	case len(req.Levels) == 0 && req.PrimaryPercent == nil:
		return ble.Errorf(ble.ConfigError, "primary_percent is required, unless levels is given").
			With("parameter", "primary_percent").
			WithHint("Give a percentage, up to the cap. 0 is off.")
	case len(req.Levels) == 0:
		return nil
	case asks(req.PrimaryPercent):
		other = "primary_percent"
	case asks(req.SecondaryPercent):
		other = "secondary_percent"
	case req.Output != "":
		other = "output"
	default:
		return nil
	}
	return ble.Errorf(ble.ConfigError, "levels and %s cannot both be given", other).With("parameter", other).
		WithHint("Put every output in levels, or leave levels out. Nothing was started.")
}

// SequenceRequest steps through levels.
type SequenceRequest struct {
	PrimaryValuesPercent   []float64 `json:"primary_values_percent" minimum:"0" maximum:"100" jsonschema:"Percent for each of 1 to 200 steps."`
	SecondaryValuesPercent []float64 `json:"secondary_values_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"Percent for a second output: one, or one a step. Default off."`
	StepDurationSeconds    float64   `json:"step_duration_seconds,omitempty" minimum:"0.1" maximum:"30" jsonschema:"Seconds a step. Default 1."`
	Repeat                 bool      `json:"repeat,omitempty" jsonschema:"Loop until the duration is up. Default false."`
	Moded
	Driving
}

// PlaySequence steps through levels. It returns once the first step has been sent, and plays the rest in the
// background.
var PlaySequence = hub.Define("play_strength_sequence", playSequence)

func playSequence(ctx context.Context, c *hub.Call, req SequenceRequest) (*OutputResult, error) {
	primary, secondary := req.PrimaryValuesPercent, req.SecondaryValuesPercent
	hold, err := within("step_duration_seconds", req.StepDurationSeconds, shortestStep, longestStep)
	if err := cmp.Or(err, checkPoints("primary_values_percent", primary, 1)); err != nil {
		return nil, err
	}
	if len(secondary) > 1 && len(secondary) != len(primary) {
		return nil, ble.Errorf(ble.ConfigError,
			"there are %d secondary values for %d steps", len(secondary), len(primary)).
			WithHint("Give one secondary value, to hold, or one for each step.")
	}
	points := pointsOf(primary, hold)
	if len(secondary) > 0 {
		for i := range points {
			points[i].Secondary = &secondary[i%len(secondary)]
		}
	}
	pattern := guarded.Pattern{
		Request: drive.Request{Mode: req.Mode, Points: points, Loop: req.Repeat},
		Usual:   usualStrength,
	}
	if !req.Repeat {
		pattern.Usual = hold * time.Duration(len(primary))
		pattern.EndsByItself = true
	}
	return play(ctx, c, req.Driving, pattern)
}

// PulseRequest alternates between two levels.
type PulseRequest struct {
	LowPercent  float64 `json:"low_percent" minimum:"0" maximum:"100" jsonschema:"Percent."`
	HighPercent float64 `json:"high_percent" minimum:"0" maximum:"100" jsonschema:"Percent, up to the cap."`
	IntervalMS  int     `json:"interval_ms,omitempty" minimum:"100" maximum:"30000" jsonschema:"Milliseconds at each level. Default 500."`
	Moded
	Driving
}

// Pulse alternates between two levels, beginning at the low one.
var Pulse = hub.Define("pulse", pulse)

func pulse(ctx context.Context, c *hub.Call, req PulseRequest) (*OutputResult, error) {
	hold, err := within("interval_ms", float64(req.IntervalMS)/1000, shortestStep, longestStep)
	if err != nil {
		return nil, err
	}
	if req.LowPercent > req.HighPercent {
		return nil, ble.Errorf(ble.ConfigError, "low_percent is above high_percent").WithHint("Swap them.")
	}
	points := pointsOf([]float64{req.LowPercent, req.HighPercent}, hold)
	return play(ctx, c, req.Driving, guarded.Pattern{
		Request: drive.Request{Mode: req.Mode, Points: points, Loop: true},
		Usual:   usualStrength,
	})
}

// ModeRequest picks one of a device's own patterns.
type ModeRequest struct {
	Mode           int      `json:"mode" minimum:"1" jsonschema:"From 1 to the output's modes."`
	PrimaryPercent *float64 `json:"primary_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"Percent, up to the cap. Default: the lowest step."`
	Driving
}

// SetMode runs a mode until its time is up.
var SetMode = hub.Define("set_mode", setMode)

func setMode(ctx context.Context, c *hub.Call, req ModeRequest) (*OutputResult, error) {
	if err := hub.AtLeast("mode", req.Mode, 1); err != nil {
		return nil, err
	}
	pattern := guarded.Pattern{Request: drive.Request{Mode: req.Mode, BuiltInMode: true}, Usual: usualMode}
	if req.PrimaryPercent != nil {
		pattern.Points = []drive.Point{{Primary: *req.PrimaryPercent}}
	}
	return play(ctx, c, req.Driving, pattern)
}

// WaveRequest glides through levels, again and again.
type WaveRequest struct {
	ValuesPercent []float64 `json:"values_percent" minimum:"0" maximum:"100" jsonschema:"Percent at 2 to 200 evenly spaced points."`
	PeriodSeconds float64   `json:"period_seconds,omitempty" minimum:"0.2" maximum:"120" jsonschema:"Seconds a period. Default 4."`
	Moded
	Driving
}

// PlayWave sends the wave as ordinary levels, so that it works on every profile and stays under the cap.
var PlayWave = hub.Define("play_custom_wave", playWave)

func playWave(ctx context.Context, c *hub.Call, req WaveRequest) (*OutputResult, error) {
	values := req.ValuesPercent
	period, err := within("period_seconds", req.PeriodSeconds, 2*shortestStep, longestWave)
	if err := cmp.Or(err, checkPoints("values_percent", values, 2)); err != nil {
		return nil, err
	}
	samples := make([]float64, period/shortestStep)
	for i := range samples {
		whole, part := math.Modf(float64(i*len(values)) / float64(len(samples)))
		from, to := values[int(whole)], values[(int(whole)+1)%len(values)]
		samples[i] = min(from+(to-from)*part, max(from, to)) // rounding must not pass the cap
	}
	points := pointsOf(samples, period/time.Duration(len(samples)))
	return play(ctx, c, req.Driving, guarded.Pattern{
		Request:   drive.Request{Mode: req.Mode, Points: points, Loop: true},
		Usual:     usualMode,
		AlsoCheck: pointsOf(values, period),
	})
}

func pointsOf(percents []float64, hold time.Duration) []drive.Point {
	return lists.Map(percents, func(percent float64) drive.Point {
		return drive.Point{Primary: percent, Hold: hold}
	})
}

func checkPoints(name string, values []float64, fewest int) error {
	if len(values) < fewest || len(values) > maxPoints {
		return ble.Errorf(ble.ConfigError,
			"%s has %d values, and must have %d to %d", name, len(values), fewest, maxPoints)
	}
	return nil
}

func within(name string, seconds float64, least, most time.Duration) (time.Duration, error) {
	if seconds >= least.Seconds() && seconds <= most.Seconds() { // false for NaN
		return time.Duration(math.Round(seconds * float64(time.Second))), nil
	}
	return 0, ble.Errorf(ble.ConfigError, "%s must come to %v to %v, not %v s", name, least, most, seconds)
}
