package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/files"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/yamlfile"
)

// globals apply to every command. Any flag with an environment variable, here or on
// a command, is also a key of the config file.
type globals struct {
	Radio     string   `group:"global" env:"GATTKEEPER_RADIO" default:"auto" predictor:"radio" help:"auto, bluez:ADAPTER, demo, sim:FILE, replay:FILE or none."`
	DataDir   string   `group:"global" env:"GATTKEEPER_DATA_DIR" placeholder:"DIR" help:"Where grants and the audit log are kept; by default gattkeeper in your data directory."`
	BTHomeKey []string `group:"global" env:"GATTKEEPER_BTHOME_KEY" name:"bthome-key" placeholder:"ADDRESS=KEY" help:"The 32 hex digits that decrypt a BTHome sensor's advertisements."`
	Config    string   `group:"global" env:"GATTKEEPER_CONFIG" placeholder:"FILE" help:"A YAML file of settings; by default gattkeeper/config.yaml in your config directory."`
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

// configFile is a kong.Resolver. A flag beats its variable, which beats the file.
type configFile struct {
	values map[string][]string
	// err is kept apart, because kong would blame it on a flag.
	err error
}

func (c *configFile) Validate(*kong.Application) error { return nil }

func (c *configFile) Resolve(parsed *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if c.values == nil && c.err == nil {
		c.values, c.err = loadConfig(parsed)
	}
	inEnvironment := slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" })
	if values := c.values[flag.Name]; len(values) > 0 && !inEnvironment {
		return strings.Join(values, ","), nil
	}
	return nil, nil
}

func loadConfig(parsed *kong.Context) (map[string][]string, error) {
	var named string
	for _, flag := range parsed.Flags() {
		if flag.Name == "config" {
			named = fmt.Sprint(parsed.FlagValue(flag))
		}
	}
	keys := configKeys(parsed.Model)
	fields := make([]reflect.StructField, len(keys))
	for i, key := range keys {
		fields[i] = reflect.StructField{Name: fmt.Sprint("Key", i), Type: reflect.TypeFor[[]string](), Tag: reflect.StructTag(fmt.Sprintf("yaml:%q", key))}
	}
	file := reflect.New(reflect.StructOf(fields))
	err := yamlfile.Load(files.Anywhere(), cmp.Or(named, filepath.Join(xdg.ConfigHome, "gattkeeper", "config.yaml")), file.Interface())
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	values := map[string][]string{}
	for i, key := range keys {
		values[key], _ = reflect.TypeAssert[[]string](file.Elem().Field(i))
	}
	return values, err
}

func configKeys(model *kong.Application) (keys []string) {
	for _, node := range append([]*kong.Node{model.Node}, model.Children...) {
		for _, flag := range node.Flags {
			if len(flag.Envs) > 0 && flag.Name != "config" && !slices.Contains(keys, flag.Name) {
				keys = append(keys, flag.Name)
			}
		}
	}
	return keys
}
