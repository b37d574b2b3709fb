package mcpserver

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// MaxMessageBytes bounds what a client sends at once.
	MaxMessageBytes = 1 << 20
	// arrival carries a request's place in line past the SDK, which runs calls in any order,
	// so that a start cannot overtake the stop sent after it. No HTTP client can send a header of this name.
	arrival = ":arrival"
)

// conn is a transport on which messages come one by one, in order.
type conn struct {
	life     context.Context
	hangUp   context.CancelCauseFunc
	messages chan jsonrpc.Message

	mu sync.Mutex
	// emit frames and sends one message. It is called under the mutex.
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

// deliver hands the server a message from the client.
func (c *conn) deliver(message jsonrpc.Message, tick uint64) {
	if request, ok := message.(*jsonrpc.Request); ok {
		request.Extra = &mcp.RequestExtra{Header: withArrival(http.Header{}, tick)}
	}
	select {
	case c.messages <- message:
	case <-c.life.Done():
	}
}

func withArrival(header http.Header, tick uint64) http.Header {
	header[arrival] = []string{strconv.FormatUint(tick, 10)}
	return header
}

// arrivalOf is 0 for a request that came another way.
func arrivalOf(req *mcp.CallToolRequest) (tick uint64) {
	if req.Extra != nil {
		tick, _ = strconv.ParseUint(req.Extra.Header.Get(arrival), 10, 64)
	}
	return tick
}
