package control

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
)

// CommandRequest runs one of a profile's named commands.
type CommandRequest struct {
	Command   string         `json:"command" jsonschema:"The command's name in device_status, such as colour."`
	Arguments map[string]any `json:"arguments,omitempty" jsonschema:"Its arguments by name, such as {\"colour\": \"orange\"}. The default is none."`
	Controlled
	Reason string `json:"reason,omitempty" jsonschema:"Why, in up to 200 characters. The owner sees it, and the audit log keeps it. Empty by default."`
}

// CommandResult is a command that was sent.
type CommandResult struct {
	results.Outcome
	results.Reached
	Profile string `json:"profile"`
	Command string `json:"command"`
	// Signals are the buttons that the person has pressed recently.
	Signals []signals.Signal `json:"signals"`
}

// RunCommand sends a command once, under the same rules as an output.
var RunCommand = hub.Define("run_command", runCommand)

func runCommand(ctx context.Context, c *hub.Call, req CommandRequest) (*CommandResult, error) {
	c.LogDetail(req.Command)
	c.LogReason(req.Reason)
	d, err := c.FindToControl(ctx, hub.Target(req.Controlled))
	if err != nil {
		return nil, err
	}
	profileID, err := d.RunCommand(ctx, req.Command, req.Arguments)
	if err != nil {
		return nil, err
	}
	return &CommandResult{
		Reached: d.Reached(),
		Profile: profileID,
		Command: req.Command,
		Signals: recentSignals(ctx, c),
	}, nil
}
