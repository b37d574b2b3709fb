// Package workflow runs the device checks of a YAML file. It reaches a device only
// through the hub's operations, so its caller's access level, locks and audit apply.
// docs/workflows.md describes the file. Package spec reads it, judge checks its expectations, and report has the
// results.
package workflow

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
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

// Options are the choices of whoever runs a workflow. Device replaces the workflow's device, but not the one that its
// policy confirms.
type Options struct {
	AllowWrite bool   `json:"allow_write,omitempty" jsonschema:"Let steps write, if its policy does too; it grants nothing. Default false."`
	Device     string `json:"device,omitempty" jsonschema:"An identifier or whole name. Default: the workflow's own."`
	Reason     string `json:"reason,omitempty" jsonschema:"Why it writes, for the owner. Default: the step's name."`

	// If Repeat or For is above zero, the run is a soak. It ends after Repeat rounds, or with the round in which For
	// passes, whichever comes first.
	Repeat int           `json:"repeat,omitempty" minimum:"0" jsonschema:"Soak for this many rounds. Default 0, no soak."`
	For    time.Duration `json:"-"`

	// Server, if set, carries out the steps that must run where the devices and their limits are.
	Server Server `json:"-"`

	// The callbacks may be nil.

	OnConnect func(results.Device) `json:"-"`
	// OnRound is called as each round of a soak begins, after the connection of the one before has ended.
	OnRound func(round int) `json:"-"`
	// OnResult is given each step that is not repeated. Of one that is, it gets the first failure of each kind.
	OnResult func(*report.StepResult) `json:"-"`
}

// Server is the server whose devices are the hub's radio.
type Server interface {
	RunCommand(hub.Caller, control.CommandRequest) (*control.CommandResult, error)
	UpdateFirmware(hub.Caller, firmware.UpdateRequest) (*firmware.Result, error)
}

func (o *Options) isSoak() bool { return o.Repeat > 0 || o.For > 0 }
