package workflow_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
)

type args = map[string]any

// runTool serves the files given, and returns a way to call ble_run that checks each result's size and schema.
func (l *lab) runTool(contents map[string]string) func(args) map[string]any {
	t, dir := l.t, filepath.Join(l.t.TempDir(), "evidence")
	require.NoError(t, os.Mkdir(dir, 0o700))
	for name, text := range contents {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	server, err := mcpserver.New(
		mcpserver.SoleAgent{Hub: l.hub.Hub, Files: catalog.EvidenceFolder(root)},
		[]string{"diagnostics"},
	)
	require.NoError(t, err)
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(l.ctx, far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(l.ctx, near, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, session.Close())
		require.NoError(t, root.Close())
	})

	var schema jsonschema.Schema
	for tool, err := range session.Tools(l.ctx, nil) {
		if require.NoError(t, err); tool.Name == "ble_run" {
			encoded, err := json.Marshal(tool.OutputSchema)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(encoded, &schema))
		}
	}
	require.Contains(t, schema.Properties, "steps")
	validator, err := schema.Resolve(nil)
	require.NoError(t, err)

	return func(arguments args) (body map[string]any) {
		result, err := session.CallTool(l.ctx, &mcp.CallToolParams{Name: "ble_run", Arguments: arguments})
		require.NoError(t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		require.LessOrEqual(t, len(text), agent.ResultBytes)
		require.NoError(t, json.Unmarshal([]byte(text), &body))
		require.Equal(t, body["ok"] == false, result.IsError)
		if result.StructuredContent != nil {
			require.NoError(t, validator.Validate(body))
		}
		return body
	}
}

func TestTheToolRunsAWorkflowByNameUnderTheAgentsAccess(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		run := l.runTool(
			map[string]string{"a.yaml": file(look), "b.yml": file(look, sends("a")), "../outside.yaml": file(look)},
		)
		require.Equal(t, true, run(args{"workflow": "a"})["ok"])
		require.Equal(t, true, run(args{"workflow": "a.yaml"})["ok"])
		require.Equal(t, "device_unavailable", run(args{"workflow": "a", "device": "Other"})["reason"])
		require.Equal(t, `there is no workflow "c"`, run(args{"workflow": "c"})["message"])
		require.Contains(t, run(args{"workflow": "../outside"})["message"], "outside the evidence directory")

		require.Contains(t, run(args{"workflow": "b", "allow_write": true})["hint"], "Ask the owner")
		l.grant("write")
		require.Equal(t, "guard_denied", run(args{"workflow": "b"})["reason"])
		require.Empty(t, l.device.Writes())
		require.Equal(t, true, run(args{"workflow": "b", "allow_write": true, "reason": "a test"})["ok"])
		require.Equal(t, []string{"61"}, l.device.WrittenHex())
	})
}

func TestALongRunKeepsItsSizeAndItsFailingStep(t *testing.T) {
	for _, count := range []int{3, 20, 300} {
		for _, others := range []string{"min_length: 1", "equals_utf8: x"} {
			inLab(t, func(t *testing.T, l *lab) {
				var steps []string
				for i := range count {
					expect := map[bool]string{true: "min_length: 1", false: others}[i < count/2]
					steps = append(
						steps,
						fmt.Sprintf("{id: s%d, continue_on_failure: true, %s}", i, reads("ffe5", expect)),
					)
				}
				steps = append(steps, "{id: last, "+hears("ffe5", "final_notification: {utf8: x}")+"}")
				body := l.runTool(map[string]string{"long.yaml": file(steps...)})(args{"workflow": "long"})

				listed := map[any]map[string]any{}
				abridged := 0.0
				for _, step := range body["steps"].([]any) {
					if listed[step.(args)["id"]] = step.(args); step.(args)["abridged"] == true {
						abridged++
					}
				}
				require.Contains(t, listed[body["failed_step"]]["actual"], `\"\"`)
				require.Subset(
					t,
					body["omitted"],
					args{"step_count": float64(len(steps) - len(listed)), "abridged_count": abridged},
				)
				require.Zero(t, l.device.Activity(tagID).Subscriptions)
			})
		}
	}
}

func TestTheToolSoaksWithinItsSize(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		var many []string
		for i := range 100 {
			many = append(
				many,
				fmt.Sprintf("{id: s%d, continue_on_failure: true, %s}", i, reads("ffe5", "equals_hex: 00")),
			)
		}
		run := l.runTool(map[string]string{"a.yaml": file(look), "many.yaml": file(many...)})
		require.Equal(
			t,
			args{"round_count": 3.0, "failed_round_count": 0.0},
			run(args{"workflow": "a", "repeat": 3})["soak"],
		)
		require.Equal(t, "s0", run(args{"workflow": "many", "repeat": 2})["failed_step"])
		require.Equal(t, "config_error", run(args{"workflow": "a", "repeat": -1})["reason"])
	})
}
