package mcpserver

import (
	"net/http"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// arrivalHeader carries a request's arrival tick (see hub.Tick) through the SDK to the tool's handler.
//
// The SDK runs calls in any order. With the tick, the hub can refuse a command that was sent before a stop but runs
// after it. The name is not a valid HTTP header name, so no client can send it.
const arrivalHeader = ":arrival"

func setArrival(header http.Header, tick uint64) {
	header[arrivalHeader] = []string{strconv.FormatUint(tick, 10)}
}

// arrivalOf returns 0 for a request that did not come through one of this package's transports.
func arrivalOf(req *mcp.CallToolRequest) uint64 {
	if req.Extra == nil {
		return 0
	}
	tick, _ := strconv.ParseUint(req.Extra.Header.Get(arrivalHeader), 10, 64)
	return tick
}
