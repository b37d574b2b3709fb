package control

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
)

// This file lets the owner try a device from the console. The owner needs no grant, but limits and locks apply.

// tryFor is how long an output that needs a timer runs when the owner tries it.
const tryFor = 3 * time.Second

// TryOutputRequest names one output of one device.
type TryOutputRequest struct {
	ID      string   `json:"id"`
	Output  string   `json:"output" jsonschema:"The output's name."`
	Percent *float64 `json:"percent,omitempty" minimum:"0" maximum:"100" jsonschema:"The level, up to the cap. Leave it out for an output that has only modes."`
	Reverse bool     `json:"reverse,omitempty" jsonschema:"Turn a reversible output the other way."`
	Moded
}

// TryOutput runs an output for a moment. A light stays as set.
var TryOutput = hub.DefineForOwner("try_output", tryOutput)

func tryOutput(ctx context.Context, c *hub.OwnerCall, req TryOutputRequest) (*OutputResult, error) {
	pattern := guarded.Pattern{Request: drive.Request{Mode: req.Mode, BuiltInMode: req.Percent == nil}, Usual: tryFor}
	if req.Percent != nil {
		pattern.Points = []drive.Point{{Primary: *req.Percent}}
	}
	return play(ctx, c.Call, Driving{Controlled: byID(req.ID), Output: req.Output, Reverse: req.Reverse}, pattern)
}

// TryCommandRequest names one command of one device.
type TryCommandRequest struct {
	ID        string         `json:"id"`
	Command   string         `json:"command" jsonschema:"The command's name."`
	Arguments map[string]any `json:"arguments,omitempty" jsonschema:"Its arguments by name. Text is read as it is at the command line."`
}

// TryCommand sends a command once.
var TryCommand = hub.DefineForOwner("try_command", tryCommand)

func tryCommand(ctx context.Context, c *hub.OwnerCall, req TryCommandRequest) (*CommandResult, error) {
	command := CommandRequest{Command: req.Command, Arguments: req.Arguments, Controlled: byID(req.ID)}
	return runCommand(ctx, c.Call, command)
}

func byID(id string) Controlled { return Controlled{Device: "id:" + id, Timeout: hub.DefaultTimeout} }
