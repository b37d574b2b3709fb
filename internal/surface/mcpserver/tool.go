package mcpserver

import (
	"context"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
)

// tool is what clients are told about a tool, and the operation that carries it out.
type tool struct {
	// Tool has no output schema. The method published adds it.
	*mcp.Tool
	resultType reflect.Type
	stops      bool
	run        Operation
}

// effect says what a tool changes. The tool's MCP annotations are made from it.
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

// define makes a tool from an operation. The schemas come from the operation's request and result types.
// defaults holds the value of each argument that a call leaves out.
func define[Request any, Result hub.Result](
	name, title string, e effect, operation func(*hub.Hub, context.Context, hub.Caller, Request) (Result, error),
	defaults Request, description string,
) tool {
	input := schema.OfRequest(defaults)
	return tool{
		Tool: &mcp.Tool{
			Name: name, Title: title, Description: description, InputSchema: input,
			Annotations: &mcp.ToolAnnotations{
				Title:           title,
				ReadOnlyHint:    e.readOnly,
				DestructiveHint: &e.destructive,
				IdempotentHint:  e.idempotent,
				OpenWorldHint:   &e.openWorld,
			},
		},
		resultType: reflect.TypeFor[Result](),
		stops:      e.stops,
		run: func(ctx context.Context, h *hub.Hub, caller hub.Caller, arguments []byte) (hub.Result, error) {
			request := defaults
			if err := input.Decode(arguments, &request); err != nil {
				if e.stops {
					// A wrong argument must not leave a device running.
					return nil, h.StopDespite(ctx, caller, err)
				}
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

// published returns the tool as clients see it. Inferring the output schema is slow, so define leaves it until here.
func (t tool) published() *mcp.Tool {
	complete := *t.Tool
	complete.OutputSchema = schema.Of(t.resultType)
	return &complete
}

// handler returns the function that the SDK calls for this tool.
func (t tool) handler(gate Gate) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		caller := hub.Caller{Tick: arrivalOf(req), ResultBytes: resultBudget, KeepListening: true}
		if t.stops && caller.Tick > 0 {
			caller.Tick++ // the calls in one batch share a tick, and a stop must win over the others
		}
		if client := req.ClientInfo(); client != nil {
			caller.Client = client.Name
		}
		if req.Params.GetProgressToken() != nil {
			var stop func()
			caller.OnStep, stop = reportProgress(ctx, req)
			defer stop()
		}
		call := Call{Tool: t.Name, Arguments: req.Params.Arguments, Stops: t.stops, Caller: caller, Run: t.run}
		result, err := gate.Call(ctx, call)
		if err != nil {
			return failure(err), nil
		}
		return success(result), nil
	}
}
