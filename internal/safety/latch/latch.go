// Package latch is the owner's Stop: once pressed it forbids all output, across restarts, until it is armed. Every
// press makes a new generation, and Arm names the one that it saw, so it cannot lift a later press. No clock is
// involved, and a press waits for no lock.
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

// ErrPressedSince is Arm's refusal.
var ErrPressedSince = errors.New("the latch was pressed after that generation")

// Latch is safe for concurrent use. One that cannot be read is on, and has the error.
type Latch interface {
	// Local needs no database, and so may lack a press on another machine.
	Local() (State, error)
	State(ctx context.Context) (State, error)
	// Press turns it on for this process, calls first, and only then writes to the disk. If that fails, it stays on
	// for this process alone.
	Press(first func()) (wasOn bool, err error)
	// Share takes a press to the other machines, if there are any.
	Share(ctx context.Context) error
	Arm(ctx context.Context, seen int64) error
}
