package app

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// killedBy is the cause with which a signal cancels a command. The command then ends without a message, and with the
// exit code that shells give for that signal.
type killedBy syscall.Signal

func (k killedBy) Error() string { return syscall.Signal(k).String() }

// CatchSignals turns the first signal into a cancellation, so that the command can release its device. Otherwise the
// system would keep the device connected. A second signal ends the process at once.
func CatchSignals(interrupt context.CancelCauseFunc) (stop func()) {
	signal.Ignore(syscall.SIGPIPE) // a write to a closed pipe then returns an error
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		received, ok := (<-signals).(syscall.Signal)
		if ok {
			signal.Stop(signals)
			interrupt(killedBy(received))
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// signalOf returns the signal that cancelled ctx, if one did. A closed pipe counts as SIGPIPE.
func signalOf(ctx context.Context) (received killedBy, ok bool) {
	cause := context.Cause(ctx)
	if errors.Is(cause, screen.ErrClosedPipe) {
		return killedBy(syscall.SIGPIPE), true
	}
	return errors.AsType[killedBy](cause)
}

// TreatSignalAsSuccess makes the command exit with 0 if a signal has ended it. That is the normal way to end a server.
func (a *App) TreatSignalAsSuccess() {
	if _, signalled := signalOf(a.Ctx); signalled {
		a.Ctx = context.WithoutCancel(a.Ctx)
	}
}
