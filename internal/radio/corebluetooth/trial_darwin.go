package corebluetooth

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

const asTrial = "bluetooth-trial"

// survivesTrial has a second process touch Bluetooth first. If the app that started us does not
// declare that it uses Bluetooth, macOS aborts whoever does, and gives no error.
func survivesTrial() error {
	self, err := os.Executable()
	if err == nil {
		err = exec.CommandContext(context.Background(), self, asTrial).Run()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGABRT {
		return native.Problem("no_permission", "macOS ends any program that uses Bluetooth under the app that started this one",
			"Add that app under System Settings > Privacy & Security > Bluetooth and restart it, or run `gattkeeper serve` in Terminal and connect the app to that.")
	}
	return nil
}

// ServeTrial reports whether this process was started by survivesTrial, and has now done its part.
func ServeTrial() bool {
	if !slices.Equal(os.Args[1:], []string{asTrial}) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if c, err := newCentral(); err == nil {
		_ = c.awaitState(ctx) // only dying matters
	}
	return true
}
