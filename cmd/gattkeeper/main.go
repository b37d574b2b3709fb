// Command gattkeeper inspects, tests and drives Bluetooth LE devices, for people and for AI agents.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/startup"
	"github.com/gattkeeper/gattkeeper/internal/radio"
	"github.com/gattkeeper/gattkeeper/internal/safety/datadirs"
	"github.com/gattkeeper/gattkeeper/internal/safety/guardian"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
)

// asGuardian is the argument with which this program starts a second copy of itself, as the guardian. That copy reads
// no settings, so that no mistake in them can keep it from starting.
const asGuardian = "guardian"

func main() {
	if radio.ServeTrial() {
		return
	}
	if slices.Equal(os.Args[1:], []string{asGuardian}) {
		guard()
		return
	}
	os.Exit(cli.Main(os.Args[1:], openHub))
}

func guard() {
	if guardian.HandOver() {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // the guardian must survive writing to a parent that has died
	guardian.Serve(ctx, os.Stdin, os.Stdout, openLiveRadio, startup.ForStop)
}

func openLiveRadio(ctx context.Context, setting string) (ble.Radio, error) {
	return radio.Open(ctx, setting, radio.Options{})
}

func openHub(ctx context.Context, options app.Options) (*hub.Hub, error) {
	chosen, err := radio.Open(
		ctx,
		options.Radio,
		radio.Options{ReplaySpeed: options.ReplaySpeed, DataDir: options.Store.Dir()},
	)
	options.OnRemoteRadio = options.Server != nil
	if options.OnRemoteRadio {
		chosen, err = options.Server.Radio(ctx)
	}
	if err != nil {
		return nil, err
	}
	self, _ := os.Executable() // without it the guardian cannot start, and says so when an output needs it
	settings := options.Settings
	settings.Radio = radio.Absolute(options.Radio)
	settings.OpenRadio = openLiveRadio
	settings.Guardian = guardian.NewClient(self, asGuardian)
	// The entry marks the directory as in use until the process ends.
	entry := datadirs.Register(options.Store.Dir())
	settings.OtherDataDirs = entry.Others
	settings.Unlisted = entry.Err
	h := hub.New(chosen, options.Store, hub.DefaultTenant, settings)
	_ = h.Stops().InheritStop(ctx) // even if the latch cannot be saved, Stop is on in this process
	return h, nil
}
