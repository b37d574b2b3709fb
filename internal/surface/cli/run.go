package cli

import (
	"cmp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
)

type runCommand struct {
	Workflow   string `arg:"" help:"A YAML file of steps."`
	Device     string `short:"d" placeholder:"DEVICE" help:"Use this device in place of the workflow's."`
	AllowWrite bool   `help:"Let steps write, if the workflow's policy does too."`
	Reason     string `placeholder:"TEXT" help:"Why it writes, for the audit log."`
	JUnit      string `name:"junit" placeholder:"FILE" help:"Write a JUnit XML report, however the run ends."`
	app.JSONFlag
}

func (*runCommand) Help() string {
	return "One connection serves all steps. " +
		"The first failure gives the exit code, which is 3 for an expectation.\n\n" +
		app.Examples("run examples/band-check.yaml", "run examples/uart-commands.yaml --allow-write --junit report.xml")
}

func (c *runCommand) Run(a *app.App) error {
	if err := c.checkReportPath(); err != nil {
		return err
	}
	w, err := spec.Load(files.Anywhere(), c.Workflow)
	if err != nil {
		c.saveReport(a, spec.Unloaded(c.Workflow), nil, err)
		return err
	}
	options := workflow.Options{Device: c.Device, AllowWrite: c.AllowWrite, Reason: c.Reason}
	req := workflow.Request{Loaded: w, Options: options}
	if a.Format == app.AsText {
		req.OnConnect = func(d results.Device) { a.Out.DeviceHeading(d) }
		req.OnResult = a.Out.WorkflowStep
	}
	result, err := app.Call(a, a.Radio, a.Owner(), workflow.Run, req)
	// An interrupted command prints no result, but its report has the steps so far.
	if err == nil && a.Ctx.Err() != nil {
		err = cmp.Or(result.LastFailure(), a.Ctx.Err())
	}
	err = app.Report(a, result, err, func(r *report.Result) { a.Out.WorkflowVerdict(w, r) })
	c.saveReport(a, w, result, err)
	return err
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
