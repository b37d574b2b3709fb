package guarded

import (
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// ease plays the rest of a run at the level to which the owner has eased it off. It returns nil if that cannot be
// done, as when the level is below the output's first step, and the safety core then stops the device.
func (d *Device) ease(ctx context.Context, approval access.Approval, play playback) *output.Run {
	// A run this close to its end is stopped, which also leaves time to start the new program before it is over.
	const leastWorthPlaying = time.Second
	rights, err := d.guard().Rights(ctx)
	duration := approval.Plan.Program.Duration
	if err != nil || duration-time.Since(play.began) <= leastWorthPlaying {
		return nil
	}
	play.request = scaledDown(play.request, approval.Plan.Applied, rights.MaxPercent)
	plan, err := d.identified.Compile(play.request, rights.ProfileLimits())
	if err != nil || plan.Off || plan.Class == drive.Benign {
		return nil
	}
	plan.Program.Duration = duration
	// The new program is still checked against the rights under which the run began.
	approval.Plan = plan
	approval.Rights.MaxPercent = rights.MaxPercent
	run, _ := d.start(ctx, approval, play) // run is nil if it fails
	return run
}

// scaledDown returns a request in which no output that moves or heats goes above most. Each output keeps its shape and
// direction, or is off if most is below its first step. applied describes each of the request's Levels, or else its
// primary output and then any secondary one.
func scaledDown(req drive.Request, applied []drive.Applied, most float64) drive.Request {
	scale := func(of drive.Applied, percents []float64) []float64 {
		peak := slices.Max(append(percents, 0))
		switch {
		case of.Class == drive.Benign || of.Steps == 0 || peak <= most:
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
	for i, percent := range scale(applied[0], lists.Map(points, func(p drive.Point) float64 { return p.Primary })) {
		points[i].Primary = percent
	}
	if len(applied) > 1 {
		for i, percent := range scale(applied[1], lists.Map(points, drive.Point.SecondaryOrZero)) {
			points[i].Secondary = &percent
		}
	}
	req.Points = points
	return req
}

// shapeOf describes a plan's strongest output to the owner. One that moves or heats counts as stronger than any other.
func shapeOf(plan drive.Plan, began time.Time) *program.Shape {
	strongest := 0
	for i, a := range plan.Applied {
		if a.Class != drive.Benign && a.PeakPercent == plan.Percent {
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
		Capped: plan.Applied[strongest].Class != drive.Benign,
	}
}
