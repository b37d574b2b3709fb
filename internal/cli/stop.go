package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/yamlfile"
)

type stopCommand struct {
	Device string `short:"d" placeholder:"DEVICE" help:"Stop only this device, even if something else started it, and do not latch."`
	jsonFlag
}

func (*stopCommand) Help() string {
	return "It reaches every Gattkeeper process that shares the data directory, and latches: no output, command or write is allowed until `arm`.\n\n" +
		examples("stop --device ST462A", "stop")
}

func (c *stopCommand) Run(a *app) (failure error) {
	// A stop uses none of these, so a mistake in them must not hold it up.
	a.limitFlags, a.BTHomeKey = limitFlags{}, nil
	if err := a.chooseDatabase(); err != nil {
		defer func() { failure = cmp.Or(failure, err) }()
	}
	if a.Server != "" && c.Device != "" {
		return a.stopOnServer(c.Device)
	} else if a.Server != "" {
		return a.stopHereAndOnServer()
	}
	if c.Device != "" {
		err := onRadio(a, a.owner(), (*hub.Hub).StopDevice, hub.StopDeviceRequest{Device: c.Device}, func(r *hub.StopResult) {
			a.printStops(r, "This device has nothing to stop.")
			a.println(plain("It can be started again. `gattkeeper stop` alone forbids that."))
		})
		if err == nil || a.hub != nil {
			return err
		}
		// The radio setting is wrong. Stopping everything needs none.
		a.printError(ble.AsError(err))
		defer func() { a.exitCode = cmp.Or(a.exitCode, ble.AsError(err).ExitCode) }()
	}
	return stopEverything(a)
}

func stopEverything(a *app) error {
	return offRadio(a, (*hub.Hub).Stop, hub.OwnerRequest{}, func(r *hub.StopResult) {
		if a.printStops(r, "Nothing was running."); a.store().Shared() {
			a.println(warn("This covers the tenant %s alone.", hub.DefaultTenant), plain(" For another, use --server with its token."))
		}
		if r.LatchPending && r.Error != nil {
			a.printError(r.Error)
			return
		}
		a.println(strong("Stop is on."), plain(" No output, command or write is allowed until `gattkeeper arm`."))
	})
}

// stopLine is what matters of a `stop` command line that the parser refused.
type stopLine struct {
	// flags holds the values of the global flags.
	flags map[string]string
	json  bool
}

// salvageStop reads past mistakes, where the parser ends at the first.
func salvageStop(model *kong.Application, args []string) (line stopLine, isStop bool) {
	line.flags = map[string]string{}
	afterUnknownFlag := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		name = strings.ReplaceAll(name, "_", "-")
		mayBeValue := afterUnknownFlag
		afterUnknownFlag = false
		switch {
		case !strings.HasPrefix(word, "-"):
			isCommand := slices.ContainsFunc(model.Children, func(command *kong.Node) bool { return command.Name == word })
			if isStop = isStop || word == "stop"; !isStop && (isCommand || !mayBeValue) {
				return line, false
			}
		case name == "help" || name == "h":
			return line, false
		case name == "json":
			line.json = true
		case slices.ContainsFunc(model.Flags, func(flag *kong.Flag) bool { return flag.Name == name && !flag.IsBool() }):
			if !hasValue && i+1 < len(args) {
				i++
				value = args[i]
			}
			line.flags[name] = value
		default:
			afterUnknownFlag = !hasValue
		}
	}
	return line, isStop
}

// salvage finds one setting among flags, variables and a config file that may be wrong anywhere else.
func (line stopLine) salvage(key string) string {
	if given := cmp.Or(line.flags[key], os.Getenv("GATTKEEPER_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_")))); given != "" {
		return given
	}
	path := cmp.Or(line.flags["config"], os.Getenv("GATTKEEPER_CONFIG"))
	content, _ := os.ReadFile(cmp.Or(path, filepath.Join(xdg.ConfigHome, "gattkeeper", "config.yaml"))) // without it there is the default
	// A key, with its indented lines; or a member of a one-line mapping.
	const pattern = `(?m)^\x{feff}?["']?KEY\b.*(?:\n[ \t].*)*|^[ \t]+KEY\b.*|^[^#\n]*?[{,]\s*(["']?KEY\b[^,}\n]*)`
	for _, entry := range regexp.MustCompile(strings.ReplaceAll(pattern, "KEY", strings.ReplaceAll(key, "-", "[-_]"))).FindAllSubmatch(content, -1) {
		firstLine, _, _ := bytes.Cut(entry[0], []byte("\n"))
		for _, text := range [][]byte{entry[1], entry[0], firstLine} {
			var setting struct {
				DataDir   string `yaml:"data-dir"`
				Database  string `yaml:"database"`
				Server    string `yaml:"server"`
				TokenFile string `yaml:"token-file"`
			}
			err := yamlfile.Decode(path, text, &setting)
			if value := map[string]string{"data-dir": setting.DataDir, "database": setting.Database, "server": setting.Server, "token-file": setting.TokenFile}[key]; err == nil && value != "" {
				return value
			}
		}
	}
	return ""
}

// stopAnyway is the owner's Stop for a command line, variable or config file that has a
// mistake in it, which the caller goes on to report on standard error.
func (a *app) stopAnyway(line stopLine) {
	a.DataDir, a.Server, a.TokenFile = line.salvage("data-dir"), line.salvage("server"), line.salvage("token-file")
	a.Database = line.salvage("database")
	if line.json {
		a.format = asJSON
	}
	if err := new(stopCommand).Run(a); err != nil {
		a.fail(err)
	}
	a.format = asText
	// The mistake may have hidden the directory that was meant.
	fmt.Fprintf(os.Stderr, "note: this stop covers the data directory %s\n", ble.CleanText(a.dataDir()))
}

func (a *app) printStops(r *hub.StopResult, ifNone string) {
	if len(r.Stopped) == 0 {
		a.println(plain("%s", ifNone))
	}
	for _, report := range r.Stopped {
		a.printStop(report)
	}
}

func (a *app) printStop(r hub.StopReport) {
	if r.Confirmed {
		a.println(good("Stopped %s", r.Device), plain(": %s.", r.Reason))
		if r.Unacknowledged {
			a.println(faint("This device does not acknowledge writes: check that it is off."))
		}
	} else {
		a.println(bad("Stop unconfirmed: turn %s off by hand.", r.Device), plain(" The stop could not be delivered: %s.", r.Problem))
	}
}

type armCommand struct {
	jsonFlag
}

func (*armCommand) Help() string { return "Nothing resumes.\n\n" + examples("arm") }

func (*armCommand) Run(a *app) error {
	return offRadio(a, (*hub.Hub).Arm, hub.OwnerRequest{}, func(r *hub.StatusResult) {
		a.println(good("Armed."), plain(" Outputs, commands and writes are allowed again, within the grants."))
		if a.printRunning(r.Running); a.Server != "" {
			a.println(warn("That is this machine alone."), plain(" The server is armed in its console."))
		}
	})
}
