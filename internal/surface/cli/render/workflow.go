package render

import (
	"cmp"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// WorkflowStep prints a step that has just passed or failed.
func (p Printer) WorkflowStep(step *report.StepResult) {
	if step.OK {
		p.Println(good("PASS  "), plain("%s  ", step.ID), faint("%s", stepFindings(step.Detail)))
		return
	}
	why := cmp.Or(step.Check, string(step.Reason))
	p.Println(bad("FAIL  "), strong("%s  ", step.ID), plain("%s ", why), faint("(the step on line %d)", step.Line))
	if step.Check != "" {
		p.Println(faint("      expected: "), plain("%s", step.Expected))
		p.Println(faint("      actual:   "), plain("%s", step.Actual))
	} else {
		p.Println(faint("      error: "), plain("%s", step.Message))
		p.Println(faint("      hint:  "), plain("%s", step.Hint))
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
	default:
		return "connected"
	}
}

// WorkflowVerdict prints the steps that were skipped, and the totals.
func (p Printer) WorkflowVerdict(w *spec.Workflow, r *report.Result) {
	totals := r.Summary
	for _, step := range w.Steps[len(w.Steps)-totals.SkippedCount:] {
		p.Println(warn("SKIP  "), plain("%s", step.ID))
	}
	verdict := good("%d passed", totals.PassedCount)
	if !r.OK {
		verdict = bad("%d passed, %d failed, %d skipped", totals.PassedCount, totals.FailedCount, totals.SkippedCount)
	}
	p.Println(strong("%s: ", r.Name), verdict)
}
