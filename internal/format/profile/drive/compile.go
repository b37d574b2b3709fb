package drive

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Plan is a compiled request: the program to play, and what it will do.
type Plan struct {
	// Program has no Duration yet. Its steps may share frames, which must not be modified.
	Program program.Program
	Applied []Applied
	// Levels has, for each of Applied, its level at each of the program's steps.
	Levels [][]int
	// Class is the class of the most dangerous output that the plan turns on. If the plan is Off, it is that of the
	// most dangerous output that the request names.
	Class Class
	// Off is true if every level is zero.
	Off bool
	// Flat is true if the request had different levels, and they all rounded to the same step.
	Flat bool
	// Percent is the highest level that the plan asks of a body or hazard output, or of such a command's argument, as a
	// share of its range. It is 0 if there is no such level. A cap below it would refuse the plan.
	Percent float64
	// Lasts is how long the device moves after a body or hazard command. It is 0 for any other plan.
	Lasts time.Duration
	// Longest is the most time that the profile allows the outputs which the plan turns on, or 0 for any.
	Longest time.Duration
}

// Applied is what a plan does with one output.
type Applied struct {
	Output string `json:"output"`
	Class  Class  `json:"class"`
	Mode   int    `json:"mode,omitempty"`
	// PeakPercent is the highest step that is sent, as a percentage. It is 0 for an output that has only modes.
	PeakPercent float64 `json:"peak_percent"`
	PeakLevel   int     `json:"peak_level"`
	Steps       int     `json:"steps"`
	// Swing is how many steps the lowest level of a pattern is below PeakLevel. It is 0 for a steady level.
	Swing int `json:"swing,omitempty"`
	// Reversed is true if the output turns the other way.
	Reversed bool `json:"reversed,omitempty"`
}

// track is what a request asks of one output.
type track struct {
	output   *outputSpec
	mode     int
	reversed bool
	// percents and levels have an entry for each point.
	percents []float64
	levels   []int
	// atLeastFirstStep rounds a peak that is below the first step up to that step, instead of refusing it. It is used
	// when a mode is requested with no level.
	atLeastFirstStep bool
}

// asksOn reports whether the request asks for the output to be on at any point.
func (t *track) asksOn() bool { return slices.Max(t.percents) > 0 }

// Compile checks req against limits, and renders every frame that it will send.
func (d *Driver) Compile(req Request, limits Limits) (Plan, error) {
	tracks, err := d.tracksOf(req)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Class: Benign, Off: true, Program: program.Program{Loop: req.Loop}}
	for _, t := range tracks {
		if t.levels, err = limits.levelsOf(t); err != nil {
			return Plan{}, err
		}
		plan.Applied = append(plan.Applied, t.applied())
		plan.Levels = append(plan.Levels, t.levels)
		plan.Off = plan.Off && slices.Max(t.levels) == 0
	}
	var carriers []*outputSpec
	var turnedOn, turnedOff []string
	for i, t := range tracks {
		on := slices.Max(t.levels) > 0
		if (on || plan.Off) && t.output.Class.danger() > plan.Class.danger() {
			plan.Class = t.output.Class
		}
		if on {
			turnedOn = append(turnedOn, string(t.output.Name))
			if longest := t.output.Longest; longest > 0 {
				plan.Longest = min(longest, cmp.Or(plan.Longest, longest))
			}
		} else {
			plan.Applied[i].Mode = 0
		}
		// A zero among Levels is sent once, before the others. Its off frame may stop the whole device, so it must not
		// follow their frames or recur with them.
		if carrier := d.behaviour.carrier(t.output); len(req.Levels) > 0 && !on && !plan.Off {
			turnedOff = append(turnedOff, string(t.output.Name))
		} else if !slices.Contains(carriers, carrier) {
			carriers = append(carriers, carrier)
		}
		if t.output.Class != Benign {
			plan.Percent = max(plan.Percent, plan.Applied[i].PeakPercent)
		}
	}
	plan.Flat = flat(tracks)
	plan.Program.Stop = d.StopFirst(slices.Concat(turnedOn, req.Previous))
	if plan.Program.Steps, err = d.steps(tracks, carriers); err != nil {
		return Plan{}, err
	}
	for i, point := range req.Points {
		plan.Program.Steps[i].Hold = point.Hold
	}
	if plan.Program.Prelude, err = d.prelude(slices.Concat(req.Previous, turnedOff), carriers); err != nil {
		return Plan{}, err
	}
	if len(plan.Program.Prelude) > 0 {
		plan.Program.PreludeGap = d.protocol.OutputGap
	}
	plan.Program.Gap = d.protocol.Gap
	if plan.Off {
		return plan, nil
	}
	if !d.protocol.leavesTime(carriers...) {
		const problem = "%s cannot run %s together: the gaps between their frames leave no time to repeat them"
		return Plan{}, yamlfile.Invalid(problem, d.protocol.Name, english.WordSeries(turnedOn, "and")).
			WithHint("Set fewer outputs at once.")
	}
	plan.Program.Keepalive, plan.Program.Gap = d.protocol.timing(carriers...)
	return plan, nil
}

// flat reports whether the requested percentages vary while the steps that they round to do not.
func flat(tracks []*track) bool {
	percentsVary := func(t *track) bool { return slices.Min(t.percents) < slices.Max(t.percents) }
	levelsVary := func(t *track) bool { return slices.Min(t.levels) < slices.Max(t.levels) }
	return slices.ContainsFunc(tracks, percentsVary) && !slices.ContainsFunc(tracks, levelsVary)
}

func (t *track) applied() Applied {
	o := t.output
	applied := Applied{Output: string(o.Name), Class: o.Class, Mode: t.mode, Steps: o.Steps, Reversed: t.reversed}
	if o.Steps > 0 {
		applied.PeakLevel = slices.Max(t.levels)
		applied.Swing = applied.PeakLevel - slices.Min(t.levels)
		applied.PeakPercent = percentOf(applied.PeakLevel, o.Steps)
	}
	return applied
}

// steps renders a step for each point of the request. Points with the same levels share their frames.
func (d *Driver) steps(tracks []*track, carriers []*outputSpec) ([]program.Step, error) {
	modes := map[*outputSpec]int{}
	for _, t := range tracks {
		modes[t.output] = t.mode
	}
	steps := make([]program.Step, len(tracks[0].levels))
	at := levels{}
	rendered := map[string][]program.Frame{}
	for i := range steps {
		var state []byte
		for _, t := range tracks {
			state = binary.AppendUvarint(state, uint64(t.levels[i]))
			at[t.output] = directed(t.levels[i], t.reversed)
		}
		key := string(state)
		if rendered[key] == nil {
			for _, carrier := range carriers {
				frames, err := d.renderState(carrier, at, max(modes[carrier], defaultMode))
				if err != nil {
					return nil, err
				}
				rendered[key] = append(rendered[key], frames...)
			}
		}
		steps[i].Frames = slices.Clip(rendered[key])
	}
	return steps, nil
}

// prelude returns the frames that turn off the previous outputs. It skips those whose carriers are in driven, because
// the program's own steps set them.
func (d *Driver) prelude(previous []string, driven []*outputSpec) (frames []program.Frame, err error) {
	handled := slices.Clone(driven)
	for _, name := range previous {
		o := d.behaviour.output(scalar.Identifier(name))
		if o == nil {
			return d.Stop(), nil // the name is unknown, so anything may be on
		}
		if carrier := d.behaviour.carrier(o); !slices.Contains(handled, carrier) {
			off, err := d.renderOff(carrier)
			if err != nil {
				return nil, err
			}
			frames = append(frames, off...)
			handled = append(handled, carrier)
		}
	}
	return frames, nil
}
