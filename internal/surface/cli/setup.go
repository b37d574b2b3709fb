package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/skills"
)

type setupCommand struct {
	Client string `arg:"" predictor:"client" help:"claude-code, claude-desktop, codex, cursor, vscode or astrbot."`
	Skill  bool   `help:"Also install the Skill in the client's folder, replacing an older copy."`
}

func (*setupCommand) Help() string {
	return "It prints the configuration, and changes none. --radio, --data-dir and --config are passed on to the server.\n\n" +
		examples("setup claude-code --skill", "setup cursor --radio demo")
}

// launch is how a client starts the server.
type launch struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

var clients = map[string]struct {
	where         string
	configuration func(launch) string
	// skills is the folder, in the user's home, that holds the client's skills folder.
	skills string
}{
	"claude-code": {"Run this", func(l launch) string { return "claude mcp add --scope user gattkeeper -- " + l.commandLine() }, ".claude"},
	"claude-desktop": {
		"Merge this into claude_desktop_config.json, under Settings > Developer > Edit Config, and restart Claude", func(l launch) string { return l.under("mcpServers") }, "",
	},
	"codex": {"Add this to ~/.codex/config.toml", func(l launch) string {
		// These JSON values are TOML too.
		return fmt.Sprintf("[mcp_servers.gattkeeper]\ncommand = %s\nargs = %s", cleanjson.Verbatim(l.Command), cleanjson.Verbatim(l.Args))
	}, ".agents"},
	"cursor": {"Merge this into ~/.cursor/mcp.json", func(l launch) string { return l.under("mcpServers") }, ".cursor"},
	"vscode": {"Merge this into the file that \"MCP: Open User Configuration\" opens", func(l launch) string {
		l.Type = "stdio"
		return l.under("servers")
	}, ".copilot"},
	"astrbot": {"Add an MCP server with this in AstrBot's dashboard. If AstrBot runs on another machine, see docs/hosting.md instead", func(l launch) string { return indented(l) }, ""},
}

func indented(value any) string {
	text, _ := json.MarshalIndent(value, "", "  ") // it is plain data
	return string(text)
}

func (l launch) under(key string) string {
	return indented(map[string]map[string]launch{key: {"gattkeeper": l}})
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func (l launch) commandLine() string {
	words := append([]string{l.Command}, l.Args...)
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
		case runtime.GOOS == "windows":
			words[i] = `"` + word + `"`
		default:
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// launch has full paths, since a client has a PATH and a working directory of its own.
func (a *app) launch() (launch, error) {
	self, err := os.Executable()
	if err != nil {
		return launch{}, err
	} else if strings.Contains(self, string(filepath.Separator)+"go-build") {
		return launch{}, ble.Errorf(ble.ConfigError, "this binary is a temporary one, from `go run`").WithHint("Run `go install ./cmd/gattkeeper`, and then `gattkeeper setup`.")
	}
	// A package manager's link lasts across upgrades, and what it leads to may not.
	if onPath, err := exec.LookPath("gattkeeper"); err == nil && sameFile(onPath, self) {
		self = onPath
	}
	l, here := launch{Command: self, Args: []string{"mcp"}}, files.Anywhere()
	if kind, file, _ := strings.Cut(a.Radio, ":"); strings.EqualFold(kind, "sim") || strings.EqualFold(kind, "replay") {
		l.Args = append(l.Args, "--radio", kind+":"+here.Abs(file))
	} else if a.Radio != "auto" && a.Radio != "" {
		l.Args = append(l.Args, "--radio", a.Radio)
	}
	// Stop and grant reach only the processes that share a data directory.
	if a.DataDir != "" || os.Getenv("XDG_DATA_HOME") != "" {
		l.Args = append(l.Args, "--data-dir", a.dataDir())
	}
	if a.Config != "" {
		l.Args = append(l.Args, "--config", here.Abs(a.Config))
	}
	return l, nil
}

func sameFile(one, other string) bool {
	a, _ := os.Stat(one) // a missing file is the same as none
	b, _ := os.Stat(other)
	return os.SameFile(a, b)
}

// Run prints the configuration alone on standard output, so that it can be piped.
func (c *setupCommand) Run(a *app) error {
	name := strings.NewReplacer(" ", "-", "_", "-", "vs-code", "vscode", "vs code", "vscode").Replace(strings.ToLower(strings.TrimSpace(c.Client)))
	client, known := clients[name]
	if !known {
		return ble.Errorf(ble.ConfigError, "%s is not a client that setup knows", ble.Quote(c.Client)).WithHint("%s", spelling.Hint(name, slices.Sorted(maps.Keys(clients))))
	} else if c.Skill && client.skills == "" {
		return ble.Errorf(ble.ConfigError, "%s has no folder for Skills", name).WithHint("Leave --skill out; the server's own instructions cover the essentials.")
	}
	l, err := a.launch()
	if err != nil {
		return err
	}
	if c.Skill {
		path, err := installSkill(client.skills)
		if err != nil {
			return err
		}
		a.write(os.Stderr, "Installed the Skill as "+ble.CleanText(path)+"\n")
	}
	a.write(os.Stderr, client.where+":\n\n")
	a.write(os.Stdout, client.configuration(l)+"\n")
	return nil
}

func installSkill(under string) (path string, err error) {
	home, err := os.UserHomeDir()
	path = filepath.Join(home, under, "skills", "gattkeeper", "SKILL.md")
	if err == nil {
		err = files.MakePrivateDir(filepath.Dir(path))
	}
	if err != nil {
		return "", files.Error(path, err)
	}
	return path, files.Anywhere().Write(path, skills.Gattkeeper)
}
