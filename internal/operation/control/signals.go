package control

import (
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
)

// Told is what the owner has told agents: by the signal buttons in the last ten minutes, by Stop, and by easing a run.
type Told struct {
	// Signals has the latest first.
	Signals      []signals.Signal `json:"signals"`
	OwnerStopped bool             `json:"owner_stopped"`
	// Eased lists the runs that the owner has eased off. Unlike a signal, that binds.
	Eased []*Eased `json:"eased,omitempty"`
}

// AskOwner returns what the owner has told agents. With markSeen, its signals are then no longer new to the caller.
func AskOwner(ctx context.Context, c *hub.Call, markSeen bool) (told Told, err error) {
	told.OwnerStopped = c.OwnerStopped()
	if told.Eased, err = listEased(ctx, c); err != nil {
		return told, err
	}
	told.Signals, err = c.News().Signals(ctx, markSeen)
	return told, err
}

// HasNewSignal reports whether there is a press that the caller had not been told of.
func (t Told) HasNewSignal() bool {
	return slices.ContainsFunc(t.Signals, func(s signals.Signal) bool { return s.NewCount > 0 })
}

// IsSignalledAfter reports whether there has been a press since before, even if another call has been told of it.
func (t Told) IsSignalledAfter(before Told) bool {
	return len(t.Signals) > 0 && (len(before.Signals) == 0 || t.Signals[0].LastPress > before.Signals[0].LastPress)
}

func (t Told) isNewsAfter(before Told) bool {
	return t.IsSignalledAfter(before) || t.IsEasedAfter(before) || t.OwnerStopped && !before.OwnerStopped
}

// IsEasedAfter reports whether the owner has eased a run off, or further off, since before.
func (t Told) IsEasedAfter(before Told) bool {
	return slices.ContainsFunc(t.Eased, func(now *Eased) bool {
		return !slices.ContainsFunc(before.Eased, func(was *Eased) bool {
			return was.Device == now.Device && was.MaxPercent <= now.MaxPercent
		})
	})
}

// SignalsRequest says how long to wait for the owner.
type SignalsRequest struct {
	WaitSeconds float64 `json:"wait_seconds,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to wait for a new one. Some clients give up at 60. Default 0."`
}

// SignalsResult is what the owner has told agents.
type SignalsResult struct {
	results.Outcome
	Told
}

// CheckSignals lists the person's signals, and marks them as no longer new to the caller. If none is new, it may wait.
var CheckSignals = hub.Define("check_signals", checkSignals)

func checkSignals(ctx context.Context, c *hub.Call, req SignalsRequest) (*SignalsResult, error) {
	wait, err := c.Seconds("wait_seconds", req.WaitSeconds)
	if err != nil {
		return nil, err
	}
	c.Announce("Waiting for a signal")
	timeIsUp := time.After(wait)
	var before *Told
	for isLast := wait == 0; ; {
		next := c.News().Next()
		told, err := AskOwner(ctx, c, true)
		if err != nil || isLast || told.HasNewSignal() || before != nil && told.isNewsAfter(*before) {
			return &SignalsResult{Told: told}, err
		}
		before = &told
		select {
		case <-next:
		case <-timeIsUp:
			isLast = true
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// recentSignals lists the signals for the result of a change to a device. It ignores a failure to read them, which must
// not hide that the change was made.
func recentSignals(ctx context.Context, c *hub.Call) []signals.Signal {
	recent, _ := c.News().Signals(ctx, false)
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
	told, err := AskOwner(ctx, c.Call, false)
	return &SignalsResult{Told: told}, err
}
