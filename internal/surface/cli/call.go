package cli

import (
	"cmp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

// resultBudget bounds the size of the list in a JSON result. It holds roughly 100,000 notifications.
const resultBudget = 32 << 20

// noRadio is the radio setting for a hub that has no radio.
const noRadio = "none"

// owner returns the caller that stands for the person at the command line.
func (a *app) owner() hub.Caller {
	return hub.Caller{
		Credential:  "cli",
		Owner:       true,
		ResultBytes: resultBudget,
		Files:       files.Anywhere(),
		OnStep:      a.out.ShowProgress,
	}
}

// onRadio runs an operation on the chosen radio, or with --server in the way that its row in the catalog gives. It then
// prints the result: as JSON, or with printText.
func onRadio[Request any, Result results.Result](
	a *app, caller hub.Caller, op *hub.Operation[Request, Result], req Request, printText func(Result),
) error {
	result, err := run(a, a.Radio, caller, op, req)
	return report(a, result, err, printText)
}

// offRadio is like onRadio, but opens no radio. It is for the owner's controls, which a broken radio must not hold up.
func offRadio[Request any, Result results.Result](
	a *app, op *hub.Operation[Request, Result], req Request, printText func(Result),
) error {
	result, err := run(a, noRadio, a.owner(), op, req)
	return report(a, result, err, printText)
}

func run[Request any, Result results.Result](
	a *app, radio string, caller hub.Caller, op *hub.Operation[Request, Result], req Request,
) (Result, error) {
	defer a.out.StopProgress()
	if a.usesServer() {
		return runWithServer(a, caller, op, req)
	}
	return runHere(a, radio, nil, caller, op, req)
}

// runHere opens the hub and runs an operation on it. If server is not nil, its devices take the place of the radio.
func runHere[Request any, Result results.Result](
	a *app, radio string, server *client.Server, caller hub.Caller, op *hub.Operation[Request, Result], req Request,
) (none Result, _ error) {
	settings := hub.Settings{DefaultAccess: access.Read, OnStop: a.owedStops.record}
	if err := a.openHub(radio, server, settings); err != nil {
		return none, err
	}
	return op.Run(a.ctx, a.hub, caller, req)
}

// report prints an operation's result and takes the exit code from it, unless the operation has failed with err.
func report[Result results.Result](a *app, result Result, err error, printText func(Result)) error {
	if err != nil {
		return err
	}
	a.exitCode = result.Head().ExitCode
	if a.format == asText {
		a.out.ReplayNotice(result)
	}
	printResult(a, result, printText)
	return nil
}

// openHub opens a.hub. If there is a radio, it also sends the stops that dead processes owe.
func (a *app) openHub(radio string, server *client.Server, settings hub.Settings) (err error) {
	if settings.BTHomeKeys, err = config.ParseBTHomeKeys(a.BTHomeKey); err != nil {
		return err
	}
	if settings.OutputLimits, err = a.Limits(); err != nil {
		return err
	}
	a.hub, err = a.open(a.ctx, Options{cmp.Or(radio, "auto"), a.store(), server, a.replaySpeed, settings})
	if err != nil {
		return err
	}
	a.recoverAtEnd = radio == noRadio
	if !a.recoverAtEnd {
		a.hub.Stops().Recover()
	}
	return nil
}

// openForAgents opens the hub for a command that keeps running. It checks the hub at once, so that the command fails
// at its start and not at an agent's first call.
func (a *app) openForAgents(level string, idle config.Seconds, settings hub.Settings) (err error) {
	const longestIdle = 365 * 24 * 3600
	if settings.DefaultAccess, err = access.ParseLevel(level); err != nil {
		return err
	}
	if inRange := idle >= 0 && idle <= longestIdle; !inRange { // NaN is not in range
		return ble.Errorf(ble.ConfigError, "the session idle time is %v, and must be from 0 seconds to a year", idle).
			WithHint("Correct --session-idle-seconds, or its variable; 0 keeps connections for ever.")
	}
	settings.IdleTimeout = idle.Duration()
	if err := a.openHub(a.Radio, nil, settings); err != nil {
		return err
	}
	a.hub.Stops().KeepRecovering()
	return a.hub.Ready(a.ctx)
}
