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

func (c *stopCommand) Run(a *app) error {
	// A stop uses none of these, so a mistake in them must not hold it up.
	a.limitFlags, a.BTHomeKey = limitFlags{}, nil
	if a.Server != "" {
		// That may be set for every command, and must not keep a Stop from what runs on this machine.
		var local error
		if hub.RunsAnything(a.dataDir()) {
			local = stopEverything(a)
		}
		return cmp.Or(a.stopOnServer(), local)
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
		a.printStops(r, "Nothing was running.")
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

// salvageDataDir finds that one setting in a config file that may be wrong anywhere else.
func salvageDataDir(path string) string {
	content, _ := os.ReadFile(cmp.Or(path, filepath.Join(xdg.ConfigHome, "gattkeeper", "config.yaml"))) // without it there is the default
	// A key, with its indented lines; or a member of a one-line mapping.
	for _, entry := range regexp.MustCompile(`(?m)^\x{feff}?["']?data[-_]dir\b.*(?:\n[ \t].*)*|^[ \t]+data[-_]dir\b.*|^[^#\n]*?[{,]\s*(["']?data[-_]dir\b[^,}\n]*)`).FindAllSubmatch(content, -1) {
		firstLine, _, _ := bytes.Cut(entry[0], []byte("\n"))
		for _, text := range [][]byte{entry[1], entry[0], firstLine} {
			var setting struct {
				DataDir string `yaml:"data-dir"`
			}
			if yamlfile.Decode(path, text, &setting) == nil && setting.DataDir != "" {
				return setting.DataDir
			}
		}
	}
	return ""
}

// stopAnyway is the owner's Stop for a command line, variable or config file that has a
// mistake in it, which the caller goes on to report on standard error.
func (a *app) stopAnyway(line stopLine) {
	a.DataDir = cmp.Or(line.flags["data-dir"], os.Getenv("GATTKEEPER_DATA_DIR"))
	if a.DataDir == "" {
		a.DataDir = salvageDataDir(cmp.Or(line.flags["config"], os.Getenv("GATTKEEPER_CONFIG")))
	}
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
		a.printRunning(r.Running)
	})
}
