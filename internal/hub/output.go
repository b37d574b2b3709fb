package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/profile"
)

// Driving is what every request for output has.
type Driving struct {
	Controlled
	Output          string   `json:"output,omitempty" jsonschema:"The output to drive, by its name in device_status. The default is the profile's first, its main one."`
	DurationSeconds *float64 `json:"duration_seconds,omitempty" jsonschema:"Seconds until it stops by itself, from 0.1 to the owner's maximum (900 unless set). The default is 300, or 600 for modes and waves, so that nothing runs on unattended; a light stays as set."`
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

// output is the body of every operation that drives an output. build runs first, so
// that a malformed request touches nothing.
func (h *Hub) output(ctx context.Context, caller Caller, operation string, driving Driving, build func() (pattern, error)) (*OutputResult, error) {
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

// plan checks a pattern against everything that the owner has set.
func (c *call) plan(ctx context.Context, p pattern, seconds *float64) (*run, error) {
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
	ending := stoppedByDeadline
	if p.endsByItself && p.usual <= plan.Program.Duration {
		plan.Program.Duration, ending = p.usual, stoppedByEnd
	}
	return &run{plan: plan, tick: c.tick, ending: ending, access: current, byOwner: c.caller.Owner, credential: c.caller.Credential, actor: c.actor(), reason: storable(c.reason)}, nil
}

// setOnce sends what needs no timer: zero, or a light's level. Like any request, it ends what was running.
func (c *call) setOnce(ctx context.Context, r *run) error {
	if r.plan.Off {
		c.voidEarlierRequests()
		if e, running := c.hub.journal.Find(c.device.ID); running {
			if report := c.hub.stopEntry(ctx, e, stoppedByRequest); !report.Confirmed {
				return report.unconfirmed()
			}
		}
	}
	if d := c.hub.driverOf(c.session); d != nil {
		d.stopBecause(stoppedByRequest)
		<-d.done
	}
	return c.sendPlan(ctx, r.plan)
}

// sendPlan sends the first step of a plan once.
func (c *call) sendPlan(ctx context.Context, plan profile.Plan) error {
	if c.hub.driverOf(c.session) == nil && c.hub.journal.Locked(c.device.ID) {
		return runningElsewhere()
	}
	// It may run after this call has given up, so it has its own copy.
	asker := *c
	permit := func(ctx context.Context) error {
		err := asker.authorizeClass(ctx, plan.Class)
		return cmp.Or(err, asker.checkNotVoid())
	}
	p := plan.Program
	return c.do(ctx, "write", func(ctx context.Context) error {
		if err := c.control.startUp(ctx, c.link, p.Gap, permit); err != nil {
			return err
		}
		return c.link.Send(ctx, slices.Concat(p.Prelude, p.Steps[0].Frames), p.Gap, permit)
	})
}

func runningElsewhere() error {
	return ble.Errorf(ble.GuardDenied, "another Gattkeeper process is running an output on this device").Retry().
		WithHint("Stop the device first, or wait until that output ends.")
}

// voidEarlierRequests makes sure that no request that was made before this one starts after it.
func (c *call) voidEarlierRequests() {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	c.session.stoppedAt = max(c.session.stoppedAt, c.tick)
}

func (c *call) checkNotVoid() error {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	return c.checkNotVoidLocked()
}

func (c *call) checkNotVoidLocked() error {
	if c.tick < max(c.session.stoppedAt, c.hub.allStoppedAt) {
		return voidError()
	}
	return nil
}

func voidError() error {
	return ble.Errorf(ble.Cancelled, "the device was stopped after this request was made, so it was not started").
		WithHint("Do not repeat it unless it is still wanted.")
}

// start returns once the program's first step has reached the device. If that does not
// happen in time, the device is stopped, so the program cannot begin late.
func (c *call) start(ctx context.Context, r *run, req profile.Request, result *OutputResult) error {
	asked := r.plan.Program.Duration
	if r.plan.Class != profile.Benign {
		defer c.callOwner(ForOutput)
	}
	d, err := c.install(ctx, r, req)
	if result.Superseded = errors.Is(err, errReplacedRun); result.Superseded {
		return nil
	} else if err != nil {
		return err
	}
	if result.DurationSeconds = new(r.plan.Program.Duration.Round(time.Millisecond).Seconds()); r.plan.Program.Duration < asked {
		result.Shortened = "the limit on continuous running is near"
	}
	err = c.do(ctx, "start", func(ctx context.Context) error {
		select {
		case <-r.began:
		case <-r.ctx.Done():
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	select {
	case <-r.began:
		if err == nil && c.caller.OnRunning != nil {
			result.Stopped = c.attend(ctx, d, r, result)
		}
	default:
		if result.Superseded = errors.Is(context.Cause(r.ctx), errReplacedRun); err == nil && !result.Superseded {
			<-d.done
			return d.report.failedStart()
		}
	}
	if err != nil && d.current() == r {
		d.stopBecause("its request ran out of time or was cancelled")
		<-d.done
	}
	return err
}

// attend stays with a program until it is over, and stops it if ctx ends.
func (c *call) attend(ctx context.Context, d *driver, r *run, result *OutputResult) *StopReport {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		c.caller.OnRunning(result, max(time.Until(r.deadline), 0))
		select {
		case <-ticker.C:
			continue
		case <-ctx.Done():
			d.stopBecause("it was interrupted")
		case <-d.done:
		}
		<-d.done
		if !d.report.Confirmed {
			result.ExitCode, c.failure = d.report.unconfirmed().ExitCode, d.report.unconfirmed()
		}
		return &d.report
	}
}
