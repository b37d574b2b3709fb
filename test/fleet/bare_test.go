//go:build linux

package fleet

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// bareSDKVariable makes the test binary serve bareSDK at the given address, in place of running tests.
const bareSDKVariable = "BARE_SDK_ADDRESS"

func TestMain(m *testing.M) {
	if address := os.Getenv(bareSDKVariable); address != "" {
		log.Fatal(http.ListenAndServe(address, bareSDK()))
	}
	m.Run()
}

// startBareSDK runs bareSDK in a process of its own, so that its CPU time can be measured.
func startBareSDK(t testing.TB) *instance {
	port := testenv.FreePort(t)
	address := "127.0.0.1:" + port
	bare := &instance{
		process: alone(t, os.Args[0]).process([]string{bareSDKVariable + "=" + address}),
		address: address,
	}
	bare.start()
	testenv.AwaitPort(t, port)
	return bare
}

// bareSDK is the baseline for a tool call's cost: the MCP SDK on the same transport as ours, with one tool that does
// nothing. The tool reads no arguments, and gives a fixed answer that the load generator accepts.
func bareSDK() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "bare", Version: "1"}, nil)
	server.AddTool(
		&mcp.Tool{Name: "read_bluetooth_device", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: json.RawMessage(`{"hex":"57"}`)}, nil
		},
	)
	return mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true},
	)
}
