// Package mcpclient runs the official TypeScript MCP clients and the conformance suite against the built binary.
package mcpclient

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func TestWithNode(t *testing.T) {
	testenv.Require(t, "node")
	if _, err := os.Stat("../node_modules"); err != nil {
		testenv.Missing(t, "`npm ci` in test")
	}
	binary := testenv.Gattkeeper(t)
	for _, name := range []string{"clients", "oauth", "conformance"} {
		t.Run(name, func(t *testing.T) {
			const tooOld = "process.exit(+(parseInt(process.versions.node) < 22))"
			if name == "conformance" && exec.CommandContext(t.Context(), "node", "-e", tooOld).Run() != nil {
				testenv.Missing(t, "Node 22")
			}
			node := exec.CommandContext(t.Context(), "node", "--test", "--test-reporter=spec", name+".test.js")
			node.Env = append(os.Environ(), "GATTKEEPER="+binary)
			output, err := node.CombinedOutput()
			t.Logf("%s", output)
			require.NoError(t, err)
		})
	}
}
