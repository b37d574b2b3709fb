package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"

	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

func repositoryFile(t *testing.T, path string) string {
	content, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	return string(content)
}

func TestManifestsNameThisRelease(t *testing.T) {
	for _, path := range []string{
		"plugin.json", ".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "packaging/manifest.json", "server.json",
	} {
		var manifest struct{ Name, Version string }
		require.NoError(t, json.Unmarshal([]byte(repositoryFile(t, path)), &manifest))
		require.Equal(
			t,
			[]string{"gattkeeper", version.Number},
			[]string{strings.TrimPrefix(manifest.Name, "io.github.gattkeeper/"), manifest.Version},
			path,
		)
	}
	require.Contains(t, repositoryFile(t, ".goreleaser.yaml"), `version_template: "`+version.Number+`"`)
}

func TestManifestsStartAServerWithTheToolsThatTheSkillNames(t *testing.T) {
	for _, path := range []string{"mcp.json", ".mcp.json"} {
		var manifest struct {
			MCPServers map[string]struct {
				Command string
				Args    []string
				Env     map[string]string
			}
		}
		require.NoError(t, json.Unmarshal([]byte(repositoryFile(t, path)), &manifest))
		server := manifest.MCPServers["gattkeeper"]
		require.Equal(
			t,
			[]string{"mcp"},
			server.Args,
			"a grant at the shell must reach it, so it keeps the default data directory",
		)
		require.Empty(t, server.Env)

		command := exec.CommandContext(t.Context(), server.Command, server.Args...)
		command.Env = []string{"HOME=" + t.TempDir(), "GATTKEEPER_RADIO=none", "GORACE=atexit_sleep_ms=0"}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
			Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
		require.NoError(t, err)
		var tools []string
		for tool, err := range session.Tools(t.Context(), nil) {
			require.NoError(t, err)
			tools = append(tools, tool.Name)
		}
		require.NoError(t, session.Close())
		for _, tool := range append(catalog.Analysis.Tools(), catalog.Firmware.Tools()...) {
			tools = append(tools, tool.Name) // the Skill says that the owner turns these on
		}
		require.Subset(
			t,
			tools,
			regexp.MustCompile(`\bble_[a-z_]+`).FindAllString(repositoryFile(t, "skills/gattkeeper/SKILL.md"), -1),
		)
	}
}

func TestTheSkillCoversEveryReasonAndShowsNoOwnersCommand(t *testing.T) {
	skill := repositoryFile(t, "skills/gattkeeper/SKILL.md")
	require.Regexp(t, `\A---\nname: gattkeeper\ndescription: .{1,1000}\n`, strings.ReplaceAll(skill, "\r\n", "\n"))
	require.NotRegexp(t, `gattkeeper (grant|arm)`, skill)
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).
		FindAllStringSubmatch(repositoryFile(t, "internal/ble/errors.go"), -1)
	require.NotEmpty(t, reasons)
	for _, reason := range reasons {
		require.Contains(t, skill, "| `"+reason[1]+"` |")
	}
}
