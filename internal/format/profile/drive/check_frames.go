package drive

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// CheckFrames renders each output over its whole range, and makes the safety checks that need the actual bytes.
func (d *Driver) CheckFrames() error {
	uncapped, err := d.uncappedFrames()
	if err != nil {
		return err
	}
	for _, o := range d.behaviour.Outputs {
		if o.Class != Benign {
			if err := cmp.Or(d.checkLevels(o, uncapped), d.checkOrder(o)); err != nil {
				return o.Line.Blame(err)
			}
		}
	}
	return nil
}

// uncappedFrames returns the frames that can be sent with no cap and no timer. It leaves out those that carry a
// command's arguments.
func (d *Driver) uncappedFrames() (map[frame.Key]bool, error) {
	queries, err := d.QueryFrames()
	if err != nil {
		return nil, err
	}
	frames := slices.Concat(d.startup, d.stop, queries)
	for _, c := range d.commands {
		constant, err := d.renderConstant(c.Send)
		if err != nil {
			return nil, c.Line.Blame(err)
		}
		frames = append(frames, constant...)
	}
	for _, o := range d.behaviour.Outputs {
		if o.Class == Benign {
			off, offErr := d.renderOff(d.behaviour.carrier(o))
			running, err := d.runningFrames(o)
			if err = cmp.Or(offErr, err); err != nil {
				return nil, o.Line.Blame(err)
			}
			frames = slices.Concat(frames, off, running)
		}
	}
	keys := map[frame.Key]bool{}
	for _, f := range frames {
		keys[frame.KeyOf(f)] = true
	}
	return keys, nil
}

// checkLevels checks that the stop turns o off, and that no frame that runs o is among the uncapped ones.
func (d *Driver) checkLevels(o *outputSpec, uncapped map[frame.Key]bool) error {
	off, err := d.renderOff(d.behaviour.carrier(o))
	if err != nil {
		return err
	}
	for _, f := range off {
		if !frame.Contains(d.stop, f) {
			return yamlfile.Invalid("the stop frames do not turn %s off", o.Name).
				WithHint("Add %s to `stop:`.", frame.Describe(f))
		}
	}
	running, err := d.runningFrames(o)
	for _, f := range running {
		if uncapped[frame.KeyOf(f)] && !frame.Contains(off, f) {
			const problem = "%s runs %s, and is also sent by start-up, stop, a query, a command or a benign output"
			return yamlfile.Invalid(problem, frame.Describe(f), o.Name).
				WithHint("Remove it there, where it has no cap and no timer.")
		}
	}
	return err
}

// runningFrames renders the states in which o runs, in each direction that it has: every step in the default mode, the
// first and last steps in every mode, and the last step together with the outputs that share its frames.
func (d *Driver) runningFrames(o *outputSpec) (frames []program.Frame, err error) {
	if o.Undrivable {
		return nil, nil
	}
	carrier, top := d.behaviour.carrier(o), max(o.Steps, 1)
	add := func(at levels, mode int) {
		if err == nil {
			var state []program.Frame
			state, err = d.renderState(carrier, at, mode)
			frames = append(frames, state...)
		}
	}
	for _, reversed := range slices.Compact([]bool{false, o.Reversible}) {
		for level := 1; level <= top; level++ {
			modes := defaultMode
			if level == 1 || level == top {
				modes = max(o.Modes, defaultMode)
			}
			for mode := 1; mode <= modes; mode++ {
				add(levels{o: directed(level, reversed)}, mode)
			}
		}
		for _, at := range d.behaviour.companions(o, reversed) {
			at[o] = directed(top, reversed)
			add(at, defaultMode)
		}
	}
	return frames, err
}

// companions returns each way in which the other outputs in the frames of o can be on, at their last steps. It leaves
// out those that are more dangerous than o, since such a frame has their class. To bound the work, any beyond the sixth
// go on and off with the sixth.
func (b *Behaviour) companions(o *outputSpec, reversed bool) (states []levels) {
	const mostApart = 6
	others := slices.DeleteFunc(b.carried(b.carrier(o)), func(other *outputSpec) bool {
		return other == o || o.Alone || other.Alone || other.Class.danger() > o.Class.danger()
	})
	for choice := 1; choice < 1<<min(len(others), mostApart); choice++ {
		at := levels{}
		for i, other := range others {
			if choice&(1<<min(i, mostApart-1)) != 0 {
				at[other] = directed(other.Steps, reversed && other.Reversible)
			}
		}
		states = append(states, at)
	}
	return states
}

// checkOrder checks that the value of o only rises, or only falls, with its level. A mistake in a lookup table could
// otherwise put a strong value under a low cap.
func (d *Driver) checkOrder(o *outputSpec) error {
	values := make([]int, o.Steps)
	for i := range values {
		var err error
		if values[i], err = d.valueOf(o, i+1); err != nil {
			return err
		}
	}
	if !slices.IsSorted(values) && !slices.IsSortedFunc(values, func(a, b int) int { return cmp.Compare(b, a) }) {
		const problem = "the value of %s both rises and falls with its level, so a cap would not bound it"
		return yamlfile.Invalid(problem, o.Name).WithHint("Put its values in order of strength.")
	}
	return nil
}
