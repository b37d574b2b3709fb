package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// lastReplies is how long cancelled calls have to finish.
const lastReplies = 500 * time.Millisecond

// ServeStdio serves one client until its input ends or ctx does. Either cancels the
// calls in progress.
func ServeStdio(ctx context.Context, server *Server, in io.Reader, out io.Writer) error {
	conn := stdio{newConn(ctx, func(message []byte) error {
		_, err := out.Write(append(message, '\n'))
		return err
	})}
	defer conn.hangUp(nil)
	ctx = conn.life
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
type stdio struct{ *conn }

func (s stdio) readLines(in io.Reader) {
	lines := bufio.NewReaderSize(in, MaxMessageBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			s.reject(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is larger than %d MiB", MaxMessageBytes>>20))
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		} else if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			s.take(bytes.Clone(line))
		}
		if err != nil {
			s.hangUp(err)
			return
		}
	}
}

func (s stdio) take(line []byte) {
	message, err := jsonrpc.DecodeMessage(line)
	switch {
	case err == nil:
		s.deliver(message, hub.Tick())
	case json.Valid(line):
		s.reject(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message; send batches a message a line")
	default:
		s.reject(jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
	}
}

func (s stdio) reject(code int, why string) {
	// A client that cannot be written to shows on the next reply.
	_ = s.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, why))
}
