package mcpserver

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

const (
	// maxResultBytes limits a whole result. A result holds its JSON twice: once as structured content, and once as
	// text, where escapes make it longer.
	maxResultBytes = 32_000
	// resultBudget is how many bytes of JSON an operation may return, so that both copies fit in maxResultBytes.
	resultBudget = 14_000
	// longestErrorMessage is how many bytes of its message an error keeps when it is over the budget.
	longestErrorMessage = 2000
)

// success turns an operation's result into a tool's result, or into an error if it is too large.
func success(result results.Result) *mcp.CallToolResult {
	head := result.Head()
	body := cleanjson.Marshal(result)
	if tooLarge(body) {
		const message = "%s succeeded, but its result is larger than %d KB"
		return failure(ble.Errorf(ble.ConfigError, message, head.Operation, maxResultBytes/1000).
			WithHint("Ask for less at once, such as fewer characteristics."))
	}
	return &mcp.CallToolResult{Content: asText(body), StructuredContent: json.RawMessage(body), IsError: !head.OK}
}

// tooLarge reports whether the two copies of body pass maxResultBytes.
func tooLarge(body []byte) bool {
	// Escaping JSON as text at most doubles it, so a small body needs no measuring.
	if len(body) <= maxResultBytes/3 {
		return false
	}
	return len(body)+len(cleanjson.Verbatim(string(body))) > maxResultBytes
}

func asText(body []byte) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: string(body)}} }

// replayError is an error from a server whose radio replays a capture. It says which capture.
type replayError struct {
	error
	replay *ble.Provenance
}

func (e replayError) Unwrap() error { return e.error }

// failure turns an error into a tool's result. The result has text only, because some clients check structured
// content against the output schema even on an error.
func failure(err error) *mcp.CallToolResult {
	replayed, _ := errors.AsType[replayError](err)
	replay := replayed.replay
	body := struct {
		*ble.Error
		Replay *ble.Provenance `json:"replay,omitempty"`
		Notice string          `json:"notice,omitempty"`
	}{Error: ble.AsError(err), Replay: replay}
	if body.Details["observed"] != nil || replay != nil {
		body.Notice = catalog.DeviceDataNotice
	}
	text := cleanjson.Marshal(body)
	if len(text) > resultBudget {
		body.Message = strings.ToValidUTF8(body.Message[:min(len(body.Message), longestErrorMessage)], "")
		body.Details = map[string]any{"omitted": "the details were too large"}
		text = cleanjson.Marshal(body)
	}
	return &mcp.CallToolResult{Content: asText(text), IsError: true}
}
