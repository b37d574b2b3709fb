// Package attend is our one addition to MCP. It lets a client stay with an output that it has started, as `gattkeeper
// set --server` does. It uses two keys of MCP's _meta.
package attend

import "encoding/json"

const (
	// Key is set to true in a tool call that also asks for progress. The call then lasts until its output is over, and
	// cancelling the call stops the output.
	Key = "gattkeeper/attend"
	// RunningKey holds a Running, in each progress report of such a call once the output has begun.
	RunningKey = "gattkeeper/running"
)

// Running is an output that has begun.
type Running struct {
	// Result is the call's result so far.
	Result      json.RawMessage `json:"result"`
	SecondsLeft float64         `json:"seconds_left"`
}
