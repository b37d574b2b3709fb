package control

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
)

// SignalsResult lists the buttons that were pressed in the last ten minutes, the latest first.
type SignalsResult struct {
	results.Outcome
	Signals      []signals.Signal `json:"signals"`
	OwnerStopped bool             `json:"owner_stopped"`
	// Eased lists the runs that the owner has eased off. Unlike a signal, that binds.
	Eased []*Eased `json:"eased,omitempty"`
}

// CheckSignals lists the person's signals, and marks them as no longer new to the caller.
var CheckSignals = hub.Define("check_signals", checkSignals)

func checkSignals(ctx context.Context, c *hub.Call, _ hub.NoParameters) (*SignalsResult, error) {
	eased, err := listEased(ctx, c)
	if err != nil {
		return nil, err
	}
	recent, err := c.Signals(ctx, true)
	return &SignalsResult{Signals: recent, OwnerStopped: c.OwnerStopped(), Eased: eased}, err
}

// recentSignals lists the signals for the result of a change to a device. It ignores a failure to read them, which must
// not hide that the change was made.
func recentSignals(ctx context.Context, c *hub.Call) []signals.Signal {
	recent, _ := c.Signals(ctx, false)
	return recent
}

// SignalRequest is a press of a signal button.
type SignalRequest struct {
	Name string `json:"name" jsonschema:"less, more or please."`
}

// PressSignal stores a press of a signal button, for agents to see. It changes no output.
var PressSignal = hub.DefineForOwner("signal", pressSignal)

func pressSignal(ctx context.Context, c *hub.OwnerCall, req SignalRequest) (*SignalsResult, error) {
	if err := c.Board.Press(ctx, req.Name); err != nil {
		return nil, err
	}
	recent, err := c.Signals(ctx, false)
	return &SignalsResult{Signals: recent, OwnerStopped: c.OwnerStopped()}, err
}
