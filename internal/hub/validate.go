package hub

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// ValidateResult describes a capture that keeps every rule of the format.
type ValidateResult struct {
	Outcome
	Path string `json:"path"`
	evidence.Report
}

// Validate checks the capture at path.
func (h *Hub) Validate(ctx context.Context, caller Caller, path string) (*ValidateResult, error) {
	return perform(ctx, h, caller, "validate", func(ctx context.Context, c *call) (*ValidateResult, error) {
		c.announce("Reading %s", path)
		report, err := evidence.Validate(ctx, caller.Files, path)
		return &ValidateResult{Path: caller.Files.Abs(path), Report: report}, err
	})
}
