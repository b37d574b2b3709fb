package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/format/attend"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

const progressEvery = 500 * time.Millisecond

// reportProgress gives a caller its callbacks, and sends the client the call's current step and the seconds so far,
// until stop is called. Reports go out at a steady pace even if the step is the same, which keeps a client's own
// timeout from cutting a long call short.
//
// If the request asks to attend, a call that starts an output stays until that is over. The reports then also say what
// is running, and the first of them goes out at once.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest, caller *hub.Caller) (stop func()) {
	var step, running atomic.Value
	step.Store("Working")
	caller.OnStep = func(name string) { step.Store(name) }
	begun := make(chan struct{}, 1)
	if req.Params.Meta[attend.Key] == true {
		caller.OnRunning = func(result results.Result, left time.Duration) {
			step.Store("Running")
			now := attend.Running{Result: cleanjson.Marshal(result), SecondsLeft: left.Seconds()}
			if isFirst := running.Swap(now) == nil; isFirst {
				begun <- struct{}{}
			}
		}
	}

	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		start := time.Now()
		ticker := time.NewTicker(progressEvery)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-begun:
			case <-ticker.C:
			}
			report := &mcp.ProgressNotificationParams{
				ProgressToken: req.Params.GetProgressToken(),
				Message:       fmt.Sprint(step.Load()),
				Progress:      time.Since(start).Round(time.Millisecond).Seconds(),
			}
			if now := running.Load(); now != nil {
				report.Meta = mcp.Meta{attend.RunningKey: now}
			}
			// If the client has gone, the call learns of it from its own context.
			_ = req.Session.NotifyProgress(ctx, report)
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}
