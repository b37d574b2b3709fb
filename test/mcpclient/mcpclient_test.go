// Package mcpclient runs the official TypeScript MCP clients against the built binary.
package mcpclient

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/testenv"
)

func TestTypeScriptClients(t *testing.T) {
	testenv.Require(t, "node")
	if _, err := os.Stat("node_modules"); err != nil {
		testenv.Missing(t, "`npm ci` in test/mcpclient")
	}
	node := exec.CommandContext(t.Context(), "node", "--test", "--test-reporter=spec", "clients.test.js")
	node.Env = append(os.Environ(), "GATTKEEPER="+testenv.Gattkeeper(t))
	output, err := node.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
}
