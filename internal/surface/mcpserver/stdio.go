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

// shutdownGrace is how long cancelled calls have to finish and reply.
const shutdownGrace = 500 * time.Millisecond

// ServeStdio serves one client until its input ends or ctx does. Either cancels the calls in progress.
func ServeStdio(ctx context.Context, server *Server, in io.Reader, out io.Writer) error {
	conn := stdio{newConn(ctx, func(message []byte) error {
		_, err := out.Write(append(message, '\n'))
		return err
	})}
	defer conn.hangUp(nil)
	ctx = conn.life
	// A read of standard input cannot be cancelled, so nothing waits for this goroutine.
	go conn.readLines(in)
	session, err := server.Connect(ctx, conn, nil)
	if err == nil {
		err = awaitEnd(ctx, session)
	}
	if err == nil || errors.Is(context.Cause(ctx), io.EOF) {
		return nil
	}
	return ble.Errorf(ble.ProtocolError, "the connection to the MCP client failed: %w", err).
		WithHint("Restart the client.")
}

// awaitEnd waits for the session to end. Once ctx has ended it waits only for shutdownGrace, because the session may be
// stuck writing to a client that no longer reads, and the devices must still be released.
func awaitEnd(ctx context.Context, session *mcp.ServerSession) error {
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
	case <-time.After(shutdownGrace):
		return nil
	}
}

// stdio is a transport with one message on each line. We do not use the SDK's, because it ends the process on a line
// that it cannot parse, which would drop every device. This one answers with an error and carries on.
type stdio struct{ *conn }

func (s stdio) readLines(in io.Reader) {
	lines := bufio.NewReaderSize(in, MaxMessageBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			why := fmt.Sprintf("the message is larger than %d MiB", MaxMessageBytes>>20)
			s.reject(jsonrpc.CodeInvalidRequest, why)
			// Skip the rest of the line.
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		} else {
			s.handleLine(line)
		}
		if err != nil {
			s.hangUp(err)
			return
		}
	}
}

func (s stdio) handleLine(line []byte) {
	const byteOrderMark = "\ufeff"
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
	if len(line) == 0 {
		return
	}
	message, err := jsonrpc.DecodeMessage(bytes.Clone(line)) // the reader reuses the line's memory
	switch {
	case err == nil:
		s.deliver(message, hub.Tick())
	case json.Valid(line):
		s.reject(jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message; send batches a message a line")
	default:
		s.reject(jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
	}
}

// reject answers a line that could not be read as a message, and so has no id.
func (s stdio) reject(code int, why string) {
	// The error is ignored: if the client cannot be written to, the next reply fails too, and ends the session.
	_ = s.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, why))
}
