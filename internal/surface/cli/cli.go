// Package cli is the command line. It parses, calls the hub, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

const exitUsage = 2

// Opener makes the hub. The caller of Main supplies it, so that this package never sees a radio.
type Opener func(context.Context, Options) (*hub.Hub, error)

// Options are the settings that an Opener needs.
type Options struct {
	Radio string
	Store *store.Store
	// Server, if set, stands in for the radio.
	Server      *client.Server
	ReplaySpeed float64
	hub.Settings
}

type commands struct {
	globals

	Doctor    doctorCommand    `cmd:"" group:"device" help:"Check the radio, and say how to mend it."`
	Scan      scanCommand      `cmd:"" group:"device" help:"List the devices in range, with the readings they advertise."`
	Inspect   inspectCommand   `cmd:"" group:"device" help:"Show a device's services and characteristics."`
	Probe     probeCommand     `cmd:"" group:"device" help:"Read everything that a device lets you read."`
	Read      readCommand      `cmd:"" group:"device" help:"Read one characteristic or descriptor."`
	Subscribe subscribeCommand `cmd:"" group:"device" help:"Listen to one characteristic."`
	Observe   observeCommand   `cmd:"" group:"device" help:"Listen to several characteristics, or to all."`
	Write     writeCommand     `cmd:"" group:"device" help:"Write bytes to a characteristic."`
	Exchange  exchangeCommand  `cmd:"" group:"device" help:"Subscribe, write a command, and show the reply."`
	Pair      pairCommand      `cmd:"" group:"device" help:"Pair and bond with a device."`
	Unpair    unpairCommand    `cmd:"" group:"device" help:"Remove a bond."`

	Set      setCommand      `cmd:"" group:"output" help:"Run an output at a level, for a time."`
	Command  commandCommand  `cmd:"" group:"output" help:"Send one of a profile's named commands."`
	Status   statusCommand   `cmd:"" group:"output" help:"Show what is running, or what a device can do."`
	Stop     stopCommand     `cmd:"" group:"output" help:"Stop every output, and allow none until arm."`
	Arm      armCommand      `cmd:"" group:"output" help:"Allow outputs again after stop."`
	Profiles profilesCommand `cmd:"" group:"output" help:"List, show and check device profiles."`

	Capture  captureCommand  `cmd:"" group:"evidence" help:"Record a device in a file, without changing it."`
	Validate validateCommand `cmd:"" group:"evidence" help:"Check that a capture is whole and well formed."`
	Diff     diffCommand     `cmd:"" group:"evidence" help:"Show what changed between two captures."`
	Replay   replayCommand   `cmd:"" group:"evidence" help:"Run a command against a capture instead of a device."`
	Run      runCommand      `cmd:"" group:"evidence" help:"Run a workflow of checks on a device."`
	ToSim    toSimCommand    `cmd:"" group:"evidence" help:"Turn a capture into a simulation file that you can edit."`

	MCP     mcpCommand     `cmd:"" group:"agent" name:"mcp" help:"Serve the tools to an MCP client over stdio."`
	Serve   serveCommand   `cmd:"" group:"agent" help:"Serve the tools over HTTP, with sign-in and OAuth."`
	Gateway gatewayCommand `cmd:"" group:"agent" help:"Offer this machine's radio to a server."`
	Console consoleCommand `cmd:"" group:"agent" help:"Open the console, where granting and Stop are one tap."`
	Token   tokenCommand   `cmd:"" group:"agent" help:"Create, list and revoke the credentials of serve."`
	Grant   grantCommand   `cmd:"" group:"agent" help:"Set what agents may do with a device."`
	Revoke  revokeCommand  `cmd:"" group:"agent" help:"Take all access to a device away from agents."`
	Devices devicesCommand `cmd:"" group:"agent" help:"List known devices, their grants, and what agents have asked for."`
	Audit   auditCommand   `cmd:"" group:"agent" help:"Show who did what to which device."`

	Setup      setupCommand      `cmd:"" group:"setup" help:"Print an MCP client's configuration, and install the Skill."`
	Completion completionCommand `cmd:"" group:"setup" help:"Print a shell's completion script."`
}

func newParser(grammar *commands, options ...kong.Option) *kong.Kong {
	return kong.Must(grammar, append(options,
		kong.Name("gattkeeper"),
		kong.Description("Inspect, test and drive Bluetooth LE devices, yourself or through an AI agent, within limits that the owner sets.\n\n"+
			"Try it with no hardware:\n\n\tgattkeeper --radio demo probe --device \"Pulse Band\""),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.Help(printHelp),
		kong.WithHyphenPrefixedParameters(true),
		kong.ExplicitGroups([]kong.Group{
			{Key: "device", Title: "Devices:"}, {Key: "output", Title: "Outputs:"}, {Key: "evidence", Title: "Evidence and tests:"}, {Key: "agent", Title: "Agents and access:"}, {Key: "setup", Title: "Set-up:"},
			{Key: "global", Title: "Global flags:"},
		}),
		kong.Vars{"version": "gattkeeper " + version.Number},
		kong.PostBuild(applyPresets),
	)...)
}

// Main runs one command, and returns the exit code.
func Main(args []string, open Opener) int {
	var grammar commands
	config, replaying := &configFile{}, &replayDefaults{}
	parser := newParser(&grammar, kong.Resolvers(config, replaying))
	completeIfAsked(parser)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	unsetEmptyVariables(parser.Model)
	parsed, err := parser.Parse(args)
	lines := []*kong.Context{parsed}
	if err == nil && parsed.Selected().Name == "replay" {
		parsed, err = replaying.parseOperation(parser, &grammar)
		lines = append(lines, parsed)
	}
	var unusedFlag error
	if err == nil {
		unusedFlag = checkFlagsAreUsed(lines...)
	}
	if failed, ok := errors.AsType[*kong.ParseError](err); ok {
		parsed = failed.Context
	}

	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	defer catchSignals(interrupt)()
	a := &app{ctx: ctx, globals: &grammar.globals, open: open, replaySpeed: replaying.speed, screen: newScreen(interrupt)}
	line, isStop := salvageStop(parser.Model, args)
	if isStop && (err != nil || config.err != nil) {
		a.stopAnyway(line)
	}
	if err != nil && config.err == nil {
		a.finish(nil)
		return reportUsage(err)
	}
	if unusedFlag != nil && parsed.Command() != "stop" {
		a.printError(ble.AsError(unusedFlag))
		return exitUsage
	} else if unusedFlag != nil {
		// A stop goes ahead as asked, and its exit code says only whether it worked.
		defer a.remark(warn("warning: "), plain("%s", ble.AsError(unusedFlag).Message))
	}
	if err = config.err; err == nil {
		err = a.run(parsed)
	} else if parsed != nil && !isStop {
		a.format = formatOf(parsed)
	}
	return a.finish(err)
}

func reportUsage(err error) int {
	command := "gattkeeper"
	if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context.Selected() != nil {
		command = failed.Context.Selected().FullPath()
	}
	fmt.Fprintf(os.Stderr, "error: %s\n hint: Run `%s --help`.\n", ble.CleanText(err.Error()), command)
	return exitUsage
}

// killedBy ends a command quietly, with the exit code that shells give for the signal.
type killedBy syscall.Signal

func (k killedBy) Error() string { return syscall.Signal(k).String() }

// catchSignals lets a command release its device, which the system would otherwise
// keep connected. A second signal ends the process at once.
func catchSignals(interrupt context.CancelCauseFunc) (stop func()) {
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error that can be handled
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		if received, ok := (<-signals).(syscall.Signal); ok {
			signal.Stop(signals)
			interrupt(killedBy(received))
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
