package workflow

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// Request runs a workflow.
type Request struct {
	Workflow string `json:"workflow" jsonschema:"A YAML file in the evidence directory, such as band-check."`
	Options

	// Loaded is for the command line, which has read the file already. It takes the place of Workflow.
	Loaded *Workflow `json:"-"`
}

// Run runs a workflow's steps on one connection. Each step is an operation of its own, which is checked and logged by
// itself, so this one is not made with hub.Define.
var Run = &hub.Operation[Request, *Result]{Run: loadAndRun}

func loadAndRun(ctx context.Context, h *hub.Hub, caller hub.Caller, req Request) (_ *Result, err error) {
	w := req.Loaded
	if w == nil {
		if w, err = LoadNamed(caller.Files, req.Workflow); err != nil {
			return nil, err
		}
	}
	return w.Run(ctx, h, caller, req.Options)
}
