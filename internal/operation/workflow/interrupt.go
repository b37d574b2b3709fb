package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// These are the causes with which a run cancels itself.
var (
	errOutOfTime = fmt.Errorf("the run reached its limit of %.0f seconds", hub.MaxAgentSeconds)
	errStopped   = errors.New("the owner pressed Stop")
)

// stopPollEvery is how often a run looks for the owner's Stop. Changes to a device are refused at once regardless.
const stopPollEvery = 100 * time.Millisecond

type stopState struct {
	results.Outcome
	isOn bool
}

var lookAtStop = hub.Define("status", func(_ context.Context, c *hub.Call, _ hub.NoParameters) (*stopState, error) {
	return &stopState{isOn: c.OwnerStopped()}, nil
})

// untilOwnerStops returns a context that ends when the owner presses Stop. A Stop that is on already does not end it,
// since reading is allowed then. The caller must call finish.
func (r *runner) untilOwnerStops(ctx context.Context) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	isOn := func() bool {
		state, err := lookAtStop.Run(ctx, r.hub, r.caller, hub.NoParameters{})
		return err == nil && state.isOn
	}
	wasOn := isOn()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for pause(ctx, stopPollEvery) == nil {
			on := isOn()
			if on && !wasOn {
				cancel(errStopped)
			}
			wasOn = on
		}
	})
	return ctx, func() {
		cancel(nil)
		watcher.Wait()
	}
}

// explainInterruption rewords an error that was caused by the owner's Stop, or by the limit on an agent's run, so that
// the device is not blamed for it.
func explainInterruption(ctx context.Context, err error) error {
	failure, cause := ble.AsError(err), context.Cause(ctx)
	var explained *ble.Error
	switch {
	case failure.Reason == ble.Timeout && errors.Is(cause, errOutOfTime):
		explained = ble.Errorf(ble.Timeout, "%w", cause).
			WithHint("Split the workflow, or ask the owner to run it with `gattkeeper run`.")
	case failure.Reason == ble.Cancelled && errors.Is(cause, errStopped):
		explained = ble.Errorf(ble.GuardDenied, "%w", cause).With("lock", "stop").
			WithHint("Nothing can change a device until the owner runs `gattkeeper arm`.")
	default:
		return err
	}
	if !failure.TellsOfWrite() {
		return explained
	}
	if !strings.HasSuffix(failure.Message, cause.Error()) { // a repeat's error is that of its step
		failure.Message += "; " + cause.Error()
	}
	failure.Reason, failure.ExitCode = explained.Reason, explained.ExitCode
	return failure
}
