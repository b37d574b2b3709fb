package hub

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// signalLifetime is how long a press of a signal button is reported.
const signalLifetime = 10 * time.Minute

// signalNames is closed, so that a signal cannot carry text to an agent.
var signalNames = []string{"less", "more", "please"}

// SignalRequest is a press of a signal button.
type SignalRequest struct {
	Name string `json:"name" jsonschema:"less, more or please."`
}

// Signal is the recent presses of one button.
type Signal struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// NewCount is how many of them this caller has not had from check_signals.
	NewCount int `json:"new_count"`
	// Times are those of the last ten, newest first.
	Times          []string `json:"times"`
	LastSecondsAgo float64  `json:"last_seconds_ago"`
}

// SignalsResult lists the buttons that were pressed in the last ten minutes, the latest first.
type SignalsResult struct {
	Outcome
	Signals      []Signal `json:"signals"`
	OwnerStopped bool     `json:"owner_stopped"`
}

// Signal tells agents something. It changes no output.
func (h *Hub) Signal(ctx context.Context, caller Caller, req SignalRequest) (*SignalsResult, error) {
	return asOwner(ctx, h, caller, "signal", func(ctx context.Context, c *call) (*SignalsResult, error) {
		name := strings.ToLower(strings.TrimSpace(req.Name))
		if !slices.Contains(signalNames, name) {
			return nil, ble.Errorf(ble.ConfigError, "%s is not a signal", ble.Quote(req.Name)).WithHint("%s", spelling.Hint(name, signalNames))
		}
		if err := h.store.AddSignal(ctx, h.tenant, name, time.Now().Add(-signalLifetime)); err != nil {
			return nil, err
		}
		return c.signalsResult(ctx, false)
	})
}

// CheckSignalsRequest has no parameters.
type CheckSignalsRequest struct{}

// CheckSignals also marks what it returns as no longer new to the caller.
func (h *Hub) CheckSignals(ctx context.Context, caller Caller, _ CheckSignalsRequest) (*SignalsResult, error) {
	return perform(ctx, h, caller, "check_signals", func(ctx context.Context, c *call) (*SignalsResult, error) { return c.signalsResult(ctx, true) })
}

func (c *call) signalsResult(ctx context.Context, mark bool) (*SignalsResult, error) {
	h := c.hub
	presses, err := h.store.Signals(ctx, h.tenant, c.caller.Credential, time.Now().Add(-signalLifetime))
	if err == nil && mark && len(presses) > 0 {
		err = h.store.MarkSignals(ctx, h.tenant, c.caller.Credential, presses[0].ID)
	}
	return &SignalsResult{Signals: summarisePresses(presses), OwnerStopped: h.ownerStopped()}, err
}

// recentSignals is for the result of something that has been done, which a failure to read them must not hide.
func (c *call) recentSignals(ctx context.Context) []Signal {
	result, _ := c.signalsResult(ctx, false)
	return result.Signals
}

func summarisePresses(presses []store.Press) []Signal {
	const mostTimes = 10
	signals := []Signal{}
	for _, press := range presses {
		i := slices.IndexFunc(signals, func(s Signal) bool { return s.Name == press.Name })
		if i < 0 {
			i, signals = len(signals), append(signals, Signal{Name: press.Name, LastSecondsAgo: time.Since(press.At).Round(100 * time.Millisecond).Seconds()})
		}
		s := &signals[i]
		if s.Count++; !press.Seen {
			s.NewCount++
		}
		if len(s.Times) < mostTimes {
			s.Times = append(s.Times, ble.Timestamp(press.At))
		}
	}
	return signals
}
