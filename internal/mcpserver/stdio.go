package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

const (
	maxMessageBytes = 1 << 20
	// lastReplies is how long cancelled calls have to finish.
	lastReplies = 500 * time.Millisecond
	// arrival carries a request's place in line past the SDK, which runs calls in any order,
	// so that a start cannot overtake the stop sent after it. No HTTP client can send a header of this name.
	arrival = ":arrival"
)

// ServeStdio serves one client until its input ends or ctx does. Either cancels the
// calls in progress.
func ServeStdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	conn := &stdio{life: ctx, hangUp: hangUp, out: out, messages: make(chan jsonrpc.Message)}
	// A read of standard input cannot be cancelled, so nothing waits for this.
	go conn.readLines(in)
	session, err := server.Connect(ctx, conn, nil)
	if err == nil {
		err = await(ctx, session)
	}
	if err == nil || errors.Is(context.Cause(ctx), io.EOF) {
		return nil
	}
	return ble.Errorf(ble.ProtocolError, "the connection to the MCP client failed: %w", err).WithHint("Restart the client.")
}

// await gives up on a session that is stuck writing to a client that no longer reads,
// so that the devices are still released.
func await(ctx context.Context, session *mcp.ServerSession) error {
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-ended:
		return err
	case <-time.After(lastReplies):
		return nil
	}
}

// stdio is a transport of one message a line. The SDK's own ends the process on a line
// that it cannot parse, which would drop every device; this one answers and carries on.
type stdio struct {
	life     context.Context
	hangUp   context.CancelCauseFunc
	messages chan jsonrpc.Message

	mu  sync.Mutex
	out io.Writer
}

func (s *stdio) Connect(context.Context) (mcp.Connection, error) { return s, nil }
func (s *stdio) SessionID() string                               { return "" }

func (s *stdio) Close() error {
	s.hangUp(nil)
	return nil
}

func (s *stdio) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-s.messages:
		return message, nil
	case <-s.life.Done():
		return nil, io.EOF
	}
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return s.writeLine(line)
}

func (s *stdio) writeLine(line []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	return err
}

func (s *stdio) readLines(in io.Reader) {
	lines := bufio.NewReaderSize(in, maxMessageBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			s.reject(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is larger than %d MiB", maxMessageBytes>>20))
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		} else if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			s.deliver(bytes.Clone(line))
		}
		if err != nil {
			s.hangUp(err)
			return
		}
	}
}

func (s *stdio) deliver(line []byte) {
	message, err := jsonrpc.DecodeMessage(line)
	switch {
	case err == nil:
		if request, ok := message.(*jsonrpc.Request); ok {
			request.Extra = &mcp.RequestExtra{Header: http.Header{arrival: {strconv.FormatUint(hub.Tick(), 10)}}}
		}
		select {
		case s.messages <- message:
		case <-s.life.Done():
		}
	case json.Valid(line):
		s.reject(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message; send batches a message a line")
	default:
		s.reject(jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
	}
}

// arrivalOf is 0 for a request that came another way.
func arrivalOf(req *mcp.CallToolRequest) (tick uint64) {
	if req.Extra != nil {
		tick, _ = strconv.ParseUint(req.Extra.Header.Get(arrival), 10, 64)
	}
	return tick
}

func (s *stdio) reject(code int, why string) {
	// A client that cannot be written to shows on the next reply.
	_ = s.writeLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, why))
}
