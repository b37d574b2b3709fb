package hub

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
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
	Outcome
	Reached
	Profile string `json:"profile"`
	Command string `json:"command"`
	// Signals are the buttons that the person has pressed of late.
	Signals []Signal `json:"signals"`
}

// RunCommand sends a command once, under the same class rules as an output.
func (h *Hub) RunCommand(ctx context.Context, caller Caller, req CommandRequest) (*CommandResult, error) {
	return perform(ctx, h, caller, "run_command", func(ctx context.Context, c *call) (*CommandResult, error) {
		c.reason, c.detail = req.Reason, req.Command
		if err := c.openToControl(ctx, req.Controlled); err != nil {
			return nil, err
		}
		current, err := h.accessTo(ctx, c.device.ID)
		if err != nil {
			return nil, err
		}
		plan, err := c.control.CompileCommand(req.Command, req.Arguments, current.profileLimits())
		if err != nil {
			return nil, c.explainRefusal(ctx, err)
		}
		if err := c.authorizeClass(ctx, plan.Class); err != nil {
			return nil, err
		}
		record, err := c.checkCommand(ctx, req.Command, plan, current)
		if err != nil {
			return nil, err
		}
		if err := c.auditIntent(ctx); err != nil {
			return nil, err
		}
		<-c.supervisor().MakeWay()
		return &CommandResult{Reached: c.reached(), Profile: c.control.Profile.ID, Command: req.Command, Signals: c.recentSignals(ctx)}, c.sendPlan(ctx, plan, current, record)
	})
}

// checkCommand treats as a raw write a command that carries the caller's own bytes, and
// any command of a harmless profile on a device that may have a guarded one. It then returns the
// record that such a write needs, if any.
func (c *call) checkCommand(ctx context.Context, name string, plan profile.Plan, current access) (*output.Record, error) {
	raw := slices.ContainsFunc(c.control.Commands, func(command profile.Command) bool {
		return command.Raw && strings.EqualFold(command.Name, strings.TrimSpace(name))
	})
	if !raw && c.control.Profile.Guarded() {
		return nil, nil
	}
	if raw {
		if err := c.authorize(ctx, Write); err != nil {
			return nil, err
		}
	}
	table, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	for _, frame := range plan.Program.Steps[0].Frames {
		char := frame.Find(table)
		if char == nil {
			return nil, ble.TableChanged()
		}
		if err := c.checkLocks(ctx, table, char); err != nil {
			return nil, err
		}
	}
	if c.usesLoweredClass(current) {
		return nil, nil // the owner has said that it is harmless
	}
	return c.recordOfRawWrite(ctx, table)
}
