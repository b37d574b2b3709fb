// Package config holds the settings of the command line: the global flags, the types and defaults of flags, and the
// config file. A flag overrides its environment variable, which overrides the config file.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Globals are the flags that can stand before any command.
//
// Every command uses a flag that has no flagset tag. A flag that has one is used only by the commands that name that
// set in their uses tag. Any flag with an environment variable, here or on a command, is also a key of the config file.
type Globals struct {
	Radio     string   `group:"global" env:"GATTKEEPER_RADIO" default:"auto" predictor:"radio" help:"auto, bluez:ADAPTER, demo, sim:FILE, replay:FILE or none."`
	DataDir   string   `group:"global" env:"GATTKEEPER_DATA_DIR" placeholder:"DIR" help:"Where grants and the audit log are kept; by default gattkeeper in your data directory."`
	BTHomeKey []string `group:"global" flagset:"bthome" env:"GATTKEEPER_BTHOME_KEY" name:"bthome-key" placeholder:"ADDRESS=KEY" help:"The 32 hex digits that decrypt a BTHome sensor's advertisements."`
	Config    string   `group:"global" env:"GATTKEEPER_CONFIG" placeholder:"FILE" help:"A YAML file of settings; by default gattkeeper/config.yaml or config.yml in your config directory."`
	Database  string   `group:"global" flagset:"database" env:"GATTKEEPER_DATABASE" placeholder:"URL" help:"A postgres:// database, in place of the SQLite one in the data directory."`
	ServerFlags
	LimitFlags
}

// ServerFlags name a server. There is no flag for the token itself, because other users can see a command line.
type ServerFlags struct {
	Server    string `group:"global" flagset:"server" env:"GATTKEEPER_SERVER" placeholder:"URL" help:"Use the devices of this server, with the token in --token-file or $GATTKEEPER_TOKEN."`
	TokenFile string `group:"global" flagset:"server" env:"GATTKEEPER_TOKEN_FILE" placeholder:"FILE" help:"A file that holds the token for --server."`
}

// DataPath returns the full path of the data directory, which is the default one if DataDir is empty.
func (g *Globals) DataPath() string {
	return kong.ExpandPath(cmp.Or(g.DataDir, filepath.Join(xdg.DataHome, "gattkeeper")))
}

// ProfilesPath returns the folder of the user's own profiles.
func (g *Globals) ProfilesPath() string { return hub.ProfilesDir(g.DataPath()) }

// EvidencePath returns the folder that the tools of `mcp` may reach. That is normally dir, whose default is the working
// directory. But desktop apps start their servers in the root of the disk, or in a system folder of Windows, and an
// agent must not be given those. It then gets a folder in the data directory, which this creates.
func (g *Globals) EvidencePath(dir string) (string, error) {
	isRoot := filepath.Dir(dir) == dir
	isSystemFolder := sameFile(filepath.Dir(dir), os.Getenv("SystemRoot"))
	if !isRoot && !isSystemFolder {
		return dir, nil
	}
	dir = filepath.Join(g.DataPath(), "evidence")
	return dir, files.Error(dir, files.MakePrivateDir(dir))
}

// ParseBTHomeKeys turns settings of the form ADDRESS=KEY into keys by device. The keys are secret, so an error never
// repeats one.
func ParseBTHomeKeys(settings []string) (map[string][]byte, error) {
	const keyLength = 16
	keys := map[string][]byte{}
	for i, setting := range settings {
		id, digits, _ := strings.Cut(setting, "=")
		_, isAddress := ble.Address(strings.TrimSpace(id))
		key, _ := ble.ParseHex(digits)
		if !isAddress || len(key) != keyLength {
			return nil, ble.Errorf(ble.ConfigError, "BTHome key %d is not ADDRESS=KEY", i+1).
				WithHint("Give the sensor's address, an equals sign, and 32 hex digits.")
		}
		keys[ble.OwnID(id)] = key
	}
	return keys, nil
}

// UnsetEmptyVariables removes from the environment each flag's variable that is empty. Containers and MCP clients
// pass an empty variable for a field that was left blank. The parser would take that as the value, in place of the
// default or of the flag's other variable.
func UnsetEmptyVariables(model *kong.Application) {
	for _, flag := range flagsWithVariables(model) {
		for _, name := range flag.Envs {
			if strings.TrimSpace(os.Getenv(name)) == "" {
				_ = os.Unsetenv(name) // it fails only for a malformed name
			}
		}
	}
}

// flagsWithVariables lists the global flags and the commands' flags that have an environment variable.
func flagsWithVariables(model *kong.Application) (flags []*kong.Flag) {
	for _, node := range append([]*kong.Node{model.Node}, model.Children...) {
		for _, flag := range node.Flags {
			if len(flag.Envs) > 0 {
				flags = append(flags, flag)
			}
		}
	}
	return flags
}
