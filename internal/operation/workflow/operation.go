package workflow

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// Request runs a workflow.
type Request struct {
	Workflow   string `json:"workflow" jsonschema:"The workflow: a YAML file in the evidence directory, with or without .yaml or .yml, such as band-check."`
	AllowWrite bool   `json:"allow_write,omitempty" jsonschema:"Let steps write, if the workflow's policy does too. It grants nothing: the owner must also have granted write access. The default is false, so that nothing changes by accident."`
	Device     string `json:"device,omitempty" jsonschema:"Use this device in place of the workflow's: an identifier, a whole name, or a selector from ble_replay. The default is the workflow's own."`
	Reason     string `json:"reason,omitempty" jsonschema:"Why it writes, in up to 200 characters, for the owner's audit log. The default names the workflow and the step."`

	// The rest is for the command line. Loaded takes the place of Workflow, and the callbacks are as in Options.
	Loaded    *Workflow            `json:"-"`
	OnConnect func(results.Device) `json:"-"`
	OnResult  func(*StepResult)    `json:"-"`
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
	return w.Run(ctx, h, caller, Options{
		Device:     req.Device,
		AllowWrite: req.AllowWrite,
		Reason:     req.Reason,
		OnConnect:  req.OnConnect,
		OnResult:   req.OnResult,
	})
}
