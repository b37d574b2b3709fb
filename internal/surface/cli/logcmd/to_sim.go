package logcmd

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/tosim"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/analysis"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/logfile"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/logsim"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
)

// ToSimCommand is `gattkeeper to-sim`. It is not in the group, since it also takes a capture.
type ToSimCommand struct {
	File   string `arg:"" help:"A capture, or a Bluetooth log."`
	Output string `short:"o" placeholder:"FILE" help:"A new file to write, in place of standard output."`
	Flags
}

// Help returns the end of the command's help.
func (*ToSimCommand) Help() string {
	return "Use the result with `--radio sim:FILE`. One made from a log answers the writes that the log has. " +
		"A capture has none, so add replies yourself.\n\n" +
		app.Examples("to-sim band.blea.jsonl --output band.yaml")
}

// Run runs the command.
func (c *ToSimCommand) Run(a *app.App) error {
	// An existing file is never replaced, since it may be a simulation that someone has been editing.
	if _, err := os.Lstat(c.Output); c.Output != "" && !errors.Is(err, fs.ErrNotExist) {
		return ble.Errorf(ble.ConfigError, "%s exists already", ble.Quote(c.Output)).
			WithHint("Choose a new name, or remove that file.")
	}
	simulation, err := c.simulation(a)
	if err != nil {
		return err
	}
	if c.Output == "" {
		a.Out.Write(os.Stdout, simulation)
		return nil
	}
	if err := files.Anywhere().Write(c.Output, []byte(simulation)); err != nil {
		return err
	}
	a.Out.SimulationSaved(c.Output)
	return nil
}

func (c *ToSimCommand) simulation(a *app.App) (string, error) {
	// A capture is tried first, because it may come through a pipe, which can be read only once.
	capture, notACapture := evidence.Load(a.Ctx, files.Anywhere(), c.File)
	switch {
	case notACapture == nil && c.Flags != Flags{}:
		return "", ble.Errorf(ble.ConfigError, "%s is a capture, and --device and --capture are for a log", ble.Quote(c.File)).
			WithHint("Leave them out: a capture has one device, with its table.")
	case notACapture == nil:
		for _, lack := range tosim.Lacks(capture) {
			a.Out.PrintWarning("%s", lack)
		}
		return tosim.FromCapture(capture), nil
	case !isRegularFile(c.File) || evidence.BeginsAsCapture(files.Anywhere(), c.File):
		return "", notACapture
	}
	simulation, err := c.fromLog(a)
	if errors.Is(err, logfile.ErrNotALog) && strings.HasSuffix(c.File, evidence.Suffix) {
		return "", notACapture // it is neither, and the name says which was meant
	}
	return simulation, err
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (c *ToSimCommand) fromLog(a *app.App) (string, error) {
	log, device, err := c.InputFor(c.File).Open(a.Ctx, files.Anywhere())
	if err != nil {
		return "", err
	}
	defer log.Close()
	report, err := analysis.Analyze(a.Ctx, log, device, analysis.Options{})
	if err != nil {
		return "", err
	}
	simulation, err := logsim.Make(a.Ctx, log, report)
	if err != nil {
		return "", err
	}
	PrintNotes(a.Out.Screen, simulation.Notes)
	return simulation.Text, nil
}
