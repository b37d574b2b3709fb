package guarded

import (
	"context"
	"math"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// Pattern is a request for output, in a profile's terms.
type Pattern struct {
	drive.Request
	// Seconds is how long the caller asked it to run. If that is nil, it runs for Usual.
	Seconds *float64
	Usual   time.Duration
	// EndsByItself says that it is played once through, which takes Usual.
	EndsByItself bool
	// AlsoCheck lists further levels that must be within the limits, even if no step plays them, such as a wave's
	// peaks.
	AlsoCheck []drive.Point
}

// approve compiles a pattern, and checks it against everything that the owner has set. It also returns why the program
// will end, if nothing cuts it short.
func (d *Device) approve(ctx context.Context, p Pattern, rights access.Rights) (access.Approval, output.Reason, error) {
	if p.AlsoCheck != nil {
		check := p.Request
		check.Points = p.AlsoCheck
		if _, err := d.identified.Compile(check, rights.ProfileLimits()); err != nil {
			return access.Approval{}, 0, d.guard().ExplainRefusal(ctx, err)
		}
	}
	plan, err := d.identified.Compile(p.Request, rights.ProfileLimits())
	if err != nil {
		return access.Approval{}, 0, d.guard().ExplainRefusal(ctx, err)
	}
	if err := d.requireControl(ctx, plan.Class); err != nil {
		return access.Approval{}, 0, err
	}
	if longest := rights.MaxDuration.Seconds(); p.Seconds != nil && *p.Seconds > longest {
		return access.Approval{}, 0, ble.Errorf(ble.GuardDenied,
			"the duration is %v s, and the owner allows at most %v", *p.Seconds, longest).
			With("max_duration_seconds", longest).
			WithHint("Ask for less; a new request restarts the countdown.")
	}

	isSteady := len(plan.Program.Steps) == 1 && plan.Program.Keepalive == 0
	// Only these need no timer: turning everything off, and a light that stays as set.
	needsTimer := !plan.Off && (plan.Class != drive.Benign || !isSteady || p.Seconds != nil)
	switch {
	case needsTimer && p.Seconds != nil:
		plan.Program.Duration = time.Duration(*p.Seconds * float64(time.Second))
	case needsTimer:
		plan.Program.Duration = min(p.Usual, rights.MaxDuration)
	}
	if plan.Longest > 0 {
		plan.Program.Duration = min(plan.Program.Duration, plan.Longest)
	}
	ending := output.TimeUp
	if p.EndsByItself && p.Usual <= plan.Program.Duration {
		plan.Program.Duration = p.Usual
		ending = output.SequenceEnded
	}
	// A plan with no duration would be sent once and never stopped. It is refused here, in case an operation has
	// forgotten to check the duration.
	if isNaN := p.Seconds != nil && math.IsNaN(*p.Seconds); needsTimer && (plan.Program.Duration <= 0 || isNaN) {
		return access.Approval{}, 0, ble.Errorf(ble.ConfigError, "the output has no duration, so it was not started")
	}
	if err := d.link.CheckBridge(plan.Program.Frames(), needsTimer); err != nil {
		return access.Approval{}, 0, err
	}
	if err := plan.CheckTimeToBegin(); err != nil {
		return access.Approval{}, 0, err
	}
	return d.approvalOf(plan, rights), ending, nil
}

func (d *Device) approvalOf(plan drive.Plan, rights access.Rights) access.Approval {
	return access.Approval{Plan: plan, Rights: rights, ByOwner: d.asker.Owner, Model: d.identified.Device}
}
