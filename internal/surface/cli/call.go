package cli

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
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

// operation is a method of the hub.
type operation[Request any, Result hub.Result] func(*hub.Hub, context.Context, hub.Caller, Request) (Result, error)

// onRadio opens the hub on the chosen radio, runs an operation, and prints its result: as JSON, or with printText.
func onRadio[Request any, Result hub.Result](
	a *app, caller hub.Caller, op operation[Request, Result], req Request, printText func(Result),
) error {
	return onHub(a, a.Radio, caller, op, req, printText)
}

// offRadio is like onRadio, but opens no radio. It is for the owner's controls, which a broken radio must not hold up.
func offRadio[Request any, Result hub.Result](
	a *app, op operation[Request, Result], req Request, printText func(Result),
) error {
	return onHub(a, noRadio, a.owner(), op, req, printText)
}

func onHub[Request any, Result hub.Result](
	a *app, radio string, caller hub.Caller, op operation[Request, Result], req Request, printText func(Result),
) error {
	radio, server, err := a.radioOrServer(radio)
	if err != nil {
		return err
	}
	if err := a.openHub(radio, server, hub.Settings{DefaultAccess: hub.Read, OnStop: a.owedStops.record}); err != nil {
		return err
	}
	result, err := op(a.hub, a.ctx, caller, req)
	a.out.StopProgress()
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
		a.hub.Recover()
	}
	return nil
}

// openForAgents opens the hub for a command that keeps running. It checks the hub at once, so that the command fails
// at its start and not at an agent's first call.
func (a *app) openForAgents(access string, idle config.Seconds, settings hub.Settings) (err error) {
	const longestIdle = 365 * 24 * 3600
	if settings.DefaultAccess, err = hub.ParseLevel(access); err != nil {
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
	a.hub.KeepRecovering()
	return a.hub.Ready(a.ctx)
}
