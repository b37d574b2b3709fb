package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const progressEvery = 500 * time.Millisecond

// reportProgress sends the client the name of the call's current step, and the seconds so far, until stop is called.
// The operation names each step by calling onStep. Reports go out at a steady pace, even if the step is the same,
// which keeps a client's own timeout from cutting a long call short.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest) (onStep func(string), stop func()) {
	var step atomic.Value
	step.Store("Working")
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
			case now := <-ticker.C:
				// The error is ignored: if the client has gone, the call learns of it from its own context.
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
					ProgressToken: req.Params.GetProgressToken(),
					Message:       fmt.Sprint(step.Load()),
					Progress:      now.Sub(start).Round(time.Millisecond).Seconds(),
				})
			}
		}
	})
	onStep = func(name string) { step.Store(name) }
	stop = func() {
		close(done)
		reporter.Wait()
	}
	return onStep, stop
}
