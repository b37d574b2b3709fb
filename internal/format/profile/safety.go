package profile

import (
	"cmp"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const minKeepalive = 10 * time.Millisecond

// checkSafety refuses a profile whose structure leaves a way around the cap, the timer or the forbidden list.
func (s *fileSpec) checkSafety() error {
	for name, places := range s.Endpoints {
		forbidden := slices.ContainsFunc(places, func(p placeSpec) bool { return s.forbids(p.Service, p.Characteristic) })
		if forbidden && s.writes(name) {
			return s.Keys.Line("forbidden").Errorf("frames go to the endpoint %s, which is forbidden", name).WithHint("Send them elsewhere, or correct the list.")
		}
	}
	guarded := s.guarded()
	for _, v := range s.Variants {
		for _, o := range v.Outputs {
			if err := cmp.Or(v.checkBounded(o), s.checkPace(v, o)); err != nil {
				return o.Line.Blame(err)
			}
		}
		for _, c := range v.Commands {
			if err := s.checkContained(v, c); guarded && err != nil {
				return c.Line.Blame(err)
			}
		}
	}
	return nil
}

func (v *variantSpec) checkBounded(o *outputSpec) error {
	carrier := v.carrier(o)
	// One step needs no variable, unless the frame is also sent for zero or for another output.
	switchedByFrame := o.Steps == 1 && len(o.Off) > 0 && len(v.carried(carrier)) == 1
	switch {
	case o.Class != Benign && len(v.Stop) == 0:
		return yamlfile.Invalid("there is a %s output, %s, and no stop frames", o.Class, o.Name).WithHint("Add `stop:`, with the frames that turn everything off.")
	case o.Steps > 0 && !switchedByFrame && !slices.Contains(variablesOf(carrier.Send...), string(o.Name)):
		return yamlfile.Invalid("no frame carries the level of %s", o.Name).WithHint("Put {%s} where the level goes.", o.Name)
	case o.Modes > 0 && !slices.Contains(variablesOf(o.Send...), modeVariable):
		return yamlfile.Invalid("no frame carries the mode of %s", o.Name).WithHint("Put {mode} where the mode goes.")
	}
	return nil
}

// checkPace sees that the gaps leave room for the keepalive, with o alone and with its secondary.
func (s *fileSpec) checkPace(v *variantSpec, o *outputSpec) error {
	carriers := []*outputSpec{v.carrier(o)}
	if second := v.secondaryTo(o); second != nil && v.carrier(second) != carriers[0] {
		carriers = append(carriers, v.carrier(second))
	}
	wanted := slices.ContainsFunc(carriers, func(c *outputSpec) bool { return s.keepaliveOf(c) > 0 })
	if keepalive, gap := s.pace(carriers...); wanted && keepalive < max(gap, minKeepalive) {
		return yamlfile.Invalid("the keepalive leaves no time for the frames of %s and the gaps between them", o.Name).
			WithHint("Shorten the gap, or lengthen the keepalive to at least %v more than the gaps.", minKeepalive)
	}
	return nil
}

// checkContained sees that a caller cannot spell a guarded frame through c's arguments.
func (s *fileSpec) checkContained(v *variantSpec, c *commandSpec) error {
	if slices.ContainsFunc(c.Arguments, (*argumentSpec).free) {
		return yamlfile.Invalid("the command %s takes free text or bytes, which would bypass the cap", c.Name).WithHint("Remove it: the owner can unlock raw writes instead.")
	}
	guarded := (&behaviour{Outputs: v.Outputs}).guardedFrames()
	if c.Class == Benign {
		guarded = v.guardedFrames()
	}
	for _, f := range c.Send {
		reaches := func(g *frameSpec) bool { return s.Endpoints[f.target()].overlaps(s.Endpoints[g.target()]) }
		if len(variablesOf(f)) > 0 && slices.ContainsFunc(guarded, reaches) {
			return yamlfile.Invalid("an argument of the command %s reaches the endpoint %s, which would bypass the cap", c.Name, f.target()).
				WithHint("Make it an output, or a command with no arguments for each value.")
		}
	}
	return nil
}
