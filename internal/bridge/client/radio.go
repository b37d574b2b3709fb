package client

import (
	"context"
	"errors"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

// RadioPath is where a server lends its devices. It speaks the relay protocol there as a bridge does.
const RadioPath = "/mcp/radio"

// Radio is the server's devices, with the token's rights.
func (s *Server) Radio(ctx context.Context) (ble.Radio, error) {
	socket, err := s.dial(ctx, RadioPath, s.header())
	if err != nil {
		return nil, err
	}
	greeted, ended := make(chan struct{}), make(chan struct{})
	radio := relay.NewRadio(borrower{sync.OnceFunc(func() { close(greeted) })})
	radio.Serve(context.Background(), socket, relay.Owner{RemoteRadio: true}, func() { close(ended) })
	select {
	case <-greeted:
		return radio, nil
	case <-ended:
		err = s.explain(nil, errors.New("it closed the connection"))
	case <-ctx.Done():
		err = ctx.Err()
	}
	return nil, errors.Join(err, radio.Close())
}

// borrower is a relay.Host that only waits for the hello.
type borrower struct{ greeted func() }

func (b borrower) Reachable()               { b.greeted() }
func (borrower) Stop(relay.Owner) error     { return nil }
func (borrower) Signal(relay.Owner, string) {}
func (borrower) Attached()                  {}

func (borrower) Claim(_ context.Context, _ relay.Owner, d relay.Device) (string, error) {
	return d.ID, nil
}
