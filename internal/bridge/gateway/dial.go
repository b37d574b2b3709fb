package gateway

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

const firstPause, longestPause = 500 * time.Millisecond, 15 * time.Second

// Run keeps a session with the server open, reconnecting as needed, until ctx ends. It gives up only if the server
// refuses its credential.
func Run(ctx context.Context, dial func(context.Context) (relay.Socket, error), offer Offer) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		socket, err := dial(ctx)
		if err == nil {
			slog.Info("connected to the server")
			began := time.Now()
			err = Serve(ctx, socket, offer)
			if time.Since(began) > relay.LeaseLength {
				pause = firstPause
			}
		} else if ble.AsError(err).Reason == ble.GuardDenied {
			return err
		}
		if ctx.Err() != nil {
			return nil
		}
		slog.Warn("no connection to the server; trying again", "error", err)
		// The jitter keeps many gateways from coming back at once.
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return nil
		}
	}
}
