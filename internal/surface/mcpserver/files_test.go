package mcpserver

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub/access"
)

func TestNoPathLeavesTheEvidenceDirectory(t *testing.T) {
	connected(t, access.Read, func(t *testing.T, c *client) {
		capture := func(path string) map[string]any {
			return c.call("ble_capture", args{"device": deviceID, "output": path, "observe_duration": 0})
		}
		inside := filepath.Join(c.evidenceDir, "a.blea.jsonl")
		require.Equal(t, inside, capture("a.blea.jsonl")["output"])
		require.Equal(t, true, c.call("ble_replay", args{"evidence": inside})["ok"])

		// Valid files outside, which any tool would take if it could reach them.
		outside := t.TempDir()
		content, err := os.ReadFile(inside)
		require.NoError(t, err)
		originals := map[string]string{
			"x.blea.jsonl": string(content),
			"x.yaml":       "{name: x, device: " + deviceID + ", steps: [{id: a, action: inspect}]}",
		}
		for name, text := range originals {
			require.NoError(t, os.WriteFile(filepath.Join(outside, name), []byte(text), 0o600))
			require.NoError(t, os.Symlink(filepath.Join(outside, name), filepath.Join(c.evidenceDir, name)))
		}
		require.NoError(t, os.Symlink(outside, filepath.Join(c.evidenceDir, "link")))

		for _, folder := range []string{outside, filepath.Join("..", filepath.Base(outside)), "link", "."} {
			path := filepath.Join(folder, "x.blea.jsonl")
			for _, body := range []map[string]any{
				capture(path),
				c.call("ble_replay", args{"evidence": path}),
				c.call("ble_diff", args{"before": inside, "after": path}),
				c.call("ble_run", args{"workflow": filepath.Join(folder, "x.yaml")}),
			} {
				require.Regexp(t, "outside the evidence directory|escapes", body["message"], folder)
			}
		}
		entries, err := os.ReadDir(outside)
		require.NoError(t, err)
		require.Len(t, entries, len(originals))
		after, err := os.ReadFile(filepath.Join(outside, "x.blea.jsonl"))
		require.NoError(t, err)
		require.Equal(t, content, after)

		require.NoError(t, os.WriteFile(filepath.Join(c.evidenceDir, ".env"), []byte("KEY=secret"), 0o600))
		require.Contains(t, c.call("ble_replay", args{"evidence": ".env"})["message"], "not a capture or a workflow")
	})
}
