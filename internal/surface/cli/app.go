package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// resultBudget bounds the list in a JSON result, at roughly 100,000 notifications.
const resultBudget = 32 << 20

const noRadio = "none"

type format int

const (
	asText format = iota
	asJSON
	asJSONLines
)

// jsonFlag is for a command with one result, and streamFlags for one with events too.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print the result, or the error, as one line of JSON."`
}

type streamFlags struct {
	jsonFlag
	JSONL bool `name:"jsonl" help:"Print a line of JSON for each event as it arrives, then the result."`
}

func formatOf(parsed *kong.Context) format {
	chosen := asText
	for _, flag := range parsed.Flags() {
		if f, ok := map[string]format{"json": asJSON, "jsonl": asJSONLines}[flag.Name]; ok && parsed.FlagValue(flag) == true {
			chosen = max(chosen, f)
		}
	}
	return chosen
}

// app is one run of a command.
type app struct {
	ctx context.Context
	*globals
	*screen
	open        Opener
	replaySpeed float64
	format      format
	hub         *hub.Hub
	// db is nil until store is called.
	db       *store.Store
	exitCode int
	// recoversLast says that the stops which dead processes owe are sent after the command, which needs no radio and
	// must not wait for one.
	recoversLast bool
	leftovers    leftovers
}

func (a *app) run(parsed *kong.Context) (err error) {
	defer ble.Recover(&err)
	a.format = formatOf(parsed)
	// A stop reports a mistake in it afterwards.
	if err := a.chooseDatabase(); err != nil && parsed.Command() != "stop" {
		return err
	}
	if err := a.checkCommand(parsed.Command()); err != nil {
		return err
	}
	return parsed.Run(a)
}

// finish reports err and releases the device, in that order, since releasing takes seconds.
func (a *app) finish(err error) int {
	a.stopProgress()
	cause := context.Cause(a.ctx)
	if signal, killed := errors.AsType[killedBy](cause); killed {
		a.exitCode = 128 + int(signal)
		// Interrupting a write leaves a question that must not pass in silence.
		if err != nil && ble.AsError(err).Details["outcome"] != nil {
			a.printError(ble.AsError(err))
		}
	} else if cause != nil {
		a.format = asText
		a.fail(cause)
	} else if err != nil {
		a.fail(err)
	}
	if a.hub != nil {
		if a.recoversLast {
			a.hub.Recover()
		}
		a.showProgress("Disconnecting")
		err = a.hub.Close()
		a.stopProgress()
		for _, r := range a.leftovers.stopped {
			if a.format == asText {
				a.remark(good("Stopped %s", r.Device), plain(": %s.", r.Reason))
			}
		}
		if err != nil {
			a.printError(ble.AsError(err))
		}
	} else if a.db != nil {
		_ = a.db.Close() // every change has been committed
	}
	return a.exitCode
}

func (a *app) chooseDatabase() (err error) {
	if a.Database != "" {
		a.db, err = store.NewShared(a.dataDir(), a.Database)
	}
	return err
}

func (a *app) store() *store.Store {
	if a.db == nil {
		a.db = store.New(a.dataDir())
	}
	return a.db
}

func (a *app) fail(err error) {
	failure := ble.AsError(err)
	a.exitCode = failure.ExitCode
	if a.format == asText {
		a.printError(failure)
	} else {
		a.printJSON("", failure)
	}
}

func (a *app) openHub(radio string, server *client.Server, settings hub.Settings) (err error) {
	if settings.BTHomeKeys, err = parseBTHomeKeys(a.BTHomeKey); err != nil {
		return err
	}
	if settings.OutputLimits, err = a.limits(); err != nil {
		return err
	}
	a.hub, err = a.open(a.ctx, Options{cmp.Or(radio, "auto"), a.store(), server, a.replaySpeed, settings})
	if a.recoversLast = radio == noRadio; err == nil && !a.recoversLast {
		a.hub.Recover()
	}
	return err
}

// owner is the caller for whoever is at the shell.
func (a *app) owner() hub.Caller {
	return hub.Caller{Credential: "cli", Owner: true, ResultBytes: resultBudget, Files: files.Anywhere(), OnStep: a.showProgress}
}

// operation is a method of the hub.
type operation[Request any, Result hub.Result] func(*hub.Hub, context.Context, hub.Caller, Request) (Result, error)

// onRadio runs an operation, and prints its result: as JSON, or else with render.
func onRadio[Request any, Result hub.Result](a *app, caller hub.Caller, op operation[Request, Result], req Request, render func(Result)) error {
	return onHub(a, a.Radio, caller, op, req, render)
}

// offRadio is onRadio for the owner's controls, which a broken radio must not hold up.
func offRadio[Request any, Result hub.Result](a *app, op operation[Request, Result], req Request, render func(Result)) error {
	return onHub(a, noRadio, a.owner(), op, req, render)
}

func onHub[Request any, Result hub.Result](a *app, radio string, caller hub.Caller, op operation[Request, Result], req Request, render func(Result)) error {
	var server *client.Server
	if a.Server != "" && radio != noRadio && !strings.HasPrefix(radio, "replay:") {
		var err error
		if server, err = a.server(); err != nil {
			return err
		}
		radio = noRadio
	}
	if err := a.openHub(radio, server, hub.Settings{DefaultAccess: hub.Read, OnStop: a.leftovers.note}); err != nil {
		return err
	}
	result, err := op(a.hub, a.ctx, caller, req)
	a.stopProgress()
	if err != nil {
		return err
	}
	switch a.exitCode = result.Head().ExitCode; a.format {
	case asText:
		if replay := result.Head().Replay; replay != nil && a.terminal {
			a.println(faint("Replayed from %s", replay.Evidence))
		}
		render(result)
	case asJSON:
		a.printJSON("", result)
	case asJSONLines:
		a.printJSON("result", result)
	}
	return nil
}
