package mcpserver

import (
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// MaxMessageBytes is the size of the largest message that a client may send.
const MaxMessageBytes = 1 << 20

// MaxFirmwareMessageBytes takes its place over HTTP if the server has the firmware tools, since a call can then carry
// an image. It is also the SDK's own limit.
const MaxFirmwareMessageBytes = 4 << 20

// conn is the SDK's connection to one client whose messages arrive one at a time, in order.
// The stdio and SSE transports are built on it.
type conn struct {
	// life ends when the connection does, and hangUp ends it.
	life     context.Context
	hangUp   context.CancelCauseFunc
	messages chan jsonrpc.Message

	mu sync.Mutex
	// emit frames and sends one message. It is called with mu held.
	emit func(message []byte) error
}

func newConn(ctx context.Context, emit func([]byte) error) *conn {
	c := &conn{messages: make(chan jsonrpc.Message), emit: emit}
	c.life, c.hangUp = context.WithCancelCause(ctx)
	return c
}

func (c *conn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *conn) SessionID() string                               { return "" }

func (c *conn) Close() error {
	c.hangUp(nil)
	return nil
}

func (c *conn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.life.Done():
		return nil, io.EOF
	}
}

func (c *conn) Write(_ context.Context, message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.send(encoded)
}

func (c *conn) send(message []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.emit(message)
}

// deliver hands the server a message from the client, with the tick at which it arrived.
func (c *conn) deliver(message jsonrpc.Message, tick uint64) {
	if request, ok := message.(*jsonrpc.Request); ok {
		header := http.Header{}
		setArrival(header, tick)
		request.Extra = &mcp.RequestExtra{Header: header}
	}
	select {
	case c.messages <- message:
	case <-c.life.Done():
	}
}
