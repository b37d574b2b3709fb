// Package app is one run of the command line: its settings, its output, and the hub or server on which it runs an
// operation. The commands themselves are in package cli, and in the packages of its groups, such as profilecmd.
package app

import (
	"context"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/record"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/render"
)

// App is the state of one run of a command. Every Run method receives it.
type App struct {
	Ctx context.Context
	*config.Globals
	Out         render.Printer
	Format      Format
	Open        Opener
	ReplaySpeed float64
	ExitCode    int
	// ignoresServer says that the command acts on this machine even if --server is set.
	ignoresServer bool

	// Hub is nil until OpenHub has succeeded.
	Hub *hub.Hub
	// Client is nil until ServerClient has succeeded.
	Client *client.Server
	// db is nil until it is first needed. Use the Store method.
	db *store.Store
	// RecoverAtEnd says that the stops that dead processes owe are sent after the command, not before it. It is set for
	// a command that needs no radio, which must not wait for one.
	RecoverAtEnd bool
	owedStops    owedStops
	// IsStop says that the command is `stop`, which must not wait for the file of --record.
	IsStop bool
	// HoldsRecording says that only the parts of the recording which the command asks for are kept. See record.Hold.
	HoldsRecording bool
	// recorder is nil unless --record is set, and the hub has been asked for.
	recorder *record.Recorder
}

// Run runs the command that was parsed.
func (a *App) Run(parsed *kong.Context) (err error) {
	defer ble.Recover(&err)
	a.Format = FormatOf(parsed)
	// A stop chooses the database itself, since it must go ahead even if --database is wrong.
	if parsed.Command() != "stop" {
		if err := a.ChooseDatabase(); err != nil {
			return err
		}
	}
	if err := a.checkServerIsUsed(parsed.Selected()); err != nil {
		return err
	}
	return parsed.Run(a)
}

// Finish reports how the command ended, closes what it opened, and returns the exit code. The report comes first,
// because releasing a device takes seconds.
func (a *App) Finish(err error) int {
	a.Out.StopProgress()
	signal, signalled := signalOf(a.Ctx)
	switch cause := context.Cause(a.Ctx); {
	case signalled:
		a.ExitCode = 128 + int(signal)
		// If a write was interrupted, the user must be told that it may have reached the device.
		if err != nil && ble.AsError(err).Details["outcome"] != nil {
			a.Out.PrintError(err)
		}
	case cause != nil:
		// The result could not be printed, so this goes to standard error.
		a.Format = AsText
		a.Fail(cause)
	case err != nil:
		a.Fail(err)
	}
	if a.Hub != nil {
		a.closeHub()
	} else if a.db != nil {
		_ = a.db.Close() // every change has been committed
	}
	a.finishRecording(a.ExitCode != 0 && !signalled)
	return a.ExitCode
}

// closeHub releases the devices, and closes the database too.
func (a *App) closeHub() {
	if a.RecoverAtEnd {
		a.Hub.Stops().Recover()
	}
	a.Out.ShowProgress("Disconnecting")
	err := a.Hub.Close()
	a.Out.StopProgress()
	if a.Format == AsText {
		for _, report := range a.owedStops.delivered {
			a.Out.OwedStopDelivered(report)
		}
	}
	if err != nil {
		a.Out.PrintError(err)
	}
}

// Fail prints an error in the command's format, and takes the exit code from it.
func (a *App) Fail(err error) {
	failure := ble.AsError(err)
	a.ExitCode = failure.ExitCode
	if a.Format == AsText {
		a.Out.PrintError(failure)
	} else {
		a.Out.PrintJSON("", failure)
	}
}

// ChooseDatabase selects PostgreSQL if --database is set.
func (a *App) ChooseDatabase() (err error) {
	if a.Database != "" {
		a.db, err = store.NewShared(a.DataPath(), a.Database)
	}
	return err
}

// Store returns the chosen database, which by default is the SQLite one in the data directory.
func (a *App) Store() *store.Store {
	if a.db == nil {
		a.db = store.New(a.DataPath())
	}
	return a.db
}

// owedStops collects the stops that this command delivered for processes that had died. They are reported at its end.
type owedStops struct {
	mu        sync.Mutex
	delivered []results.StopReport
}

func (o *owedStops) record(r results.StopReport) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if r.Confirmed && r.LeftRunning {
		o.delivered = append(o.delivered, r)
	}
}
