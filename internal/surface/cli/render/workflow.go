package render

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// WorkflowStep prints a step that has just passed or failed.
func (p Printer) WorkflowStep(step *report.StepResult) {
	if step.OK {
		p.Println(good("PASS  "), plain("%s  ", step.ID), faint("%s", stepOutcome(step)))
		return
	}
	why := cmp.Or(step.Check, string(step.Reason))
	if when := step.When(); when != "" {
		why += " in " + when
	}
	p.Println(bad("FAIL  "), strong("%s  ", step.ID), plain("%s ", why), faint("(the step on line %d)", step.Line))
	if step.Check != "" {
		p.Println(faint("      expected: "), plain("%s", step.Expected))
		p.Println(faint("      actual:   "), plain("%s", step.Actual))
	} else {
		p.Println(faint("      error: "), plain("%s", step.Message))
		p.Println(faint("      hint:  "), plain("%s", step.Hint))
	}
}

// stepOutcome says in a few words how a step has passed.
func stepOutcome(step *report.StepResult) string {
	switch {
	case step.ExpectedError != nil:
		return "as expected, " + step.ExpectedError.Message
	case step.Disconnected != "" && step.Unacknowledged:
		return "disconnected as expected, before the write was acknowledged"
	case step.Disconnected != "":
		return "disconnected as expected"
	case step.Detail == nil:
		return (time.Duration(step.DurationMS) * time.Millisecond).String()
	default:
		return stepFindings(step.Detail)
	}
}

// stepFindings says in a few words what a step that passed has seen.
func stepFindings(detail results.Result) string {
	switch r := detail.(type) {
	case *diagnose.InspectResult:
		return count(r.ProfileSummary.ServiceCount, "service")
	case *diagnose.ReadResult:
		return cmp.Or(meaning(r.Data, r.Decoded), r.Data.Hex)
	case *report.WaitResult:
		return cmp.Or(meaning(*r.Data, r.Decoded), r.Data.Hex)
	case *listen.SubscribeResult:
		return count(r.NotificationCount, "notification")
	case *diagnose.WriteResult:
		return "wrote " + count(r.Written.Length, "byte")
	case *listen.ExchangeResult:
		written := count(r.Written.Length, "byte")
		return fmt.Sprintf("wrote %s, heard %s", written, count(r.NotificationCount, "notification"))
	case *diagnose.PairResult:
		if r.AlreadyPaired {
			return "already paired"
		}
		return "paired"
	case *firmware.Result:
		findings := []string{strings.ReplaceAll(string(r.Status), "_", " ")}
		for _, image := range r.Images {
			if image.Active {
				findings = append(findings, fmt.Sprintf("%s (%.8s)", image.Version, image.Hash))
			}
		}
		return strings.Join(slices.Concat(findings, r.Notes), "; ")
	case *control.CommandResult:
		if r.Reply == nil {
			return "sent " + r.Command
		}
		return fmt.Sprintf(
			"sent %s, answered %s",
			r.Command,
			cmp.Or(r.Reply.Decoded.String(), hex.EncodeToString(r.Reply.Hex)),
		)
	default:
		return "connected"
	}
}

// WorkflowVerdict prints the steps that were skipped, the figures of those that were repeated, and the totals.
func (p Printer) WorkflowVerdict(r *report.Result) {
	for _, step := range r.Skipped() {
		p.Println(warn("SKIP  "), plain("%s", step.ID))
	}
	p.workflowStatistics(r.Repeated())
	totals := r.Summary
	verdict := good("%d passed", totals.PassedCount)
	switch soak := r.Soak; {
	case soak != nil && soak.FailedRoundCount > 0:
		verdict = bad("%d of %s failed, first round %d",
			soak.FailedRoundCount, count(soak.RoundCount, "round"), soak.FirstFailedRound)
	case soak != nil:
		verdict = good("%s passed", count(soak.RoundCount, "round"))
	case !r.OK:
		verdict = bad("%d passed, %d failed, %d skipped", totals.PassedCount, totals.FailedCount, totals.SkippedCount)
	}
	p.Println(strong("%s: ", r.Name), verdict)
	if r.Soak != nil && r.Soak.EndReason != "" {
		p.Println(warn("It ended early: %s", r.Soak.EndReason))
	}
}

// workflowStatistics prints a row for each measurement of each step, and then each kind of failure.
func (p Printer) workflowStatistics(steps []*report.StepResult) {
	if len(steps) == 0 {
		return
	}
	titles := slices.Concat([]string{"step", "runs", "failed", "measured"}, report.PercentileNames)
	table := screen.NewTable(lists.Map(titles, strings.ToUpper)...)
	for _, step := range steps {
		s := step.Statistics
		failed := plain("0")
		if s.FailedCount > 0 {
			failed = bad("%d", s.FailedCount)
		}
		row := []screen.Span{plain("%s", step.ID), plain("%d", s.RunCount), failed}
		if len(s.Percentiles) == 0 {
			table.Add(row...)
		}
		for _, name := range slices.Sorted(maps.Keys(s.Percentiles)) {
			row = append(row, faint("%s", name))
			for _, value := range s.Percentiles[name].Values() {
				row = append(row, plain("%s", humanize.Ftoa(value)))
			}
			table.Add(row...)
			row = []screen.Span{plain(""), plain(""), plain("")}
		}
	}
	p.Println()
	p.PrintTable(table)
	p.Println()
	for _, step := range steps {
		for _, group := range step.Statistics.Failures {
			p.Println(bad("%s  ", step.ID), plain("%s", group))
		}
	}
}
