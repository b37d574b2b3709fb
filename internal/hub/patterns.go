package hub

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
)

// Defaults of the patterns.
const (
	DefaultStepSeconds     = 1.0
	DefaultPulseIntervalMS = 500
	DefaultWaveSeconds     = 4.0
)

const (
	usualStrength = 300 * time.Second
	usualMode     = 600 * time.Second

	maxPoints    = 200
	shortestStep = 100 * time.Millisecond
	longestStep  = 30 * time.Second
	longestWave  = 120 * time.Second
)

// Moded is the mode of a request that has levels.
type Moded struct {
	Mode int `json:"mode,omitempty" minimum:"0" jsonschema:"The output's mode, from 1 to its modes in device_status. The default of 0 is its usual, steady one."`
}

// StrengthRequest holds a level.
type StrengthRequest struct {
	PrimaryPercent   float64  `json:"primary_percent" minimum:"0" maximum:"100" jsonschema:"Percent of the output's usable range, from 0 to the owner's cap (20 unless set). It is rounded down to a step; 0 is off."`
	SecondaryPercent *float64 `json:"secondary_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"Percent for the device's second output, from 0 to the cap. The default is off, since most devices have one."`
	Moded
	Driving
}

// SetStrength holds a level until its time is up.
func (h *Hub) SetStrength(ctx context.Context, caller Caller, req StrengthRequest) (*OutputResult, error) {
	return h.drive(ctx, caller, "set_strength", req.Driving, func() (pattern, error) {
		point := profile.Point{Primary: req.PrimaryPercent, Secondary: req.SecondaryPercent}
		return pattern{Request: profile.Request{Mode: req.Mode, Points: []profile.Point{point}}, usual: usualStrength}, nil
	})
}

// SequenceRequest steps through levels.
type SequenceRequest struct {
	PrimaryValuesPercent   []float64 `json:"primary_values_percent" minimum:"0" maximum:"100" jsonschema:"Percent for each step, 1 to 200 of them, each from 0 to the owner's cap."`
	SecondaryValuesPercent []float64 `json:"secondary_values_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"Percent for the second output: one value to hold, or one for each step. The default is off, since most devices have one output."`
	StepDurationSeconds    float64   `json:"step_duration_seconds,omitempty" minimum:"0.1" maximum:"30" jsonschema:"Seconds for each step, from 0.1 to 30. The default of 1 is slow enough for any device."`
	Repeat                 bool      `json:"repeat,omitempty" jsonschema:"Start again after the last step, until the duration is up. The default is false: once through, and then it stops."`
	Moded
	Driving
}

// PlaySequence returns once the first step is out, and plays the rest in the background.
func (h *Hub) PlaySequence(ctx context.Context, caller Caller, req SequenceRequest) (*OutputResult, error) {
	return h.drive(ctx, caller, "play_strength_sequence", req.Driving, func() (pattern, error) {
		primary, secondary := req.PrimaryValuesPercent, req.SecondaryValuesPercent
		hold, err := within("step_duration_seconds", req.StepDurationSeconds, shortestStep, longestStep)
		if err := cmp.Or(err, checkPoints("primary_values_percent", primary, 1)); err != nil {
			return pattern{}, err
		}
		if len(secondary) > 1 && len(secondary) != len(primary) {
			return pattern{}, ble.Errorf(ble.ConfigError, "there are %d secondary values for %d steps", len(secondary), len(primary)).
				WithHint("Give one secondary value, to hold, or one for each step.")
		}
		p := pattern{Request: profile.Request{Mode: req.Mode, Points: pointsOf(primary, hold), Loop: req.Repeat}, usual: usualStrength}
		for i := range p.Points {
			if len(secondary) > 0 {
				p.Points[i].Secondary = &secondary[i%len(secondary)]
			}
		}
		if !req.Repeat {
			p.usual, p.endsByItself = hold*time.Duration(len(primary)), true
		}
		return p, nil
	})
}

// PulseRequest alternates between two levels.
type PulseRequest struct {
	LowPercent  float64 `json:"low_percent" minimum:"0" maximum:"100" jsonschema:"Percent for the low half, from 0 to high_percent."`
	HighPercent float64 `json:"high_percent" minimum:"0" maximum:"100" jsonschema:"Percent for the high half, from 0 to the owner's cap."`
	IntervalMS  int     `json:"interval_ms,omitempty" minimum:"100" maximum:"30000" jsonschema:"Milliseconds at each level, from 100 to 30000. The default of 500 gives one pulse a second."`
	Moded
	Driving
}

// Pulse begins at the low level.
func (h *Hub) Pulse(ctx context.Context, caller Caller, req PulseRequest) (*OutputResult, error) {
	return h.drive(ctx, caller, "pulse", req.Driving, func() (pattern, error) {
		hold, err := within("interval_ms", float64(req.IntervalMS)/1000, shortestStep, longestStep)
		if err == nil && req.LowPercent > req.HighPercent {
			err = ble.Errorf(ble.ConfigError, "low_percent is above high_percent").WithHint("Swap them.")
		}
		points := pointsOf([]float64{req.LowPercent, req.HighPercent}, hold)
		return pattern{Request: profile.Request{Mode: req.Mode, Points: points, Loop: true}, usual: usualStrength}, err
	})
}

// ModeRequest picks one of a device's own patterns.
type ModeRequest struct {
	Mode           int      `json:"mode" minimum:"1" jsonschema:"The mode, from 1 to the output's modes in device_status."`
	PrimaryPercent *float64 `json:"primary_percent,omitempty" minimum:"0" maximum:"100" jsonschema:"Percent, from 0 to the owner's cap, for a mode that takes a level. The default is the lowest step."`
	Driving
}

// SetMode runs a mode until its time is up.
func (h *Hub) SetMode(ctx context.Context, caller Caller, req ModeRequest) (*OutputResult, error) {
	return h.drive(ctx, caller, "set_mode", req.Driving, func() (pattern, error) {
		p := pattern{Request: profile.Request{Mode: req.Mode, BuiltInMode: true}, usual: usualMode}
		if req.PrimaryPercent != nil {
			p.Points = []profile.Point{{Primary: *req.PrimaryPercent}}
		}
		return p, atLeast("mode", req.Mode, 1)
	})
}

// WaveRequest glides through levels, again and again.
type WaveRequest struct {
	ValuesPercent []float64 `json:"values_percent" minimum:"0" maximum:"100" jsonschema:"Percent at evenly spaced points of one period, 2 to 200 of them, each from 0 to the owner's cap. The last leads back to the first."`
	PeriodSeconds float64   `json:"period_seconds,omitempty" minimum:"0.2" maximum:"120" jsonschema:"Seconds for one period, from 0.2 to 120. The default of 4 is a slow swell."`
	Moded
	Driving
}

// PlayWave streams the wave as ordinary levels, so it works on every profile and stays under the cap.
func (h *Hub) PlayWave(ctx context.Context, caller Caller, req WaveRequest) (*OutputResult, error) {
	return h.drive(ctx, caller, "play_custom_wave", req.Driving, func() (pattern, error) {
		values := req.ValuesPercent
		period, err := within("period_seconds", req.PeriodSeconds, 2*shortestStep, longestWave)
		if err := cmp.Or(err, checkPoints("values_percent", values, 2)); err != nil {
			return pattern{}, err
		}
		samples := make([]float64, period/shortestStep)
		for i := range samples {
			whole, part := math.Modf(float64(i*len(values)) / float64(len(samples)))
			from, to := values[int(whole)], values[(int(whole)+1)%len(values)]
			samples[i] = min(from+(to-from)*part, max(from, to)) // rounding must not pass the cap
		}
		points := pointsOf(samples, period/time.Duration(len(samples)))
		return pattern{Request: profile.Request{Mode: req.Mode, Points: points, Loop: true}, usual: usualMode, alsoCheck: pointsOf(values, period)}, nil
	})
}

func pointsOf(percents []float64, hold time.Duration) []profile.Point {
	return convert(percents, func(percent float64) profile.Point { return profile.Point{Primary: percent, Hold: hold} })
}

func checkPoints(name string, values []float64, fewest int) error {
	if len(values) < fewest || len(values) > maxPoints {
		return ble.Errorf(ble.ConfigError, "%s has %d values, and must have %d to %d", name, len(values), fewest, maxPoints)
	}
	return nil
}

func within(name string, seconds float64, least, most time.Duration) (time.Duration, error) {
	if seconds >= least.Seconds() && seconds <= most.Seconds() { // false for NaN
		return time.Duration(math.Round(seconds * float64(time.Second))), nil
	}
	return 0, ble.Errorf(ble.ConfigError, "%s must come to %v to %v, not %v s", name, least, most, seconds)
}
