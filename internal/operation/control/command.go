package control

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
)

// CommandRequest runs one of a profile's named commands.
type CommandRequest struct {
	Command   string         `json:"command" jsonschema:"Its name, such as colour."`
	Arguments map[string]any `json:"arguments,omitempty" jsonschema:"JSON text, such as {\"colour\":\"orange\"}. Default none."`
	Controlled
	Reason string `json:"reason,omitempty" jsonschema:"Why, for the owner. Default none."`
}

// CommandResult is a command that was sent.
type CommandResult struct {
	results.Outcome
	results.Reached
	Profile string `json:"profile"`
	Command string `json:"command"`
	// Reply is left out unless the profile waits for the device's answer.
	Reply *guarded.Reply `json:"reply,omitempty"`
	// Signals are the buttons that the person has pressed recently.
	Signals []signals.Signal `json:"signals"`
}

// RunCommand sends a command once, under the same rules as an output.
var RunCommand = hub.Define("run_command", runCommand)

func runCommand(ctx context.Context, c *hub.Call, req CommandRequest) (*CommandResult, error) {
	c.LogDetail(req.Command)
	c.LogReason(req.Reason)
	d, err := c.FindToControl(ctx, hub.Target(req.Controlled), func(model drive.Variant) bool {
		return model.HasCommand(req.Command)
	})
	if err != nil {
		return nil, err
	}
	commanded, err := d.RunCommand(ctx, req.Command, req.Arguments)
	if err != nil {
		return nil, err
	}
	return &CommandResult{
		Reached: d.Reached(),
		Profile: commanded.Profile,
		Reply:   commanded.Reply,
		Command: req.Command,
		Signals: recentSignals(ctx, c),
	}, nil
}
