package drive

import (
	"slices"
	"time"
)

const minKeepalive = 10 * time.Millisecond

// Timing holds the keys of a profile that say when its frames are sent.
type Timing struct {
	Keepalive      time.Duration `yaml:"keepalive" jsonschema:"How often the frames of each active output are sent again, such as 1.5s."`
	Gap            time.Duration `yaml:"gap" jsonschema:"The least time between two frames. It never delays a stop."`
	OutputGap      time.Duration `yaml:"gap_between_outputs" jsonschema:"The gap while two outputs with frames of their own are driven."`
	RepeatsStartUp bool          `yaml:"repeat_startup" jsonschema:"Send the start-up again before each output that begins while none runs."`
}

// timing returns the keepalive and the gap for driving carriers together. The gaps between a step's frames are
// subtracted from the keepalive. Each frame is then repeated in time, whether the runner counts from the step's first
// frame or its last.
func (t Timing) timing(carriers ...*outputSpec) (keepalive, gap time.Duration) {
	gap = t.Gap
	if len(carriers) > 1 {
		gap = max(gap, t.OutputGap)
	}
	frames := 0
	for _, carrier := range carriers {
		frames += len(carrier.Send)
		if own := t.keepaliveOf(carrier); own > 0 && (keepalive == 0 || own < keepalive) {
			keepalive = own
		}
	}
	if keepalive > 0 {
		keepalive -= time.Duration(frames-1) * gap
	}
	return keepalive, gap
}

// leavesTime reports whether the gaps leave time for the keepalive when carriers are driven together.
func (t Timing) leavesTime(carriers ...*outputSpec) bool {
	wanted := slices.ContainsFunc(carriers, func(c *outputSpec) bool { return t.keepaliveOf(c) > 0 })
	keepalive, gap := t.timing(carriers...)
	return !wanted || keepalive >= max(gap, minKeepalive)
}

func (t Timing) keepaliveOf(carrier *outputSpec) time.Duration {
	if carrier.Keepalive != nil {
		return *carrier.Keepalive
	}
	return t.Keepalive
}
