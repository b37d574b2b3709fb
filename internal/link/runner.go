package link

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/program"
)

// Play sends a program's prelude and steps, and calls began once the first step is out.
// It returns nil when the last step of a program that does not loop is over, and
// otherwise runs until ctx ends or a write fails. It does not send the stop.
//
// Steps are timed from the start, so delays do not add up. A device that cannot keep
// up is sent the step that is due, and never a backlog.
func (l *Link) Play(ctx context.Context, p program.Program, permit Permit, began func()) error {
	if err := l.Send(ctx, p.Prelude, p.Gap, permit); err != nil {
		return err
	}
	var clock *schedule
	for {
		if err := l.awaitGap(ctx, p.Gap); err != nil {
			return err
		}
		now, first := time.Now(), clock == nil
		if first {
			clock = &schedule{steps: p.Steps, loop: p.Loop, stepBegan: now}
		}
		step, ends, over := clock.at(now)
		if over {
			return nil
		}
		if err := l.Send(ctx, step.Frames, p.Gap, permit); err != nil {
			return err
		}
		if first {
			began()
		}
		if again := now.Add(p.Keepalive); p.Keepalive > 0 && again.Before(ends) {
			ends = again
		}
		if err := sleepUntil(ctx, ends); err != nil {
			return err
		}
	}
}

// schedule follows a program's steps through time, which must not run backwards.
type schedule struct {
	steps     []program.Step
	loop      bool
	current   int
	stepBegan time.Time
}

func (s *schedule) at(now time.Time) (step program.Step, ends time.Time, over bool) {
	const forEver = 100 * 365 * 24 * time.Hour
	for s.current < len(s.steps) {
		step = s.steps[s.current]
		if step.Hold <= 0 {
			return step, now.Add(forEver), false
		}
		if ends = s.stepBegan.Add(step.Hold); now.Before(ends) {
			return step, ends, false
		}
		if s.current, s.stepBegan = s.current+1, ends; s.loop {
			s.current %= len(s.steps)
		}
	}
	return step, ends, true
}
