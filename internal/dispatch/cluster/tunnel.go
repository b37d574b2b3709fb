package cluster

import (
	"context"
	"io"
	"sync"

	"github.com/coder/websocket"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

// PassSocket carries a socket to the tenant's home in the background, until either side closes it.
func (n *Node) PassSocket(ctx context.Context, tenant string, header []byte, socket relay.Socket) error {
	c, _, err := n.reachHome(ctx, message{Kind: "open", Tenant: tenant, body: header})
	if err != nil {
		return err
	}
	far := newFarSocket(c)
	n.tasks.Go(func() { carry(socket, far) })
	n.tasks.Go(func() { carry(far, socket) })
	return nil
}

func carry(from, to relay.Socket) {
	for {
		kind, text, err := from.Read(context.Background())
		if err == nil {
			ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
			err = to.Write(ctx, kind, text)
			cancel()
		}
		if err != nil {
			_, _ = from.CloseNow(), to.CloseNow() // one of them has failed
			return
		}
	}
}

// farSocket is a relay.Socket whose other end is on another instance.
type farSocket struct {
	*conversation
	closing sync.Once
}

func newFarSocket(c *conversation) *farSocket { return &farSocket{conversation: c} }

func (s *farSocket) Read(ctx context.Context) (websocket.MessageType, []byte, error) {
	m, err := s.next(ctx)
	if err != nil || m.Kind != "text" {
		return 0, nil, io.EOF
	}
	return websocket.MessageText, m.body, nil
}

func (s *farSocket) Write(_ context.Context, _ websocket.MessageType, text []byte) error {
	if s.ctx.Err() != nil {
		return ErrLost
	}
	return s.say(message{Kind: "text", body: text})
}

func (s *farSocket) Close(websocket.StatusCode, string) error { return s.CloseNow() }

func (s *farSocket) CloseNow() error {
	s.closing.Do(func() {
		s.finish()
		_ = s.say(message{Kind: "cancel"}) // otherwise the era has ended, and the peer notices that
	})
	return nil
}
