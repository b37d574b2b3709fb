package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// globals can stand before any command, and flaguse.go says which commands use each. Any flag with an
// environment variable, here or on a command, is also a key of the config file.
type globals struct {
	Radio     string   `group:"global" env:"GATTKEEPER_RADIO" default:"auto" predictor:"radio" help:"auto, bluez:ADAPTER, demo, sim:FILE, replay:FILE or none."`
	DataDir   string   `group:"global" env:"GATTKEEPER_DATA_DIR" placeholder:"DIR" help:"Where grants and the audit log are kept; by default gattkeeper in your data directory."`
	BTHomeKey []string `group:"global" env:"GATTKEEPER_BTHOME_KEY" name:"bthome-key" placeholder:"ADDRESS=KEY" help:"The 32 hex digits that decrypt a BTHome sensor's advertisements."`
	Config    string   `group:"global" env:"GATTKEEPER_CONFIG" placeholder:"FILE" help:"A YAML file of settings; by default gattkeeper/config.yaml or config.yml in your config directory."`
	Database  string   `group:"global" env:"GATTKEEPER_DATABASE" placeholder:"URL" help:"A postgres:// database, in place of the SQLite one in the data directory."`
	serverFlags
	limitFlags
	Version kong.VersionFlag `group:"global" help:"Print the version."`
}

func (g *globals) dataDir() string {
	return kong.ExpandPath(cmp.Or(g.DataDir, filepath.Join(xdg.DataHome, "gattkeeper")))
}

func (g *globals) profilesDir() string { return hub.ProfilesDir(g.dataDir()) }

// parseBTHomeKeys never repeats a key in an error.
func parseBTHomeKeys(settings []string) (map[string][]byte, error) {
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

// seconds is a flag that takes 2.5, as BLEA's do, or 2500ms.
type seconds float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *seconds) UnmarshalText(text []byte) error {
	if number, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
		*s = seconds(number)
		return nil
	}
	length, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%s is not a length of time: give seconds, or a number with a unit such as 500ms", ble.Quote(string(text)))
	}
	*s = seconds(length.Seconds())
	return nil
}

// unsetEmptyVariables makes an empty variable count as unset. Containers and MCP clients pass one for a field that
// was left blank, and the parser would take it as the value, in place of the default or of the flag's other variable.
func unsetEmptyVariables(model *kong.Application) {
	for _, node := range append([]*kong.Node{model.Node}, model.Children...) {
		for _, flag := range node.Flags {
			for _, name := range flag.Envs {
				if strings.TrimSpace(os.Getenv(name)) == "" {
					_ = os.Unsetenv(name) // it fails only for a malformed name
				}
			}
		}
	}
}
