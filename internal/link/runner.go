package link

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// forever stands for a duration that has no limit.
const forever = 100 * 365 * 24 * time.Hour

// Play sends a program's prelude and steps, and calls began once the first step has been sent. It returns nil when the
// program's duration is over, or when a program that does not loop has finished its last step. Otherwise it runs until
// ctx ends or a write fails. It does not send the stop.
//
// Steps are timed from the start, so delays do not add up. A device that cannot keep up is sent the step that is due,
// and never a backlog.
func (l *Link) Play(ctx context.Context, p program.Program, permit Permit, began func()) error {
	if l.runner != nil {
		return l.playRemotely(ctx, p, permit, began)
	}
	if err := l.listenAhead(ctx, p.Frames()...); err != nil {
		return err
	}
	gap := max(p.Gap, p.PreludeGap)
	if err := l.Send(ctx, p.Prelude, gap, permit); err != nil {
		return err
	}
	if err := l.awaitGap(ctx, gap); err != nil {
		return err
	}
	clock := &schedule{steps: p.Steps, loop: p.Loop, stepBegan: time.Now()}
	timed, cancel := context.WithTimeout(ctx, cmp.Or(p.Duration, forever))
	defer cancel()
	// The first step is waited for even if it outlasts the duration, so that the caller learns that it was sent.
	// A reply is not, since the device would run on meanwhile.
	first := ctx
	if len(p.Steps) > 0 && slices.ContainsFunc(p.Steps[0].Frames, hasReply) {
		first = timed
	}
	next, over, err := l.playStep(first, p, clock, permit)
	if err != nil && first.Err() != nil && ctx.Err() == nil {
		return outcomeUnknown(unanswered())
	}
	if err != nil || over {
		return err
	}
	began()
	for err == nil && !over {
		err = cmp.Or(sleepUntil(timed, next), l.awaitGap(timed, p.Gap))
		if err == nil {
			next, over, err = l.playStep(timed, p, clock, permit)
		}
	}
	if timed.Err() != nil {
		return ctx.Err()
	}
	return err
}

// playStep sends the step that is due, and returns when to send again. over is true if no step is left.
func (l *Link) playStep(
	ctx context.Context,
	p program.Program,
	clock *schedule,
	permit Permit,
) (next time.Time, over bool, err error) {
	now := time.Now()
	step, next, over := clock.at(now)
	if over {
		return next, true, nil
	}
	if again := now.Add(p.Keepalive); p.Keepalive > 0 && again.Before(next) {
		next = again
	}
	return next, false, l.Send(ctx, step.Frames, p.Gap, permit)
}

// schedule works out which of a program's steps is due.
type schedule struct {
	steps     []program.Step
	loop      bool
	current   int
	stepBegan time.Time
}

// at returns the step that is due at now, and when that step ends. over is true if no step is left. now must not be
// earlier than it was in the previous call.
func (s *schedule) at(now time.Time) (step program.Step, ends time.Time, over bool) {
	for s.current < len(s.steps) {
		step = s.steps[s.current]
		if step.Hold <= 0 {
			return step, now.Add(forever), false
		}
		ends = s.stepBegan.Add(step.Hold)
		if now.Before(ends) {
			return step, ends, false
		}
		s.current++
		s.stepBegan = ends
		if s.loop {
			s.current %= len(s.steps)
		}
	}
	return step, ends, true
}
