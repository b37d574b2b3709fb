// Package setup connects Gattkeeper to an MCP client. It writes out the configuration with which the client starts
// `gattkeeper mcp`, and installs the Skill.
package setup

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/skills"
)

// Request says which client to set up, and which settings the server that it starts must have.
type Request struct {
	Client       string
	InstallSkill bool
	// Radio, DataDir and ConfigFile are passed on to the server, unless they are empty.
	Radio, DataDir, ConfigFile string
}

// Result is what the user needs to finish the set-up.
type Result struct {
	// Instruction says what to do with Configuration.
	Instruction   string
	Configuration string
	// SkillPath is where the Skill was installed, if it was.
	SkillPath string
}

type client struct {
	instruction   string
	configuration func(launch) string
	// skillsParent is the folder, in the user's home folder, that holds the client's skills folder. It is empty for a
	// client that has no skills.
	skillsParent string
}

var clients = map[string]client{
	"claude-code": {
		instruction:   "Run this",
		configuration: func(l launch) string { return "claude mcp add --scope user gattkeeper -- " + l.commandLine() },
		skillsParent:  ".claude",
	},
	"claude-desktop": {
		instruction: "Merge this into claude_desktop_config.json, under Settings > Developer > Edit Config, " +
			"and restart Claude",
		configuration: func(l launch) string { return jsonUnder("mcpServers", l) },
	},
	"codex": {
		instruction: "Add this to ~/.codex/config.toml",
		configuration: func(l launch) string {
			// These JSON values are valid TOML too.
			return fmt.Sprintf("[mcp_servers.gattkeeper]\ncommand = %s\nargs = %s",
				cleanjson.Verbatim(l.Command), cleanjson.Verbatim(l.Args))
		},
		skillsParent: ".agents",
	},
	"cursor": {
		instruction:   "Merge this into ~/.cursor/mcp.json",
		configuration: func(l launch) string { return jsonUnder("mcpServers", l) },
		skillsParent:  ".cursor",
	},
	"vscode": {
		instruction: `Merge this into the file that "MCP: Open User Configuration" opens`,
		configuration: func(l launch) string {
			l.Type = "stdio"
			return jsonUnder("servers", l)
		},
		skillsParent: ".copilot",
	},
	"astrbot": {
		instruction: "Add an MCP server with this in AstrBot's dashboard. " +
			"If AstrBot runs on another machine, see docs/hosting.md instead",
		configuration: func(l launch) string { return indentedJSON(l) },
	},
}

// Clients lists the names of the clients that can be set up.
func Clients() []string { return slices.Sorted(maps.Keys(clients)) }

// Run returns the client's configuration, and installs the Skill if asked. It changes no configuration itself.
func Run(req Request) (*Result, error) {
	respell := strings.NewReplacer(" ", "-", "_", "-", "vs-code", "vscode", "vs code", "vscode")
	name := respell.Replace(strings.ToLower(strings.TrimSpace(req.Client)))
	client, known := clients[name]
	if !known {
		return nil, ble.Errorf(ble.ConfigError, "%s is not a client that setup knows", ble.Quote(req.Client)).
			WithHint("%s", spelling.Hint(name, Clients()))
	}
	if req.InstallSkill && client.skillsParent == "" {
		return nil, ble.Errorf(ble.ConfigError, "%s has no folder for Skills", name).
			WithHint("Leave --skill out; the server's own instructions cover the essentials.")
	}
	l, err := newLaunch(req)
	if err != nil {
		return nil, err
	}
	result := &Result{Instruction: client.instruction, Configuration: client.configuration(l)}
	if req.InstallSkill {
		if result.SkillPath, err = installSkill(client.skillsParent); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func installSkill(skillsParent string) (path string, err error) {
	home, err := os.UserHomeDir()
	path = filepath.Join(home, skillsParent, "skills", "gattkeeper", "SKILL.md")
	if err == nil {
		err = files.MakePrivateDir(filepath.Dir(path))
	}
	if err != nil {
		return "", files.Error(path, err)
	}
	return path, files.Anywhere().Write(path, skills.Gattkeeper)
}

// jsonUnder returns a client's list of servers, under the given key, with Gattkeeper as its one entry.
func jsonUnder(key string, l launch) string {
	return indentedJSON(map[string]map[string]launch{key: {"gattkeeper": l}})
}

func indentedJSON(value any) string {
	text, _ := json.MarshalIndent(value, "", "  ") // strings and maps of them always marshal
	return string(text)
}
