package program

import (
	"slices"
	"time"
)

// Shape is the levels that a program plays on its strongest output. It is only shown to the owner.
type Shape struct {
	// Levels are out of Steps. Each lasts Hold, which is 0 for a steady level.
	Levels []int         `json:"levels"`
	Steps  int           `json:"steps"`
	Hold   time.Duration `json:"hold"`
	Loop   bool          `json:"loop"`
	Began  time.Time     `json:"began"`
	// Capped says that the output moves or heats.
	Capped bool `json:"capped"`
}

// From returns the rest of a program that has played for some time. The step that is playing then is cut in two. If the
// program loops, what has been played of the current round goes to the end. elapsed must be less than Duration.
func (p Program) From(elapsed time.Duration) Program {
	p.Duration -= elapsed
	var round time.Duration
	for _, step := range p.Steps {
		round += step.Hold
	}
	if elapsed == 0 || round == 0 {
		return p
	}
	if p.Loop {
		elapsed %= round
	}
	current := 0
	for current < len(p.Steps)-1 && p.Steps[current].Hold > 0 && elapsed >= p.Steps[current].Hold {
		elapsed -= p.Steps[current].Hold
		current++
	}
	played, rest := slices.Clone(p.Steps[:current]), slices.Clone(p.Steps[current:])
	// A Hold of 0 would mean for ever, so neither part may be left with none.
	if elapsed > 0 && elapsed < rest[0].Hold {
		rest[0].Hold -= elapsed
		played = append(played, Step{rest[0].Frames, elapsed})
	}
	p.Steps = rest
	if p.Loop {
		p.Steps = slices.Concat(rest, played)
	}
	return p
}
