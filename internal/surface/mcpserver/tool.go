package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
)

// published returns a tool as clients see it. Inferring its schemas is slow.
func published(t catalog.OfferedTool) *mcp.Tool {
	return &mcp.Tool{
		Name:         t.Name,
		Title:        t.Title,
		Description:  t.FullDescription(),
		InputSchema:  t.Input().AsToolInput(),
		OutputSchema: schema.Of(t.ResultType).AsToolOutput(),
		Annotations: &mcp.ToolAnnotations{
			Title:           t.Title,
			ReadOnlyHint:    t.Effect.ReadOnly,
			DestructiveHint: new(t.Effect.Destructive),
			IdempotentHint:  t.Effect.Idempotent,
			OpenWorldHint:   new(t.Effect.OpenWorld),
		},
	}
}

// handlerOf returns the function that the SDK calls for a tool.
func handlerOf(t catalog.OfferedTool, gate Gate) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		caller := hub.Caller{Tick: arrivalOf(req), ResultBytes: resultBudget, KeepListening: true}
		if t.Effect.Stops && caller.Tick > 0 {
			caller.Tick++ // the calls in one batch share a tick, and a stop must win over the others
		}
		if info := req.ClientInfo(); info != nil {
			caller.Client = info.Name
		}
		if req.Params.GetProgressToken() != nil {
			stop := reportProgress(ctx, req, &caller)
			defer stop()
		}
		call := catalog.Call{Row: t.Row, Name: t.Name, Arguments: req.Params.Arguments, Caller: caller}
		result, err := gate.Call(ctx, call)
		if err != nil {
			return failure(err), nil
		}
		return success(result), nil
	}
}
