package profile

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// rehearse renders each output throughout its range, to check what only the bytes can show.
func (d *Device) rehearse() error {
	uncapped, err := d.uncappedFrames()
	if err != nil {
		return err
	}
	for _, o := range d.variant.Outputs {
		if o.Class != Benign {
			if err := cmp.Or(d.checkLevels(o, uncapped), d.checkOrder(o)); err != nil {
				return o.Line.Blame(err)
			}
		}
	}
	return nil
}

// uncappedFrames is what can be sent with no cap and no timer, apart from frames that carry a command's arguments.
func (d *Device) uncappedFrames() (map[frameKey]bool, error) {
	frames := slices.Concat(d.startup, d.stop)
	for _, c := range d.commands {
		constant, err := d.endpoints.render(slices.DeleteFunc(slices.Clone(c.Send), func(f *frameSpec) bool { return len(variablesOf(f)) > 0 }), nil)
		if err != nil {
			return nil, c.Line.Blame(err)
		}
		frames = append(frames, constant...)
	}
	for _, o := range d.variant.Outputs {
		if o.Class == Benign {
			off, offErr := d.off(d.variant.carrier(o))
			running, err := d.runningFrames(o)
			if err = cmp.Or(offErr, err); err != nil {
				return nil, o.Line.Blame(err)
			}
			frames = slices.Concat(frames, off, running)
		}
	}
	keys := map[frameKey]bool{}
	for _, frame := range frames {
		keys[keyOf(frame)] = true
	}
	return keys, nil
}

func (d *Device) checkLevels(o *outputSpec, uncapped map[frameKey]bool) error {
	off, err := d.off(d.variant.carrier(o))
	if err != nil {
		return err
	}
	for _, frame := range off {
		if !hasFrame(d.stop, frame) {
			return yamlfile.Invalid("the stop frames do not turn %s off", o.Name).WithHint("Add %s to `stop:`.", spell(frame))
		}
	}
	running, err := d.runningFrames(o)
	for _, frame := range running {
		if uncapped[keyOf(frame)] && !hasFrame(off, frame) {
			return yamlfile.Invalid("%s runs %s, and is also sent by start-up, stop, a command or a benign output", spell(frame), o.Name).
				WithHint("Remove it there, where it has no cap and no timer.")
		}
	}
	return err
}

// runningFrames renders every step in the default mode, and the first and last steps in every mode.
func (d *Device) runningFrames(o *outputSpec) (frames []program.Frame, err error) {
	if o.Undrivable {
		return nil, nil
	}
	carrier, top := d.variant.carrier(o), max(o.Steps, 1)
	for level := 1; level <= top; level++ {
		modes := defaultMode
		if level == 1 || level == top {
			modes = max(o.Modes, defaultMode)
		}
		for mode := 1; mode <= modes; mode++ {
			state, err := d.state(carrier, levels{o: level}, mode)
			if err != nil {
				return nil, err
			}
			frames = append(frames, state...)
		}
	}
	together := levels{}
	for _, each := range d.variant.carried(carrier) {
		together[each] = each.Steps
	}
	_, err = d.state(carrier, together, defaultMode)
	return frames, err
}

// checkOrder catches a slip in a lookup table that would put a high value under a low cap.
func (d *Device) checkOrder(o *outputSpec) error {
	values := make([]int, o.Steps)
	for i := range values {
		var err error
		if values[i], err = d.valueOf(o, i+1); err != nil {
			return err
		}
	}
	if !slices.IsSorted(values) && !slices.IsSortedFunc(values, func(a, b int) int { return cmp.Compare(b, a) }) {
		return yamlfile.Invalid("the value of %s both rises and falls with its level, so a cap would not bound it", o.Name).WithHint("Put its values in order of strength.")
	}
	return nil
}
