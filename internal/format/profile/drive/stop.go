package drive

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// StopFirst returns the device's whole stop, with the off frames of the named outputs first, in the order given. What
// is running then stops even if a slow or failing link delivers only one frame. Unknown names are ignored.
//
// If each stop frame turns off one output by itself, the frames are only reordered. Any other stop is a sequence whose
// order may matter, such as clearing a queue and then setting zero. It is then sent unchanged, after a copy of the off
// frames.
func (d *Driver) StopFirst(outputs []string) []program.Frame {
	var front []program.Frame
	var carriers []*outputSpec
	for _, name := range outputs {
		o := d.behaviour.output(scalar.Identifier(name))
		if o == nil || slices.Contains(carriers, d.behaviour.carrier(o)) {
			continue
		}
		carriers = append(carriers, d.behaviour.carrier(o))
		front = append(front, d.offFrames[d.behaviour.carrier(o)]...)
	}
	rest := d.Stop()
	if len(front) <= len(rest) && slices.EqualFunc(front, rest[:len(front)], frame.Equal) {
		return rest
	}
	if d.stopsInAnyOrder() {
		for i, moved := range front {
			// Only one copy moves, since a profile may repeat a frame on purpose.
			if at := slices.IndexFunc(rest, func(f program.Frame) bool { return frame.Equal(f, moved) }); at >= 0 {
				front[i] = rest[at]
				rest = slices.Delete(rest, at, at+1)
			}
		}
	}
	return append(front, rest...)
}

// stopsInAnyOrder reports whether each stop frame turns off some output by itself.
func (d *Driver) stopsInAnyOrder() bool {
	var independent []program.Frame
	for _, off := range d.offFrames {
		if len(off) == 1 {
			independent = append(independent, off[0])
		}
	}
	return !slices.ContainsFunc(d.stop, func(f program.Frame) bool { return !frame.Contains(independent, f) })
}
