// Package workflow runs the device checks of a YAML file. It reaches a device only
// through the hub's operations, so its caller's access level, locks and audit apply.
// docs/workflows.md describes the file. Package spec reads it, judge checks its expectations, and report has the
// results.
package workflow

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// Request runs a workflow.
type Request struct {
	Workflow string `json:"workflow" jsonschema:"A YAML file in the evidence directory, such as band-check."`
	Options

	// Loaded is for the command line, which has read the file already. It takes the place of Workflow.
	Loaded *spec.Workflow `json:"-"`
}

// Run runs a workflow's steps on one connection. Each step is an operation of its own, which is checked and logged by
// itself, so this one is not made with hub.Define.
var Run = &hub.Operation[Request, *report.Result]{Run: loadAndRun}

func loadAndRun(ctx context.Context, h *hub.Hub, caller hub.Caller, req Request) (_ *report.Result, err error) {
	w := req.Loaded
	if w == nil {
		if w, err = spec.LoadNamed(caller.Files, req.Workflow); err != nil {
			return nil, err
		}
	}
	return run(ctx, h, caller, w, req.Options)
}
