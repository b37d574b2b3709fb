package client

import (
	"context"
	"errors"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

// RadioPath is where a server offers its devices as a remote radio. There the server speaks the relay protocol as a
// bridge does.
const RadioPath = "/mcp/radio"

// Radio returns the server's devices as a remote radio, with the token's rights.
func (s *Server) Radio(ctx context.Context) (ble.Radio, error) {
	socket, err := s.dial(ctx, RadioPath, s.header())
	if err != nil {
		return nil, err
	}
	greeted, ended := make(chan struct{}), make(chan struct{})
	radio := relay.NewRadio(remoteRadioHost{sync.OnceFunc(func() { close(greeted) })})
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

// remoteRadioHost is the relay.Host of a remote radio. It does nothing but report the server's hello.
type remoteRadioHost struct{ greeted func() }

func (h remoteRadioHost) Reachable()               { h.greeted() }
func (remoteRadioHost) Stop(relay.Owner) error     { return nil }
func (remoteRadioHost) Signal(relay.Owner, string) {}
func (remoteRadioHost) Attached()                  {}

func (remoteRadioHost) Claim(_ context.Context, _ relay.Owner, d relay.Device) (string, error) {
	return d.ID, nil
}
