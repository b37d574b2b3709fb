package cli

import (
	"context"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/render"
)

// app is the state of one run of a command. Every Run method receives it.
type app struct {
	ctx context.Context
	*config.Globals
	out         render.Printer
	format      format
	open        Opener
	replaySpeed float64
	exitCode    int
	// ignoresServer says that the command acts on this machine even if --server is set.
	ignoresServer bool

	// hub is nil until openHub has succeeded.
	hub *hub.Hub
	// client is nil until the server method has succeeded.
	client *client.Server
	// db is nil until it is first needed. Use the store method.
	db *store.Store
	// recoverAtEnd says that the stops that dead processes owe are sent after the command, not before it. It is set for
	// a command that needs no radio, which must not wait for one.
	recoverAtEnd bool
	owedStops    owedStops
}

func (a *app) run(parsed *kong.Context) (err error) {
	defer ble.Recover(&err)
	a.format = formatOf(parsed)
	// A stop goes ahead despite a wrong --database, and reports that afterwards.
	err = a.chooseDatabase()
	if err != nil && parsed.Command() != "stop" {
		return err
	}
	if err := a.checkServerIsUsed(parsed.Selected()); err != nil {
		return err
	}
	return parsed.Run(a)
}

// finish reports how the command ended, closes what it opened, and returns the exit code. The report comes first,
// because releasing a device takes seconds.
func (a *app) finish(err error) int {
	a.out.StopProgress()
	signal, signalled := signalOf(a.ctx)
	switch cause := context.Cause(a.ctx); {
	case signalled:
		a.exitCode = 128 + int(signal)
		// If a write was interrupted, the user must be told that it may have reached the device.
		if err != nil && ble.AsError(err).Details["outcome"] != nil {
			a.out.PrintError(err)
		}
	case cause != nil:
		// The result could not be printed, so this goes to standard error.
		a.format = asText
		a.fail(cause)
	case err != nil:
		a.fail(err)
	}
	if a.hub != nil {
		a.closeHub()
	} else if a.db != nil {
		_ = a.db.Close() // every change has been committed
	}
	return a.exitCode
}

// closeHub releases the devices, and closes the database too.
func (a *app) closeHub() {
	if a.recoverAtEnd {
		a.hub.Stops().Recover()
	}
	a.out.ShowProgress("Disconnecting")
	err := a.hub.Close()
	a.out.StopProgress()
	if a.format == asText {
		for _, report := range a.owedStops.delivered {
			a.out.OwedStopDelivered(report)
		}
	}
	if err != nil {
		a.out.PrintError(err)
	}
}

// fail prints an error in the command's format, and takes the exit code from it.
func (a *app) fail(err error) {
	failure := ble.AsError(err)
	a.exitCode = failure.ExitCode
	if a.format == asText {
		a.out.PrintError(failure)
	} else {
		a.out.PrintJSON("", failure)
	}
}

// chooseDatabase selects PostgreSQL if --database is set.
func (a *app) chooseDatabase() (err error) {
	if a.Database != "" {
		a.db, err = store.NewShared(a.DataPath(), a.Database)
	}
	return err
}

// store returns the chosen database, which by default is the SQLite one in the data directory.
func (a *app) store() *store.Store {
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
