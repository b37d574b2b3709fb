package cluster

import (
	"context"
	"io"
	"sync"

	"github.com/coder/websocket"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

// PassSocket hands a bridge's socket to the tenant's owning instance. The network connection stays here, and its
// messages are copied both ways in the background until either side closes it.
func (n *Node) PassSocket(ctx context.Context, tenant string, header []byte, socket relay.Socket) error {
	c, _, err := n.reachOwningInstance(ctx, message{Kind: kindOpen, Tenant: tenant, body: header}, nil)
	if err != nil {
		return err
	}
	remote := &remoteSocket{conversation: c}
	n.tasks.Go(func() { copyMessages(socket, remote) })
	n.tasks.Go(func() { copyMessages(remote, socket) })
	return nil
}

// copyMessages runs until either socket fails, and then closes both.
func copyMessages(from, to relay.Socket) {
	for {
		kind, text, err := from.Read(context.Background())
		if err == nil {
			ctx, cancel := context.WithTimeout(context.Background(), 2*silenceLimit)
			err = to.Write(ctx, kind, text)
			cancel()
		}
		if err != nil {
			_ = from.CloseNow()
			_ = to.CloseNow()
			return
		}
	}
}

// remoteSocket is a relay.Socket whose other end is on another instance.
type remoteSocket struct {
	*conversation
	closing sync.Once
}

func (s *remoteSocket) Read(ctx context.Context) (websocket.MessageType, []byte, error) {
	m, err := s.next(ctx)
	if err != nil || m.Kind != kindText {
		return 0, nil, io.EOF
	}
	return websocket.MessageText, m.body, nil
}

func (s *remoteSocket) Write(_ context.Context, _ websocket.MessageType, text []byte) error {
	if s.ctx.Err() != nil {
		return ErrLost
	}
	return s.send(message{Kind: kindText, body: text})
}

func (s *remoteSocket) Close(websocket.StatusCode, string) error { return s.CloseNow() }

func (s *remoteSocket) CloseNow() error {
	s.closing.Do(func() {
		s.finish()
		_ = s.send(message{Kind: kindCancel}) // if this fails, the Redis session has ended, and the peer notices that
	})
	return nil
}
