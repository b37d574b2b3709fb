package drive

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/argument"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// CheckSafety refuses a behaviour whose structure leaves a way around the cap or the timer. isGuarded says that some
// model of the profile moves or heats.
func (b *Behaviour) CheckSafety(p Protocol, isGuarded bool) error {
	if err := b.checkPauses(p); err != nil {
		return err
	}
	for _, o := range b.Outputs {
		if err := cmp.Or(b.checkBounded(o), b.checkTiming(p.Timing, o)); err != nil {
			return o.Line.Blame(err)
		}
	}
	for _, c := range b.Commands {
		if err := b.checkArgumentsContained(p.Endpoints, c); isGuarded && err != nil {
			return c.Line.Blame(err)
		}
	}
	return nil
}

// checkPauses keeps a pause from delaying a stop: the frames that have one come after those that do not.
func (b *Behaviour) checkPauses(p Protocol) error {
	pauses := func(f *frame.Template) bool { return f.Pause > 0 }
	others := slices.Concat(
		(&Behaviour{Outputs: b.Outputs, Commands: b.Commands, Startup: b.Startup}).Frames(),
		p.Queries,
	)
	firstPause := slices.IndexFunc(b.Stop, pauses)
	isLast := firstPause < 0 ||
		firstPause > 0 && !slices.ContainsFunc(b.Stop[firstPause:], func(f *frame.Template) bool { return !pauses(f) })
	if !isLast || slices.ContainsFunc(others, pauses) {
		return yamlfile.Invalid("`pause:` is only for the last frames of `stop:`").
			WithHint("List the stop's frames with no pause, and then again with one. Elsewhere, use `gap:` or `wait:`.")
	}
	return nil
}

// checkBounded checks that o can be stopped, and that its frames depend on its level, its direction and its mode.
func (b *Behaviour) checkBounded(o *outputSpec) error {
	carrier := b.carrier(o)
	// An output with one step needs no variable, because sending its frame is what turns it on. That does not hold if
	// the same frame is also sent for zero, or for another output.
	switchedByFrame := o.Steps == 1 && len(o.Off) > 0 && len(b.carried(carrier)) == 1
	switch {
	case o.Class != Benign && len(b.Stop) == 0:
		return yamlfile.Invalid("there is a %s output, %s, and no stop frames", o.Class, o.Name).
			WithHint("Add `stop:`, with the frames that turn everything off.")
	case o.Steps > 0 && !switchedByFrame && !slices.Contains(frame.Variables(carrier.Send...), string(o.Name)):
		return yamlfile.Invalid("no frame carries the level of %s", o.Name).
			WithHint("Put {%s} where the level goes.", o.Name)
	case o.Reversible && !slices.Contains(frame.Variables(carrier.Send...), o.reversedVariable()):
		return yamlfile.Invalid("no frame carries the direction of %s", o.Name).
			WithHint("Use %s, which is 0 or 1, where the direction goes.", o.reversedVariable())
	case o.Modes > 0 && !slices.Contains(frame.Variables(o.Send...), modeVariable):
		return yamlfile.Invalid("no frame carries the mode of %s", o.Name).WithHint("Put {mode} where the mode goes.")
	}
	return nil
}

// checkTiming checks that the gaps leave time for the keepalive when o is driven together with its secondary output, if
// it has one. A device may be unable to run more than that at once, so Compile checks any larger group.
func (b *Behaviour) checkTiming(t Timing, o *outputSpec) error {
	carriers := []*outputSpec{b.carrier(o)}
	if second := b.secondaryTo(o); second != nil && b.carrier(second) != carriers[0] {
		carriers = append(carriers, b.carrier(second))
	}
	if !t.leavesTime(carriers...) {
		return yamlfile.Invalid("the keepalive leaves no time for the frames of %s and the gaps between them", o.Name).
			WithHint("Shorten the gap, or lengthen the keepalive to at least %v more than the gaps.", minKeepalive)
	}
	return nil
}

// checkArgumentsContained checks that a caller cannot choose c's arguments so as to form a body or hazard frame.
func (b *Behaviour) checkArgumentsContained(endpoints endpoint.Map, c *commandSpec) error {
	if slices.ContainsFunc(c.Arguments, (*argument.Spec).Free) {
		return yamlfile.Invalid("the command %s takes free text or bytes, which would bypass the cap", c.Name).
			WithHint("Remove it: the owner can unlock raw writes instead.")
	}
	guarded := (&Behaviour{Outputs: b.Outputs}).guardedFrames()
	if c.Class == Benign {
		guarded = b.guardedFrames()
	}
	for _, f := range c.Send {
		places := endpoints[f.Target()]
		reaches := func(g *frame.Template) bool { return places.Overlaps(endpoints[g.Target()]) }
		if c.takesArgument(f) && slices.ContainsFunc(guarded, reaches) {
			const problem = "an argument of the command %s reaches the endpoint %s, which would bypass the cap"
			return yamlfile.Invalid(problem, c.Name, f.Target()).
				WithHint("Make it an output, or a command with no arguments for each value.")
		}
	}
	return nil
}
