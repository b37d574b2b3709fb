package mcpserver

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
)

const progressEvery = 500 * time.Millisecond

// tool is a definition, and the operation behind it.
type tool struct {
	*mcp.Tool
	stops bool
	run   Operation
}

// effect is what a tool does to the world, from which its annotations follow.
type effect struct {
	readOnly, destructive, idempotent, openWorld, stops bool
}

var (
	observesDevice = effect{readOnly: true, idempotent: true, openWorld: true}
	changesDevice  = effect{destructive: true, openWorld: true}
	bondsDevice    = effect{idempotent: true, openWorld: true}
	stopsDevice    = effect{idempotent: true, openWorld: true, stops: true}
	savesFile      = effect{destructive: true, openWorld: true}
	observesHub    = effect{readOnly: true, idempotent: true}
	tidiesHub      = effect{idempotent: true}
)

// define derives a tool's schemas from the operation's types, and its defaults from a request.
func define[Request any, Result hub.Result](
	name, title string, e effect, operation func(*hub.Hub, context.Context, hub.Caller, Request) (Result, error),
	defaults Request, description string,
) tool {
	input := inputSchema(defaults)
	return tool{
		Tool: &mcp.Tool{
			Name: name, Title: title, Description: description, InputSchema: input, OutputSchema: schema.Of(reflect.TypeFor[Result]()),
			Annotations: &mcp.ToolAnnotations{
				Title: title, ReadOnlyHint: e.readOnly, DestructiveHint: &e.destructive, IdempotentHint: e.idempotent, OpenWorldHint: &e.openWorld,
			},
		},
		stops: e.stops,
		run: func(ctx context.Context, h *hub.Hub, caller hub.Caller, arguments []byte) (hub.Result, error) {
			request := defaults
			if err := input.Decode(arguments, &request); err != nil && e.stops {
				return nil, h.StopDespite(ctx, caller, err)
			} else if err != nil {
				return nil, err
			}
			result, err := operation(h, ctx, caller, request)
			if err != nil {
				return nil, err
			}
			result.Head().Notice = deviceDataNotice
			return result, nil
		},
	}
}

func (t tool) handler(gate Gate) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		caller := hub.Caller{Tick: arrivalOf(req)}
		if client := req.ClientInfo(); client != nil {
			caller.Client = client.Name
		}
		if req.Params.GetProgressToken() != nil {
			var stop func()
			caller.OnStep, stop = reportProgress(ctx, req)
			defer stop()
		}
		return t.call(ctx, gate, caller, req.Params.Arguments).result(), nil
	}
}

func (t tool) call(ctx context.Context, gate Gate, caller hub.Caller, arguments []byte) answer {
	caller.ResultBytes, caller.KeepListening = resultBudget, true
	if t.stops && caller.Tick > 0 {
		caller.Tick++ // calls in one batch share a tick, and among those a stop wins
	}
	result, err := gate.Call(ctx, Call{t.Name, arguments, t.stops, caller, t.run})
	if err != nil {
		return failure(err)
	}
	return success(result)
}

// reportProgress sends the current step at a steady pace, which also keeps a
// client's own timeout from cutting a long call short. Progress is in seconds.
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
				// A client that has gone shows in the call's own context.
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
					ProgressToken: req.Params.GetProgressToken(), Message: fmt.Sprint(step.Load()),
					Progress: now.Sub(start).Round(time.Millisecond).Seconds(),
				})
			}
		}
	})
	return func(name string) { step.Store(name) }, func() {
		close(done)
		reporter.Wait()
	}
}
