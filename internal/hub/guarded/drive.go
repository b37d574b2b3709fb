package guarded

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Driven is the result of Drive: a program that has begun, or a level that was set.
type Driven struct {
	// Profile is the id of the profile that drives the device.
	Profile string
	Plan    drive.Plan
	// Rights are those that applied.
	Rights access.Rights
	// Duration is 0 for a level that has no timer. If a limit made it shorter than was asked, Shortened says why.
	Duration  time.Duration
	Shortened string
	// Superseded says that a newer request took its place before it was sent.
	Superseded bool

	// run is nil unless a program is playing.
	run *output.Run
}

// Drive plays a pattern within the owner's limits, in place of whatever the device was doing. It returns once the first
// step has reached the device. If that does not happen in time the device is stopped, so a program cannot begin late.
func (d *Device) Drive(ctx context.Context, p Pattern) (*Driven, error) {
	profiles, notLoaded := d.parts.Explainer.Profiles.Current()
	running := d.runningModel()
	if !p.IsZero() || running == nil || notLoaded == nil && profiles.Upholds(running) {
		return d.drive(ctx, p)
	}
	// Zero must stop what runs, even if its profile has since been changed, spoilt or removed.
	if _, err := d.stopRunning(ctx); err != nil {
		return nil, err
	}
	driven, err := d.drive(ctx, p)
	if err != nil {
		failure := ble.AsError(err)
		failure.Message = "what was running has been stopped, but " + failure.Message
		return nil, failure
	}
	return driven, nil
}

func (d *Device) drive(ctx context.Context, p Pattern) (*Driven, error) {
	if err := d.openToControl(ctx); err != nil {
		return nil, err
	}
	isReady := !d.identified.MustBeAsked && !d.identified.NeedsStartUp()
	if p.IsZero() && !isReady && d.identified.Profile.Guarded() {
		return d.zeroByStopping(ctx, p)
	}
	rights, err := d.rightsForModel(ctx)
	if err != nil {
		return nil, err
	}
	approval, ending, err := d.approve(ctx, p, rights)
	if err != nil {
		return nil, err
	}
	d.asker.Entry.Detail = approval.Plan.Describe()
	if err := d.asker.Entry.Begin(ctx); err != nil {
		return nil, err
	}
	mustRepeat := d.identified.RepeatsStartUp() && !approval.Plan.Off && d.supervisor().Running() == nil
	if d.identified.NeedsStartUp() || mustRepeat {
		if err := d.startUp(ctx); err != nil {
			return nil, err
		}
		// The start-up may have taken a while, and the frames may need what it has kept.
		if rights, err = d.guard().Rights(ctx); err != nil {
			return nil, err
		}
		if approval, ending, err = d.approve(ctx, p, rights); err != nil {
			return nil, err
		}
	}
	driven := &Driven{Profile: d.identified.Profile.ID, Plan: approval.Plan, Rights: rights}
	if p.EndsByItself && p.Seconds == nil && p.Usual > rights.MaxDuration {
		driven.Shortened = "the sequence is longer than the owner's maximum"
	}
	if longest := approval.Plan.Longest; longest > 0 && approval.Plan.Program.Duration == longest {
		driven.Shortened = fmt.Sprintf("this output runs for at most %v at a time", longest)
	}
	if approval.Plan.Program.Duration == 0 {
		return driven, d.setOnce(ctx, approval)
	}

	if approval.Plan.Class != drive.Benign {
		defer d.guard().PromptOwner(access.ForOutput)
	}
	var run *output.Run
	err = d.do(ctx, "start", func(ctx context.Context) (err error) {
		if run, err = d.start(ctx, approval, playback{request: p.Request, ending: ending}); err != nil {
			return err
		}
		return run.Begun(ctx)
	})
	if run != nil {
		driven.Duration = run.Program.Duration
		if run.Ending == output.CeilingReached {
			driven.Shortened = "the limit on continuous running is near"
		}
	}
	if errors.Is(err, output.Superseded) {
		driven.Superseded = true
		return driven, nil
	}
	driven.run = run
	return driven, err
}

// Attend waits until the program is over, and stops it if ctx ends first. It calls eachSecond with the time that is
// left. It returns nil at once if no program is playing.
func (r *Driven) Attend(ctx context.Context, eachSecond func(left time.Duration)) *results.StopReport {
	if r.run == nil {
		return nil
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		eachSecond(max(time.Until(r.run.Deadline), 0))
		select {
		case <-ticker.C:
			continue
		case <-ctx.Done():
			r.run.End(output.Interrupted)
		case <-r.run.Over():
			if gentler := r.run.EasedRun(); gentler != nil {
				r.run = gentler
				continue
			}
		}
		return new(results.NewStopReport(r.run.Stopped()))
	}
}

// playback is what a program is compiled from, and how it is to be played.
type playback struct {
	request drive.Request
	ending  output.Reason
	// began is zero for a new run. For one that has been eased off, it is when the run began, and the program goes on
	// from where that has got to.
	began time.Time
}

// start hands a program to the device's supervisor. If other outputs may be on, the program must first turn those off,
// so it is compiled again. If that set of outputs changes meanwhile, the supervisor returns ErrStalePrelude, and start
// tries again.
func (d *Device) start(ctx context.Context, approval access.Approval, play playback) (run *output.Run, err error) {
	duration := approval.Plan.Program.Duration
	for {
		if err := d.stopEarlierProfile(ctx); err != nil {
			return nil, err
		}
		play.request.Previous = d.supervisor().Touched()
		if len(play.request.Previous) > 0 {
			if approval.Plan, err = d.identified.Compile(play.request, approval.Rights.ProfileLimits()); err != nil {
				return nil, err
			}
		}
		approval.Plan.Program.Duration = duration
		run, err = d.supervisor().Start(ctx, d.termsOf(approval, play))
		if !errors.Is(err, output.ErrStalePrelude) {
			return run, err
		}
	}
}

// termsOf tells the supervisor what to play, and how to check that it is still allowed. The functions in the terms run
// after the call has ended, so they have their own copy of the device.
func (d *Device) termsOf(approval access.Approval, play playback) output.Terms {
	snapshot, guard := *d, d.guard()
	plan, now := approval.Plan, time.Now()
	if play.began.IsZero() {
		play.began = now
	}
	rest := plan.Program.From(now.Sub(play.began))
	lead := leadOf(rest, play.ending)
	record := d.recordWithStop(plan.Describe(), plan.Program.Stop)
	record.Shape = plan.Shape(play.began)
	return output.Terms{
		Request: output.Request{
			Ticket:  d.asker.Ticket,
			Link:    d.link,
			Demand:  plan.Demand(),
			Ceiling: approval.Rights.Ceiling(),
			Record:  record,
		},
		Program:  rest,
		Lead:     lead,
		Ending:   play.ending,
		Allows:   d.identified.Owns,
		Details:  approval,
		Outputs:  lists.Map(plan.Applied, func(a drive.Applied) string { return a.Output }),
		Previous: play.request.Previous,
		Check: func(ctx context.Context) output.Cause {
			if snapshot.parts.CutOff.Load() {
				return output.Cause{Reason: output.InstancesCutOff}
			}
			rights, err := guard.RightsForRun(ctx, now.Add(lead+rest.Duration))
			if err != nil {
				return output.Cause{Reason: output.LimitsUnreadable, Err: err}
			}
			return output.Cause{Reason: approval.Withdrawn(rights)}
		},
		Ease: func(ctx context.Context) *output.Run { return snapshot.ease(ctx, approval, play) },
	}
}

// leadOf is how long a program may take to begin without losing any of its duration.
func leadOf(p program.Program, ending output.Reason) (lead time.Duration) {
	if len(p.Prelude) > 0 {
		lead = time.Duration(len(p.Prelude)+1) * max(p.Gap, p.PreludeGap)
	}
	if lead > 0 || ending == output.SequenceEnded {
		lead += time.Second // for the writes themselves
	}
	return lead
}

// setOnce sends what needs no timer: zero, or a light's level. Like any request, it ends what was running.
func (d *Device) setOnce(ctx context.Context, approval access.Approval) (err error) {
	var report *output.Report
	if approval.Plan.Off || d.supervisor().Running() != nil {
		if report, err = d.stopRunning(ctx); err != nil {
			return err
		}
	}
	_, err = d.sendOnce(ctx, approval, nil)
	if approval.Plan.Off && report != nil && errors.Is(err, output.Overtaken) {
		return nil // the stop has turned it off
	}
	return err
}

// sendOnce sends the first step of a plan, and returns the device's last reply, if any. record is nil unless the plan
// counts as a raw write.
func (d *Device) sendOnce(ctx context.Context, approval access.Approval, record *output.Record) ([]byte, error) {
	// The check may run after this call has given up, on the link's goroutine, so it has its own copy of the device.
	snapshot := *d
	stillAllowed := func(ctx context.Context) error { return snapshot.checkStillApproved(ctx, approval) }
	p, demand := approval.Plan.Program, approval.Plan.Demand()
	request := output.Request{Demand: demand, Ceiling: approval.Rights.Ceiling(), Record: record}
	return step(ctx, d, "write", func(ctx context.Context) ([]byte, error) {
		permit, err := d.admit(ctx, request, stillAllowed)
		if err != nil {
			return nil, err
		}
		return d.link.SendCommand(ctx, slices.Concat(p.Prelude, p.Steps[0].Frames), p.Gap, demand, permit)
	})
}

// checkStillApproved runs when a frame's turn comes, since the owner may have changed the grant while it waited.
func (d *Device) checkStillApproved(ctx context.Context, approval access.Approval) error {
	if err := d.requireControl(ctx, approval.Plan.Class); err != nil || approval.Plan.Off {
		return err
	}
	now, err := d.guard().Rights(ctx)
	if err != nil {
		return err
	}
	if why := approval.Withdrawn(now); why != 0 {
		return ble.Errorf(ble.GuardDenied, "it was not sent, since %s meanwhile", why).
			WithHint("Check the device's status before you try again.")
	}
	return nil
}
