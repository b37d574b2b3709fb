package mcpserver

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// limitListing asks the gate before the tools are listed.
func limitListing(gate Gate) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				if err := gate.AllowListing(ctx); err != nil {
					return nil, err
				}
			}
			return next(ctx, method, req)
		}
	}
}

// onlyTools refuses requests about prompts. The SDK would answer them, although the server does not declare prompts.
func onlyTools(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if strings.HasPrefix(method, "prompts/") {
			const message = "this server has tools, and no prompts"
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: message}
		}
		return next(ctx, method, req)
	}
}

// survivePanics turns a panic in one request into that request's error. The SDK would let it end the process.
func survivePanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		var panicked error
		func() {
			defer ble.Recover(&panicked)
			result, err = next(ctx, method, req)
		}()
		switch {
		case panicked == nil:
			return result, err
		case method == "tools/call":
			return failure(panicked), nil
		default:
			return nil, panicked
		}
	}
}
