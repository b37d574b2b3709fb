package profile

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// StopFirst lists the device's whole stop, with the off frames of the named outputs first and in that order,
// so that what runs is off even if a slow or failing link takes only one frame. Unknown names are passed over.
//
// Where each stop frame turns off one output by itself, the frames are only reordered. Any other stop is a
// sequence whose order may matter (clear a queue, then set zero), so it follows whole, behind a copy of the off frames.
func (d *Device) StopFirst(outputs []string) []program.Frame {
	var front []program.Frame
	var carriers []*outputSpec
	for _, name := range outputs {
		o := d.variant.output(identifier(name))
		if o == nil || slices.Contains(carriers, d.variant.carrier(o)) {
			continue
		}
		carriers = append(carriers, d.variant.carrier(o))
		front = append(front, d.offFrames[d.variant.carrier(o)]...)
	}
	rest := d.Stop()
	if len(front) <= len(rest) && slices.EqualFunc(front, rest[:len(front)], sameFrame) {
		return rest
	}
	if d.stopsInAnyOrder() {
		for i, frame := range front {
			// Only one copy moves, since a profile may repeat a frame on purpose.
			if at := slices.IndexFunc(rest, func(f program.Frame) bool { return sameFrame(f, frame) }); at >= 0 {
				front[i] = rest[at]
				rest = slices.Delete(rest, at, at+1)
			}
		}
	}
	return append(front, rest...)
}

// stopsInAnyOrder reports whether each stop frame is all that it takes to turn some output off.
func (d *Device) stopsInAnyOrder() bool {
	var independent []program.Frame
	for _, off := range d.offFrames {
		if len(off) == 1 {
			independent = append(independent, off[0])
		}
	}
	return !slices.ContainsFunc(d.stop, func(f program.Frame) bool { return !hasFrame(independent, f) })
}
