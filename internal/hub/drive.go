package hub

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// This file hands a plan that the owner's limits allow to the device's supervisor.

// plannedOf is empty for a program that a gateway's server asked for.
func plannedOf(run *output.Run) planned {
	p, _ := run.Details.(planned)
	return p
}

func demandOf(plan profile.Plan) program.Demand {
	if plan.Off || plan.Class == profile.Benign {
		return program.Demand{Percent: new(0.0)}
	}
	return program.Demand{Guarded: true, Hazard: plan.Class == profile.Hazard, Percent: &plan.Percent, LastsMS: program.Milliseconds(plan.Lasts)}
}

func (c *call) newRecord(outputs string, stop []program.Frame) *output.Record {
	radio := c.hub.settings.Radio
	if c.link.Remote() {
		radio = output.ViaRelay
	}
	return &output.Record{
		Device: c.device.ID, Name: storable(c.device.Name), Radio: radio, Stop: stop, Deadline: time.Now(),
		Credential: c.caller.Credential, Outputs: outputs, Actor: c.actor(), Reason: storable(c.reason),
	}
}

// admit lets in something that is sent once. The permit that it returns asks allowed first, and the supervisor last.
func (c *call) admit(ctx context.Context, req output.Request, allowed link.Permit) (link.Permit, error) {
	req.Ticket, req.Link = c.ticket, c.link
	admitted, err := c.supervisor().Admit(ctx, req)
	return func(ctx context.Context) error {
		if err := allowed(ctx); err != nil {
			return err
		}
		return admitted(ctx)
	}, err
}

// setOnce sends what needs no timer: zero, or a light's level. Like any request, it ends what was running.
func (c *call) setOnce(ctx context.Context, p *planned) error {
	var report *output.Report
	if p.plan.Off || c.supervisor().Running() != nil {
		report = c.supervisor().Stop(output.Order{Reason: output.Requested, Tick: c.tick})(context.WithoutCancel(ctx))
	}
	if report != nil && report.Problem != nil {
		return newStopReport(*report).unconfirmed()
	}
	err := c.sendPlan(ctx, p.plan, p.access, nil)
	if p.plan.Off && report != nil && errors.Is(err, output.Overtaken) {
		return nil // the stop has turned it off
	}
	return err
}

// sendPlan sends the first step of a plan once. record is nil unless it counts as a raw write.
func (c *call) sendPlan(ctx context.Context, plan profile.Plan, planned access, record *output.Record) error {
	// It may run after this call has given up, so it has its own copy.
	asker := *c
	allowed := func(ctx context.Context) error { return asker.authorizeAgain(ctx, plan, planned) }
	p, demand := plan.Program, demandOf(plan)
	return c.do(ctx, "write", func(ctx context.Context) error {
		permit, err := c.admit(ctx, output.Request{Demand: demand, Ceiling: c.hub.ceiling(planned), Record: record}, allowed)
		if err != nil {
			return err
		}
		if err := c.control.startUp(ctx, c.link, p.Gap, permit); err != nil {
			return err
		}
		return c.link.SendCommand(ctx, slices.Concat(p.Prelude, p.Steps[0].Frames), p.Gap, demand, permit)
	})
}

// start returns once the program's first step has reached the device. If that does not
// happen in time, the device is stopped, so the program cannot begin late.
func (c *call) start(ctx context.Context, p *planned, req profile.Request, result *OutputResult) error {
	if p.plan.Class != profile.Benign {
		defer c.callOwner(ForOutput)
	}
	var run *output.Run
	err := c.do(ctx, "start", func(ctx context.Context) (err error) {
		if run, err = c.install(ctx, *p, req); err == nil {
			err = run.Begun(ctx)
		}
		return err
	})
	if run != nil {
		result.DurationSeconds = new(run.Program.Duration.Round(time.Millisecond).Seconds())
	}
	if run != nil && run.Ending == output.CeilingReached {
		result.Shortened = "the limit on continuous running is near"
	}
	if result.Superseded = errors.Is(err, output.Superseded); result.Superseded {
		return nil
	}
	if err == nil && c.caller.OnRunning != nil {
		result.Stopped = c.attend(ctx, run, result)
	}
	return err
}

// install compiles again if other outputs may be on, since the program must turn those off first.
func (c *call) install(ctx context.Context, p planned, req profile.Request) (*output.Run, error) {
	for duration := p.plan.Program.Duration; ; {
		var err error
		if req.Previous = c.supervisor().Touched(); len(req.Previous) > 0 {
			p.plan, err = c.control.Compile(req, p.access.profileLimits())
		}
		if err != nil {
			return nil, err
		}
		p.plan.Program.Duration = duration
		run, err := c.supervisor().Start(ctx, c.termsOf(p, req.Previous))
		if !errors.Is(err, output.ErrStalePrelude) {
			return run, err
		}
	}
}

func (c *call) termsOf(p planned, previous []string) output.Terms {
	h, control, id, prog := c.hub, c.control, c.device.ID, p.plan.Program
	return output.Terms{
		Request: output.Request{
			Ticket: c.ticket, Link: c.link, Demand: demandOf(p.plan), Ceiling: h.ceiling(p.access),
			Record: c.newRecord(describeApplied(p.plan.Applied), control.coldStop(prog.Stop)),
		},
		Program: prog, Lead: p.lead(control), Ending: p.ending, Allows: control.Owns, Details: p,
		Outputs: convert(p.plan.Applied, func(a profile.Applied) string { return a.Output }), Previous: previous,
		Prepare: func(ctx context.Context, permit link.Permit) error {
			return control.startUp(ctx, control.link, prog.Gap, permit)
		},
		Check: func(ctx context.Context) output.Cause {
			if h.cutOff.Load() {
				return output.Cause{Reason: output.InstancesCutOff}
			}
			now, err := h.accessTo(ctx, id)
			if err != nil {
				return output.Cause{Reason: output.LimitsUnreadable, Err: err}
			}
			return output.Cause{Reason: p.withdrawn(now)}
		},
	}
}

// lead is how long the program may take to begin without losing any of its duration.
func (p *planned) lead(control *controlled) (lead time.Duration) {
	prog := p.plan.Program
	if len(prog.Prelude) > 0 {
		lead = time.Duration(len(prog.Prelude)+1) * max(prog.Gap, prog.PreludeGap)
	}
	if !control.started.Load() {
		lead += time.Duration(len(control.Startup())) * prog.Gap
	}
	if lead > 0 || p.ending == output.SequenceEnded {
		lead += time.Second // for the writes themselves
	}
	return lead
}

// attend stays with a program until it is over, and stops it if ctx ends.
func (c *call) attend(ctx context.Context, run *output.Run, result *OutputResult) *StopReport {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		c.caller.OnRunning(result, max(time.Until(run.Deadline), 0))
		select {
		case <-ticker.C:
			continue
		case <-ctx.Done():
			run.End(output.Interrupted)
		case <-run.Over():
		}
		report := newStopReport(run.Stopped())
		if !report.Confirmed {
			result.ExitCode, c.failure = report.unconfirmed().ExitCode, report.unconfirmed()
		}
		return &report
	}
}
