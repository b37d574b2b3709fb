package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

type runCommand struct {
	Workflow   string `arg:"" help:"A YAML file of steps."`
	Device     string `short:"d" placeholder:"DEVICE" help:"Use this device in place of the workflow's."`
	AllowWrite bool   `help:"Let steps write, if the workflow's policy does too."`
	Reason     string `placeholder:"TEXT" help:"Why it writes, for the audit log."`
	JUnit      string `name:"junit" placeholder:"FILE" help:"Write a JUnit XML report, however the run ends."`
	jsonFlag
}

func (*runCommand) Help() string {
	return "One connection serves all steps. The first failure gives the exit code, which is 3 for an expectation.\n\n" + examples(
		"run examples/band-check.yaml", "run examples/uart-commands.yaml --allow-write --junit report.xml")
}

func (c *runCommand) Run(a *app) error {
	if err := c.checkReportPath(); err != nil {
		return err
	}
	w, err := workflow.Load(files.Anywhere(), c.Workflow)
	if err != nil {
		c.report(a, workflow.Unloaded(c.Workflow), nil, err)
		return err
	}
	options := workflow.Options{Device: c.Device, AllowWrite: c.AllowWrite, Reason: c.Reason}
	if a.format == asText {
		options.OnConnect, options.OnResult = func(d hub.Device) { a.printDevice(d) }, a.printWorkflowStep
	}
	var result *workflow.Result
	run := func(h *hub.Hub, ctx context.Context, caller hub.Caller, options workflow.Options) (_ *workflow.Result, err error) {
		// An interrupted command prints no result, but its report has the steps so far.
		if result, err = w.Run(ctx, h, caller, options); err == nil && ctx.Err() != nil {
			return nil, cmp.Or(result.LastFailure(), ctx.Err())
		}
		return result, err
	}
	err = onRadio(a, a.owner(), run, options, func(r *workflow.Result) { a.printWorkflowVerdict(w, r) })
	c.report(a, w, result, err)
	return err
}

// checkReportPath finds out before the run that its report could not be saved.
func (c *runCommand) checkReportPath() error {
	if c.JUnit == "" {
		return nil
	}
	// Arguments in the wrong order must not cost someone their workflow.
	if c.JUnit == c.Workflow || workflow.HasSuffix(c.JUnit) || strings.HasSuffix(c.JUnit, evidence.Suffix) {
		return ble.Errorf(ble.ConfigError, "the report would replace %s, which is named as a workflow or a capture", ble.Quote(c.JUnit)).
			WithHint("Give --junit a name such as report.xml.")
	}
	draft, err := files.Anywhere().Draft(c.JUnit)
	if err == nil {
		draft.Discard()
	}
	return err
}

// report keeps its own failure off standard output, which has the run's.
func (c *runCommand) report(a *app, w *workflow.Workflow, result *workflow.Result, startErr error) {
	if c.JUnit == "" {
		return
	}
	report, err := w.JUnit(result, startErr)
	if err == nil {
		err = files.Anywhere().Write(c.JUnit, report)
	}
	if err != nil {
		a.printError(ble.AsError(err))
		a.exitCode = cmp.Or(a.exitCode, ble.AsError(err).ExitCode)
	}
}

func (a *app) printWorkflowStep(step *workflow.StepResult) {
	if step.OK {
		a.println(good("PASS  "), plain("%s  ", step.ID), faint("%s", stepFindings(step.Detail)))
		return
	}
	a.println(bad("FAIL  "), strong("%s  ", step.ID), plain("%s ", cmp.Or(step.Check, string(step.Reason))), faint("(the step on line %d)", step.Line))
	if step.Check != "" {
		a.println(faint("      expected: "), plain("%s", step.Expected))
		a.println(faint("      actual:   "), plain("%s", step.Actual))
	} else {
		a.println(faint("      error: "), plain("%s", step.Message))
		a.println(faint("      hint:  "), plain("%s", step.Hint))
	}
}

// stepFindings is what a step that passed saw, in a few words.
func stepFindings(detail hub.Result) string {
	switch r := detail.(type) {
	case *hub.InspectResult:
		return count(r.ProfileSummary.ServiceCount, "service")
	case *hub.ReadResult:
		return cmp.Or(meaning(r.Data, r.Decoded), r.Data.Hex)
	case *workflow.WaitResult:
		return cmp.Or(meaning(*r.Data, r.Decoded), r.Data.Hex)
	case *hub.SubscribeResult:
		return count(r.NotificationCount, "notification")
	case *hub.WriteResult:
		return "wrote " + count(r.Written.Length, "byte")
	case *hub.ExchangeResult:
		return fmt.Sprintf("wrote %s, heard %s", count(r.Written.Length, "byte"), count(r.NotificationCount, "notification"))
	default:
		return "connected"
	}
}

func (a *app) printWorkflowVerdict(w *workflow.Workflow, r *workflow.Result) {
	for _, step := range w.Steps[len(w.Steps)-r.Summary.SkippedCount:] {
		a.println(warn("SKIP  "), plain("%s", step.ID))
	}
	verdict := good("%d passed", r.Summary.PassedCount)
	if !r.OK {
		verdict = bad("%d passed, %d failed, %d skipped", r.Summary.PassedCount, r.Summary.FailedCount, r.Summary.SkippedCount)
	}
	a.println(strong("%s: ", r.Name), verdict)
}
