package profile

import (
	"math"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// lowestStep is a percentage that every cap but zero allows, and that rounds to the first step.
const lowestStep = math.SmallestNonzeroFloat64

// Limits is what the owner allows on a device.
type Limits struct {
	// MaxPercent caps every body and hazard output, and the arguments of such commands.
	MaxPercent float64
	Unlocks    []string
}

// levelsOf is the only place where a percentage becomes a step, and so where the cap holds.
func (l Limits) levelsOf(t *track) ([]int, error) {
	o, percents := t.output, t.percents
	steps := make([]int, len(percents))
	peak := slices.Max(percents)
	if peak == 0 {
		return steps, nil
	}
	if err := l.allow(o, peak); err != nil {
		return nil, err
	}
	if stepAt(peak, o.Steps) == 0 && !t.atLeastFirstStep {
		return nil, l.belowFirstStep(o, peak)
	}
	for i, percent := range percents {
		if percent > 0 {
			steps[i] = max(stepAt(percent, o.Steps), 1)
		}
	}
	return steps, nil
}

// belowFirstStep refuses to run o more strongly than was asked. The figure that it names gets that step under this cap.
func (l Limits) belowFirstStep(o *outputSpec, peak float64) error {
	first := roundedUp(percentOf(1, o.Steps))
	if o.Class != Benign {
		first = min(first, l.MaxPercent)
	}
	return ble.Errorf(ble.GuardDenied, "%v%% is below the first step of %s, which is %v%%", peak, o.Name, first).
		With("output", string(o.Name)).With("first_step_percent", first).
		WithHint("It cannot run more gently. Ask for %v%% if that much is wanted, or use an output with finer steps.", first)
}

// roundedUp is a percentage to one decimal place, never below the true one.
func roundedUp(percent float64) float64 { return math.Ceil(percent*10) / 10 }

// allow refuses unless o may run at peak, and at its first step.
func (l Limits) allow(o *outputSpec, peak float64) error {
	if o.Undrivable {
		return ble.Errorf(ble.GuardDenied, "the output %s is kept off, and cannot be driven", o.Name).With("output", string(o.Name)).
			WithHint("Use another output: no grant opens this one.")
	}
	if err := l.unlocked("output", o.Name, o.Lock); err != nil || o.Class == Benign {
		return err
	}
	limit := l.MaxPercent
	if !(limit > 0) {
		limit = 0
	}
	var refusal *ble.Error
	switch {
	case o.modeOnly() && limit == 0:
		refusal = ble.Errorf(ble.GuardDenied, "the cap of 0%% keeps %s off", o.Name).WithHint("Ask the owner to raise the cap.")
	case o.Steps > 0 && stepAt(limit, o.Steps) == 0 && (peak <= limit || peak == lowestStep):
		needed := roundedUp(percentOf(1, o.Steps))
		refusal = ble.Errorf(ble.GuardDenied, "the lowest step of %s needs a cap of %v%%, and the cap is %v%%", o.Name, needed, limit).
			With("needed_percent", needed).WithHint("Ask the owner to raise the cap to %v%%, or use another output.", needed)
	case peak > limit:
		refusal = ble.Errorf(ble.GuardDenied, "%v%% on %s is above the cap of %v%%", peak, o.Name, limit).
			WithHint("Ask for %v%% or less, or ask the owner to raise the cap.", limit)
	default:
		return nil
	}
	return refusal.With("output", string(o.Name)).With("max_percent", limit)
}

func (l Limits) unlocked(kind string, name, lock identifier) error {
	if lock == "" || slices.Contains(l.Unlocks, string(lock)) {
		return nil
	}
	return ble.Errorf(ble.GuardDenied, "the %s %s is a hazard, and is locked", kind, name).With("lock", string(lock)).
		WithHint("Ask the owner to unlock %q.", lock)
}
