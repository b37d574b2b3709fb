package capture

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// ValidateRequest checks a capture.
type ValidateRequest struct {
	Path string `json:"path"`
}

// ValidateResult describes a capture that keeps every rule of the format.
type ValidateResult struct {
	results.Outcome
	Path string `json:"path"`
	evidence.Report
}

// Validate checks that a capture is whole and well formed.
var Validate = hub.Define("validate", validate)

func validate(ctx context.Context, c *hub.Call, req ValidateRequest) (*ValidateResult, error) {
	c.Announce("Reading %s", req.Path)
	report, err := evidence.Validate(ctx, c.Caller.Files, req.Path)
	return &ValidateResult{Path: c.Caller.Files.Abs(req.Path), Report: report}, err
}
