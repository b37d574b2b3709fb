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

// asTrial is the argument that starts this binary as a trial process.
const asTrial = "bluetooth-trial"

// survivesTrial starts a second process that uses Bluetooth first, and returns an error if macOS aborts it. If the app
// that started us does not declare that it uses Bluetooth, macOS aborts any process that tries, with no error that the
// process could handle.
func survivesTrial() error {
	self, err := os.Executable()
	if err == nil {
		err = exec.CommandContext(context.Background(), self, asTrial).Run()
	}
	exit, failed := errors.AsType[*exec.ExitError](err)
	if failed && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGABRT {
		return native.Problem("no_permission",
			"macOS ends any program that uses Bluetooth under the app that started this one",
			"Add that app under System Settings > Privacy & Security > Bluetooth and restart it, "+
				"or run `gattkeeper serve` in Terminal and connect the app to that.")
	}
	return nil
}

// ServeTrial runs the trial if survivesTrial started this process, and reports whether it did.
func ServeTrial() bool {
	if !slices.Equal(os.Args[1:], []string{asTrial}) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if c, err := newCentral(); err == nil {
		_ = c.awaitState(ctx) // the parent only looks at whether macOS aborted this process
	}
	return true
}
