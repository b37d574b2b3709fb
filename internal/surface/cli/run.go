package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

type runCommand struct {
	Workflow   string `arg:"" help:"A YAML file of steps."`
	Device     string `short:"d" placeholder:"DEVICE" help:"Use this device in place of the workflow's."`
	AllowWrite bool   `help:"Let steps write, if the workflow's policy does too."`
	Reason     string `placeholder:"TEXT" help:"Why it writes, for the audit log."`
	JUnit      string `name:"junit" placeholder:"FILE" help:"Write a JUnit XML report, however the run ends."`

	Repeat *int            `placeholder:"N" help:"Soak: run it this many times, going on after a failed round."`
	For    *config.Seconds `placeholder:"DURATION" help:"Soak: run it again and again for this long, such as 8h."`

	RecordOnFailure string `placeholder:"FILE" help:"Like --record, but keep the file only if the run fails. A soak keeps the failing round."`
	app.JSONFlag

	// keptRounds lists the rounds whose traffic is kept.
	keptRounds []int
}

func (*runCommand) Help() string {
	return "One connection serves all steps. " +
		"The first failure gives the exit code, which is 3 for an expectation.\n\n" +
		app.Examples(
			"run examples/band-check.yaml",
			"run examples/uart-commands.yaml --allow-write --junit report.xml",
			"run examples/uart-commands.yaml --allow-write --repeat 20 --record-on-failure failed.pcapng",
		)
}

func (c *runCommand) Run(a *app.App) error {
	if err := cmp.Or(c.checkFlags(a), c.checkReportPath()); err != nil {
		return err
	}
	if c.RecordOnFailure != "" {
		a.Record, a.HoldsRecording = c.RecordOnFailure, true
	}
	w, err := spec.Load(files.Anywhere(), c.Workflow)
	if err != nil {
		c.saveReport(a, spec.Unloaded(c.Workflow), nil, err)
		return err
	}
	caller := a.Owner()
	caller.Prompts = pairingPrompts(a)
	result, err := app.Call(a, a.Radio, caller, workflow.Run, workflow.Request{Loaded: w, Options: c.options(a)})
	isSoak := err == nil && result.Soak != nil
	if err == nil && a.Ctx.Err() != nil && !isSoak {
		// An interrupted run prints no result, but its report has the steps so far.
		err = cmp.Or(result.LastFailure(), a.Ctx.Err())
	} else if err != nil && a.Ctx.Err() == nil {
		c.keepTraffic(a, 0)
	}
	err = app.Report(a, result, err, a.Out.WorkflowVerdict)
	c.saveReport(a, w, result, err)
	if isSoak && a.Ctx.Err() != nil {
		return result.LastFailure() // it may tell of a write whose outcome is unknown
	}
	return err
}

func (c *runCommand) checkFlags(a *app.App) error {
	const year = 365 * 24 * 3600
	switch {
	case c.Repeat != nil && *c.Repeat < 1:
		return ble.Errorf(ble.ConfigError, "--repeat is %d, and must be at least 1", *c.Repeat).
			WithHint("Give the number of rounds, or use --for.")
	case c.For != nil && !(*c.For >= 0.001 && *c.For <= year): // NaN is out of range
		return ble.Errorf(ble.ConfigError, "--for is %v seconds, and must be from a millisecond to a year", *c.For).
			WithHint("Give a length of time, such as 30m or 8h.")
	case c.RecordOnFailure != "" && a.Record != "":
		return ble.Errorf(ble.ConfigError, "--record and --record-on-failure are both given").
			WithHint("Use --record to keep everything, or --record-on-failure to keep only a failure.")
	default:
		return nil
	}
}

func (c *runCommand) options(a *app.App) workflow.Options {
	options := workflow.Options{Device: c.Device, AllowWrite: c.AllowWrite, Reason: c.Reason}
	if c.Repeat != nil {
		options.Repeat = *c.Repeat
	}
	if c.For != nil {
		options.For = c.For.Duration()
	}
	if a.UsesServer() {
		options.Server = workflowServer{a}
	}
	if a.Format == app.AsText {
		options.OnConnect = func(d results.Device) { a.Out.DeviceHeading(d) }
	}
	options.OnRound = func(round int) {
		if c.RecordOnFailure != "" && round > 1 {
			a.Recorder().NextPart(a.Ctx)
		}
		a.Recorder().Note("Round %d begins.", round)
	}
	options.OnResult = func(step *report.StepResult) {
		if a.Format == app.AsText {
			a.Out.WorkflowStep(step)
		}
		if !step.OK && step.Reason != ble.Cancelled {
			// The message is left out, since it may quote a value at any length.
			a.Recorder().Note("The step %s has failed: %s.", step.ID, cmp.Or(step.Check, string(step.Reason)))
			c.keepTraffic(a, step.Round)
		}
	}
	return options
}

// keepTraffic keeps the recording of the current round, for --record-on-failure. The first goes to the file that was
// named, and each later one to a file with its round in its name.
func (c *runCommand) keepTraffic(a *app.App, round int) {
	const mostFiles = 10
	if c.RecordOnFailure == "" || a.Hub == nil || slices.Contains(c.keptRounds, round) ||
		len(c.keptRounds) == mostFiles {
		return
	}
	path := c.RecordOnFailure
	if suffix := filepath.Ext(path); len(c.keptRounds) > 0 {
		path = fmt.Sprintf("%s.round-%d%s", strings.TrimSuffix(path, suffix), round, suffix)
	}
	c.keptRounds = append(c.keptRounds, round)
	a.Recorder().KeepPart(path, func() { a.Out.Remark(screen.Faint("The traffic of the failure is in %s", path)) })
}

// checkReportPath checks, before the run, that its report can be saved.
func (c *runCommand) checkReportPath() error {
	if c.JUnit == "" {
		return nil
	}
	// If the arguments were given in the wrong order, the report would overwrite the workflow.
	if c.JUnit == c.Workflow || spec.HasSuffix(c.JUnit) || strings.HasSuffix(c.JUnit, evidence.Suffix) {
		return ble.Errorf(ble.ConfigError, "the report would replace %s, which is named as a workflow or a capture",
			ble.Quote(c.JUnit)).
			WithHint("Give --junit a name such as report.xml.")
	}
	draft, err := files.Anywhere().Draft(c.JUnit)
	if err == nil {
		draft.Discard()
	}
	return err
}

// saveReport writes the JUnit report, if one was asked for. If that fails, the error goes to standard error even with
// --json, because standard output has the result of the run.
func (c *runCommand) saveReport(a *app.App, w *spec.Workflow, result *report.Result, startErr error) {
	if c.JUnit == "" {
		return
	}
	text, err := report.JUnit(w, result, startErr)
	if err == nil {
		err = files.Anywhere().Write(c.JUnit, text)
	}
	if err != nil {
		a.Out.PrintError(err)
		a.ExitCode = cmp.Or(a.ExitCode, ble.AsError(err).ExitCode)
	}
}
