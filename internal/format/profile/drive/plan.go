package drive

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// This file has what follows from a plan once it has been compiled.

// CheckTimeToBegin refuses a timed program whose time would be up before its first step has been sent. It would run
// some of its outputs and then fail. Its time cannot be stretched, since the first output would then run for too long.
func (plan Plan) CheckTimeToBegin() error {
	p := plan.Program
	gaps := time.Duration(len(p.Steps[0].Frames)-1) * p.Gap
	if p.Duration == 0 || p.Duration > gaps {
		return nil
	}
	const problem = "the device needs more than %v s to take these levels, and the duration is %v s"
	return ble.Errorf(ble.ConfigError, problem, gaps.Seconds(), p.Duration.Seconds()).
		WithHint("Ask for a longer duration, or for fewer outputs at once. Nothing was started.")
}

// Demand is what the plan asks of the device, in the terms in which a gateway checks it against its own limits.
func (plan Plan) Demand() program.Demand {
	if plan.Off || plan.Class == Benign {
		return program.Demand{Percent: new(0.0)}
	}
	return program.Demand{
		Guarded: true,
		Hazard:  plan.Class == Hazard,
		Percent: &plan.Percent,
		LastsMS: program.Milliseconds(plan.Lasts),
	}
}

// Describe puts the plan into words, for the audit log and for status.
func (plan Plan) Describe() string {
	return strings.Join(lists.Map(plan.Applied, func(a Applied) string {
		text := a.Output
		if a.Steps > 0 {
			text += fmt.Sprintf(" %.3g%%", a.PeakPercent)
		}
		if a.Reversed {
			text += " reversed"
		}
		if a.Mode > 0 {
			text += fmt.Sprintf(" mode %d", a.Mode)
		}
		return text
	}), ", ")
}

// ScaledDown returns a request in which no output that moves or heats goes above most. Each output keeps its shape and
// direction, or is off if most is below its first step. applied describes each of the request's Levels, or else its
// primary output and then any secondary one.
func (req Request) ScaledDown(applied []Applied, most float64) Request {
	scale := func(of Applied, percents []float64) []float64 {
		peak := slices.Max(append(percents, 0))
		switch {
		case of.Class == Benign || of.Steps == 0 || peak <= most:
			return percents
		case most < 100/float64(of.Steps):
			return make([]float64, len(percents))
		}
		return lists.Map(percents, func(percent float64) float64 { return most * (percent / peak) })
	}
	if len(req.Levels) > 0 {
		req.Levels = map[string]float64{}
		for _, a := range applied {
			req.Levels[a.Output] = scale(a, []float64{a.PeakPercent})[0]
		}
		return req
	}
	points := slices.Clone(req.Points)
	for i, percent := range scale(applied[0], lists.Map(points, func(p Point) float64 { return p.Primary })) {
		points[i].Primary = percent
	}
	if len(applied) > 1 {
		for i, percent := range scale(applied[1], lists.Map(points, Point.SecondaryOrZero)) {
			points[i].Secondary = &percent
		}
	}
	req.Points = points
	return req
}

// Shape describes the plan's strongest output to the owner. One that moves or heats counts as stronger than any other.
func (plan Plan) Shape(began time.Time) *program.Shape {
	strongest := 0
	for i, a := range plan.Applied {
		if a.Class != Benign && a.PeakPercent == plan.Percent {
			strongest = i
			break
		}
	}
	return &program.Shape{
		Levels: plan.Levels[strongest],
		Steps:  plan.Applied[strongest].Steps,
		Hold:   plan.Program.Steps[0].Hold,
		Loop:   plan.Program.Loop,
		Began:  began,
		Capped: plan.Applied[strongest].Class != Benign,
	}
}
