package mcpserver

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
)

type runRequest struct {
	Workflow   string `json:"workflow" jsonschema:"The workflow: a YAML file in the evidence directory, with or without .yaml or .yml, such as band-check."`
	AllowWrite bool   `json:"allow_write,omitempty" jsonschema:"Let steps write, if the workflow's policy does too. It grants nothing: the owner must also have granted write access. The default is false, so that nothing changes by accident."`
	Device     string `json:"device,omitempty" jsonschema:"Use this device in place of the workflow's: an identifier, a whole name, or a selector from ble_replay. The default is the workflow's own."`
	Reason     string `json:"reason,omitempty" jsonschema:"Why it writes, in up to 200 characters, for the owner's audit log. The default names the workflow and the step."`
}

func runTool() tool {
	run := func(h *hub.Hub, ctx context.Context, caller hub.Caller, req runRequest) (*workflow.Result, error) {
		w, err := workflow.LoadNamed(caller.Files, req.Workflow)
		if err != nil {
			return nil, err
		}
		return w.Run(ctx, h, caller, workflow.Options{Device: req.Device, AllowWrite: req.AllowWrite, Reason: req.Reason})
	}
	return define("ble_run", "Run a workflow of checks", changesDevice, run, runRequest{},
		"Run a YAML workflow of device checks on one connection, with your own access level, for at most 600 seconds. failed_step names the"+
			" first failure. That step has reason, message and hint, and for assertion_failed also expected and actual. If room runs short, omitted"+
			" says what was left out; the failing step is always there. Running it again repeats its writes."+fileErrors+reachErrors)
}
