// Command gattkeeper inspects and tests Bluetooth LE devices, for people and for AI agents.
package main

import (
	"os"

	"github.com/gattkeeper/gattkeeper/internal/cli"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/radio"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func main() { os.Exit(cli.Main(os.Args[1:], openHub)) }

func openHub(radioSetting, dataDir string, settings hub.Settings) (*hub.Hub, error) {
	chosen, err := radio.Open(radioSetting)
	if err != nil {
		return nil, err
	}
	return hub.New(chosen, store.New(dataDir), hub.DefaultTenant, settings), nil
}
