// Package latch remembers the owner's Stop. Once Stop is pressed, the latch is on and forbids all output, across
// restarts, until the owner arms it again. Every press starts a new stop generation. Arm names the generation that
// the owner saw, so it cannot lift a later press. No clock is involved, and a press waits for no lock.
package latch

import (
	"context"
	"errors"
)

// State is the latch at one moment.
type State struct {
	On         bool
	Generation int64
}

// ErrPressedSince is returned by Arm if the latch has been pressed since the generation that it was given.
var ErrPressedSince = errors.New("the latch was pressed after that generation")

// Latch is safe for concurrent use. If it cannot be read, it reports that it is on, along with the error.
type Latch interface {
	// Local reads the latch without a database, and so may miss a press on another machine.
	Local() (State, error)
	// State reads the latch, including presses on other machines.
	State(ctx context.Context) (State, error)
	// Press turns the latch on for this process, calls first, and only then writes to the disk. If the write fails,
	// the latch stays on for this process only.
	Press(first func()) (wasOn bool, err error)
	// Share passes a press on to the other machines, if there are any.
	Share(ctx context.Context) error
	// Arm lifts the latch, if seen is still its generation.
	Arm(ctx context.Context, seen int64) error
}
