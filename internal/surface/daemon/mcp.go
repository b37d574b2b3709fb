package daemon

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
)

// ServeMCP serves the hub to one MCP client on standard input and output, until that input or ctx ends. The tools
// reach no file outside evidenceDir. It calls onReady just before it begins to read.
func ServeMCP(ctx context.Context, h *hub.Hub, toolsets []string, evidenceDir string, onReady func()) error {
	root, err := os.OpenRoot(evidenceDir)
	if err != nil {
		return files.Error(evidenceDir, err)
	}
	defer root.Close()
	// Making the tools' schemas leaves several MiB of garbage, and collecting it meanwhile would slow the start.
	usualPercent := debug.SetGCPercent(-1)
	server, err := mcpserver.New(mcpserver.SoleAgent{Hub: h, Files: catalog.EvidenceFolder(root)}, toolsets)
	debug.SetGCPercent(usualPercent)
	if err != nil {
		return err
	}
	onReady()
	return mcpserver.ServeStdio(ctx, server, os.Stdin, os.Stdout)
}
