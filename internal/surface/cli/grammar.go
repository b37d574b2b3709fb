package cli

import (
	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/support/version"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/logcmd"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/profilecmd"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/servecmd"
)

// commands is the grammar of the command line. Besides kong's own tags, a command has these:
//
//   - uses names the sets of global flags that it and its subcommands use: database, server, keys, limits and
//     record. Flags of the other sets are hidden from its help, and refused. config.Globals puts each flag in its set.
//   - server:"ignored" lets a command that does not use --server run all the same when its variable or config key is
//     set. Give it only where nobody could think that the command acts on the server. Without it, it is refused.
//   - replay lets it follow `replay FILE`. The value is "works", or "refused" for a command that changes a device.
//     Such a command is still parsed and run, so that the error says that a capture cannot be changed.
//
// A flag may have a preset tag in place of a default, to share that with a tool. config/presets.go lists them.
type commands struct {
	config.Globals
	Version kong.VersionFlag `group:"global" help:"Print the version."`

	Doctor    doctorCommand    `cmd:"" group:"device" uses:"database,server" help:"Check the radio, and say how to mend it."`
	Scan      scanCommand      `cmd:"" group:"device" uses:"database,server,keys,record" replay:"works" help:"List the devices in range, with the readings they advertise."`
	Watch     watchCommand     `cmd:"" group:"device" uses:"database,server,keys,record" replay:"works" help:"Show devices' readings, follow them, or wait for a value."`
	Inspect   inspectCommand   `cmd:"" group:"device" uses:"database,server,record" replay:"works" help:"Show a device's services and characteristics."`
	Probe     probeCommand     `cmd:"" group:"device" uses:"database,server,record" replay:"works" help:"Read everything that a device lets you read."`
	Read      readCommand      `cmd:"" group:"device" uses:"database,server,record" replay:"works" help:"Read one characteristic or descriptor."`
	Subscribe subscribeCommand `cmd:"" group:"device" uses:"database,server,record" replay:"works" help:"Listen to one characteristic."`
	Observe   observeCommand   `cmd:"" group:"device" uses:"database,server,record" replay:"works" help:"Listen to several characteristics, or to all."`
	Write     writeCommand     `cmd:"" group:"device" uses:"database,server,record" replay:"refused" help:"Write bytes to a characteristic."`
	Exchange  exchangeCommand  `cmd:"" group:"device" uses:"database,server,record" replay:"refused" help:"Subscribe, write a command, and show the reply."`
	Pair      pairCommand      `cmd:"" group:"device" uses:"database,server,record" replay:"refused" help:"Pair and bond with a device."`
	Unpair    unpairCommand    `cmd:"" group:"device" uses:"database,server,record" replay:"refused" help:"Remove a bond."`
	Firmware  firmwareCommand  `cmd:"" group:"device" uses:"database,server,record" help:"List and update the firmware of an MCUmgr device."`

	Set      setCommand         `cmd:"" group:"output" uses:"database,server,limits,record" help:"Run an output at a level, or as a sequence or a wave."`
	Command  commandCommand     `cmd:"" group:"output" uses:"database,server,limits,record" help:"Send one of a profile's named commands."`
	Status   statusCommand      `cmd:"" group:"output" uses:"database,server,limits,record" help:"Show what is running, or a device's outputs and link history."`
	Stop     stopCommand        `cmd:"" group:"output" uses:"database,server,record" help:"Stop every output, and allow none until arm."`
	Arm      armCommand         `cmd:"" group:"output" uses:"database" server:"ignored" help:"Allow outputs again after stop."`
	Profiles profilecmd.Command `cmd:"" group:"output" uses:"database" server:"ignored" help:"List, show, check and install device profiles."`

	Capture  captureCommand      `cmd:"" group:"evidence" uses:"database,server,record" replay:"works" help:"Record a device in a file, without changing it."`
	Validate validateCommand     `cmd:"" group:"evidence" uses:"" server:"ignored" help:"Check that a capture is whole and well formed."`
	Diff     diffCommand         `cmd:"" group:"evidence" uses:"keys" server:"ignored" help:"Show what changed between two captures."`
	Replay   replayCommand       `cmd:"" group:"evidence" uses:"database,keys,limits,record" server:"ignored" help:"Run a command against a capture instead of a device."`
	Run      runCommand          `cmd:"" group:"evidence" uses:"database,server,limits,record" replay:"works" help:"Run a workflow of checks on a device."`
	Log      logcmd.Command      `cmd:"" group:"evidence" uses:"keys" server:"ignored" help:"Read a Bluetooth log from a phone, a computer or a sniffer."`
	ToSim    logcmd.ToSimCommand `cmd:"" group:"evidence" uses:"" server:"ignored" help:"Turn a capture or a log into a simulation file that you can edit."`

	MCP     servecmd.MCP     `cmd:"" group:"agent" uses:"database,keys,limits,record" replay:"works" name:"mcp" help:"Serve the tools to an MCP client over stdio."`
	Serve   servecmd.Serve   `cmd:"" group:"agent" uses:"database,keys,limits,record" help:"Serve the tools over HTTP, with sign-in and OAuth."`
	Gateway servecmd.Gateway `cmd:"" group:"agent" uses:"database,server,limits,record" help:"Offer this machine's radio to a server."`
	Console servecmd.Console `cmd:"" group:"agent" uses:"database,keys,limits,record" help:"Open the console, where granting and Stop are one tap."`
	Token   servecmd.Token   `cmd:"" group:"agent" uses:"database" help:"Create, list and revoke the credentials of serve."`
	Grant   grantCommand     `cmd:"" group:"agent" uses:"database" help:"Set what agents may do with a device."`
	Revoke  revokeCommand    `cmd:"" group:"agent" uses:"database" help:"Take all access to a device away from agents."`
	Devices devicesCommand   `cmd:"" group:"agent" uses:"database" help:"List known devices, their grants, and what agents have asked for."`
	Audit   auditCommand     `cmd:"" group:"agent" uses:"database" help:"Show who did what to which device."`

	Setup      setupCommand      `cmd:"" group:"setup" uses:"" server:"ignored" help:"Print an MCP client's configuration, and install the Skill."`
	Completion completionCommand `cmd:"" group:"setup" uses:"" server:"ignored" help:"Print a shell's completion script."`
}

const description = "Inspect, test and drive Bluetooth LE devices, yourself or through an AI agent, " +
	"within limits that the owner sets.\n\n" +
	"Try it with no hardware:\n\n\tgattkeeper --radio demo probe --device \"Pulse Band\""

func newParser(grammar *commands, options ...kong.Option) *kong.Kong {
	return kong.Must(grammar, append(options,
		kong.Name("gattkeeper"),
		kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.Help(config.PrintHelp),
		kong.WithHyphenPrefixedParameters(true),
		kong.ExplicitGroups([]kong.Group{
			{Key: "device", Title: "Devices:"},
			{Key: "output", Title: "Outputs:"},
			{Key: "evidence", Title: "Evidence and tests:"},
			{Key: "agent", Title: "Agents and access:"},
			{Key: "setup", Title: "Set-up:"},
			{Key: "global", Title: "Global flags:"},
		}),
		kong.Vars{"version": "gattkeeper " + version.Number},
		kong.PostBuild(config.ApplyPresets),
	)...)
}
