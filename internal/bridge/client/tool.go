package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/attend"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

// Progress has the callbacks of a tool call. Either may be nil.
type Progress struct {
	OnStep func(step string)
	// OnRunning makes the call attend its output.
	OnRunning func(attend.Running)
}

// revision is the first revision of MCP in which a call needs no handshake, and hanging up cancels it.
const revision = "2026-07-28"

// silenceTimeout is how long a server may say nothing. It reports progress twice a second.
const silenceTimeout = 15 * time.Second

// ErrContactLost is the cause of the error for a call that the server took, and whose answer never came.
var ErrContactLost = errors.New("contact was lost")

// CallTool calls one of the server's MCP tools, and decodes its result. Only the one request that the revision allows
// is needed, so this does without the SDK's client, which would hide the server's reason for refusing a token.
func (s *Server) CallTool(ctx context.Context, name string, arguments, result any, progress Progress) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	silence := time.AfterFunc(silenceTimeout, func() { hangUp(errors.New("it has stopped answering")) })
	defer silence.Stop()

	header := s.header()
	header.Set("Accept", "application/json, text/event-stream")
	header.Set("Mcp-Protocol-Version", revision)
	header.Set("Mcp-Method", "tools/call")
	header.Set("Mcp-Name", name)
	clientInfo := map[string]string{"name": "command line", "version": version.Number}
	meta := map[string]any{
		"io.modelcontextprotocol/protocolVersion":    revision,
		"io.modelcontextprotocol/clientCapabilities": struct{}{},
		"io.modelcontextprotocol/clientInfo":         clientInfo,
		"progressToken":                              1,
		attend.Key:                                   progress.OnRunning != nil,
	}
	params := map[string]any{"name": name, "arguments": arguments, "_meta": meta}
	call := map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}

	state := toolCall{name: name}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { state.wasSent.Store(true) },
	})
	response, err := s.send(ctx, "POST /mcp", header, call)
	if err != nil {
		return state.explain(ctx, err)
	}
	defer response.Body.Close()

	// The answer is an event stream. The server puts each message on one line.
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		silence.Reset(silenceTimeout)
		state.heardAt = time.Now()
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		var m message
		if !isData || json.Unmarshal(data, &m) != nil {
			continue
		}
		if m.Method == "" {
			return m.decodeAnswer(result)
		}
		if running := m.Params.Meta.Running; running != nil && progress.OnRunning != nil {
			state.isRunning = true
			progress.OnRunning(*running)
		} else if progress.OnStep != nil {
			progress.OnStep(m.Params.Message)
		}
	}
	return state.explain(ctx, s.explain(nil, cmp.Or(lines.Err(), io.ErrUnexpectedEOF)))
}

// toolCall is how far a call has come.
type toolCall struct {
	name string
	// wasSent is set on a goroutine of the HTTP client's.
	wasSent   atomic.Bool
	heardAt   time.Time
	isRunning bool
}

// explain is for a call that has ended without its answer. It says whether the server may have acted on it.
func (c *toolCall) explain(ctx context.Context, err error) error {
	const lately = 2 * time.Second
	// A refusal has a status. These two mean only that a proxy has lost the server.
	status := ble.AsError(err).Details["status"]
	wasRefused := status != nil && status != http.StatusBadGateway && status != http.StatusGatewayTimeout
	if wasRefused || !c.wasSent.Load() {
		return err
	}
	if ctx.Err() != nil && !c.isRunning && time.Since(c.heardAt) < lately {
		return ctx.Err() // the connection was working, so the server sees it close, and cancels the call
	}
	why := cmp.Or(context.Cause(ctx), err)
	return ble.Errorf(ble.DeviceUnavailable, "outcome unknown: %s was sent, and no answer came: %v", c.name, why).
		CausedBy(ErrContactLost).
		With("outcome", "unknown").
		WithHint("Check the device with `gattkeeper status --device`, or press Stop in the console.")
}

// message is a progress report, which has a Method, or else the answer to a call.
type message struct {
	Method string
	Params struct {
		Message string
		Meta    struct {
			Running *attend.Running `json:"gattkeeper/running"`
		} `json:"_meta"`
	}
	Result struct{ Content []struct{ Text string } }
	// Error is a failure of the protocol. A tool's own failure is in Result.
	Error struct{ Message string }
}

func (m message) decodeAnswer(result any) error {
	if len(m.Result.Content) == 0 {
		return m.protocolFailure()
	}
	text := []byte(m.Result.Content[0].Text)
	var refusal ble.Error
	if err := json.Unmarshal(text, &refusal); err == nil && refusal.Reason != "" {
		return refusal.Received()
	}
	return json.Unmarshal(text, result)
}

func (m message) protocolFailure() *ble.Error {
	return ble.Errorf(ble.DeviceUnavailable, "the server did not take the call: %s", ble.StorableText(m.Error.Message)).
		WithHint("If it lacks the tool, its operator can add the toolset control, or firmware, to --tools.")
}
