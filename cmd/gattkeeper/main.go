// Command gattkeeper inspects and tests Bluetooth LE devices, for people and for AI agents.
package main

import (
	"context"
	"os"

	"github.com/gattkeeper/gattkeeper/internal/cli"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/radio"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func main() { os.Exit(cli.Main(os.Args[1:], openHub)) }

func openHub(ctx context.Context, options cli.Options) (*hub.Hub, error) {
	chosen, err := radio.Open(ctx, options.Radio, options.ReplaySpeed)
	if err != nil {
		return nil, err
	}
	return hub.New(chosen, store.New(options.DataDir), hub.DefaultTenant, options.Settings), nil
}
