package profile

import (
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// Plan is a request, compiled.
type Plan struct {
	// Program has no Duration yet. Its steps may share frames, which must not be modified.
	Program program.Program
	Applied []Applied
	// Class is that of the most dangerous output that it turns on or, if it is Off, names.
	Class Class
	// Off says that every level is zero.
	Off bool
	// Flat says that the request had differing levels, and that they all came out as one step.
	Flat bool
	// Percent is the strongest share of its range that the plan asks of an output or a command's argument
	// that is not benign. It is 0 if there is no such level. A cap below it would refuse the plan.
	Percent float64
	// Lasts is how long the device moves after a body or hazard command. It is 0 for any other plan.
	Lasts time.Duration
}

// Applied is what a plan does with one output.
type Applied struct {
	Output string `json:"output"`
	Class  Class  `json:"class"`
	Mode   int    `json:"mode,omitempty"`
	// PeakPercent is what the highest step sent amounts to. It is 0 for an output that has only modes.
	PeakPercent float64 `json:"peak_percent"`
	PeakLevel   int     `json:"peak_level"`
	Steps       int     `json:"steps"`
}

// track is one output's part in a request.
type track struct {
	output *outputSpec
	mode   int
	// percents and levels have an entry for each point.
	percents []float64
	levels   []int
	// atLeastFirstStep lets a peak below the first step have that step. It is for a mode that is asked for with no level.
	atLeastFirstStep bool
}

// Compile checks req against limits, and renders every frame that it will send.
func (d *Device) Compile(req Request, limits Limits) (Plan, error) {
	tracks, err := d.tracksOf(req)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Class: Benign, Off: true, Program: program.Program{Loop: req.Loop}}
	var carriers []*outputSpec
	for _, t := range tracks {
		if t.levels, err = limits.levelsOf(t); err != nil {
			return Plan{}, err
		}
		plan.Applied, plan.Off = append(plan.Applied, t.applied()), plan.Off && slices.Max(t.levels) == 0
		if carrier := d.variant.carrier(t.output); !slices.Contains(carriers, carrier) {
			carriers = append(carriers, carrier)
		}
	}
	var turnedOn []string
	for i, t := range tracks {
		on := slices.Max(t.levels) > 0
		if (on || plan.Off) && t.output.Class.danger() > plan.Class.danger() {
			plan.Class = t.output.Class
		}
		if on {
			turnedOn = append(turnedOn, string(t.output.Name))
		} else {
			plan.Applied[i].Mode = 0
		}
		if t.output.Class != Benign {
			plan.Percent = max(plan.Percent, plan.Applied[i].PeakPercent)
		}
	}
	plan.Flat, plan.Program.Stop = flat(tracks), d.StopFirst(slices.Concat(turnedOn, req.Previous))
	if plan.Program.Steps, err = d.steps(tracks, carriers); err != nil {
		return Plan{}, err
	}
	for i, point := range req.Points {
		plan.Program.Steps[i].Hold = point.Hold
	}
	if plan.Program.Prelude, err = d.prelude(req.Previous, carriers); err != nil {
		return Plan{}, err
	}
	if len(plan.Program.Prelude) > 0 {
		plan.Program.PreludeGap = d.Profile.spec.OutputGap
	}
	if plan.Program.Gap = d.Profile.spec.Gap; !plan.Off {
		plan.Program.Keepalive, plan.Program.Gap = d.Profile.spec.pace(carriers...)
	}
	return plan, nil
}

// flat reports whether the request varies while the steps that it came out as do not.
func flat(tracks []*track) bool {
	asksToVary := slices.ContainsFunc(tracks, func(t *track) bool { return slices.Min(t.percents) < slices.Max(t.percents) })
	varies := slices.ContainsFunc(tracks, func(t *track) bool { return slices.Min(t.levels) < slices.Max(t.levels) })
	return asksToVary && !varies
}

func (t *track) applied() Applied {
	o := t.output
	applied := Applied{Output: string(o.Name), Class: o.Class, Mode: t.mode, Steps: o.Steps}
	if o.Steps > 0 {
		applied.PeakLevel = slices.Max(t.levels)
		applied.PeakPercent = percentOf(applied.PeakLevel, o.Steps)
	}
	return applied
}

func (d *Device) steps(tracks []*track, carriers []*outputSpec) ([]program.Step, error) {
	modes := map[*outputSpec]int{}
	for _, t := range tracks {
		modes[t.output] = t.mode
	}
	steps := make([]program.Step, len(tracks[0].levels))
	at, rendered := levels{}, map[[2]int][]program.Frame{}
	for i := range steps {
		var key [2]int
		for n, t := range tracks {
			key[n], at[t.output] = t.levels[i], t.levels[i]
		}
		if rendered[key] == nil {
			for _, carrier := range carriers {
				frames, err := d.state(carrier, at, max(modes[carrier], defaultMode))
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

// prelude turns off the previous outputs whose frames the steps do not replace.
func (d *Device) prelude(previous []string, driven []*outputSpec) (frames []program.Frame, err error) {
	settled := slices.Clone(driven)
	for _, name := range previous {
		o := d.variant.output(identifier(name))
		if o == nil {
			return d.Stop(), nil // there is no telling what is on
		}
		if carrier := d.variant.carrier(o); !slices.Contains(settled, carrier) {
			off, err := d.off(carrier)
			if err != nil {
				return nil, err
			}
			frames, settled = append(frames, off...), append(settled, carrier)
		}
	}
	return frames, nil
}

// pace is the timing for driving carriers together. The gaps within a step come out
// of the keepalive, so that each frame recurs in time however the runner counts.
func (s *fileSpec) pace(carriers ...*outputSpec) (keepalive, gap time.Duration) {
	if gap = s.Gap; len(carriers) > 1 {
		gap = max(gap, s.OutputGap)
	}
	frames := 0
	for _, carrier := range carriers {
		frames += len(carrier.Send)
		if own := s.keepaliveOf(carrier); own > 0 && (keepalive == 0 || own < keepalive) {
			keepalive = own
		}
	}
	if keepalive > 0 {
		keepalive -= time.Duration(frames-1) * gap
	}
	return keepalive, gap
}

func (s *fileSpec) keepaliveOf(carrier *outputSpec) time.Duration {
	if carrier.Keepalive != nil {
		return *carrier.Keepalive
	}
	return s.Keepalive
}
