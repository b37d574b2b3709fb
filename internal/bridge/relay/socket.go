package relay

import (
	"bufio"
	"context"
	"net"
	"net/http"

	"github.com/coder/websocket"
)

// MaxMessageBytes bounds a message from a bridge. The largest kind is a GATT table.
const MaxMessageBytes = 256 << 10

// The codes with which the server closes a socket.
const (
	goingAway = websocket.StatusGoingAway
	violation = websocket.StatusPolicyViolation
)

// Socket is the part of a websocket.Conn that the relay uses.
type Socket interface {
	Read(context.Context) (websocket.MessageType, []byte, error)
	Write(context.Context, websocket.MessageType, []byte) error
	Close(websocket.StatusCode, string) error
	CloseNow() error
}

// Accept upgrades a request to a WebSocket. The caller must have checked its Origin and its ticket. If Accept fails,
// it has already written the response.
func Accept(w http.ResponseWriter, r *http.Request) (Socket, error) {
	socket, err := websocket.Accept(smallBufferHijacker{w}, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(MaxMessageBytes)
	return socket, nil
}

// smallBufferHijacker saves memory for each socket. It replaces the HTTP server's 8 KB of buffers, which also keep
// other objects alive, with buffers the size of a usual message.
type smallBufferHijacker struct{ http.ResponseWriter }

func (w smallBufferHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	const usualBytes = 512
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil && buffers.Reader.Buffered() == 0 {
		buffers = bufio.NewReadWriter(bufio.NewReaderSize(conn, usualBytes), bufio.NewWriterSize(conn, usualBytes))
	}
	return conn, buffers, err
}
