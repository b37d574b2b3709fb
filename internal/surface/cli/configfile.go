package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// configFile is a kong.Resolver. A flag beats its variable, which beats the file.
type configFile struct {
	path   string
	values map[string][]string
	keys   yamlfile.Keys
	// err is kept apart, because kong would blame it on a flag.
	err error
}

func (c *configFile) Validate(*kong.Application) error { return nil }

func (c *configFile) Resolve(parsed *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if c.values == nil {
		c.err = c.load(parsed)
	}
	inEnvironment := slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" })
	if len(c.values[flag.Name]) == 0 || inEnvironment {
		return nil, nil
	}
	written := setting{file: c.path, key: flag.Name, value: strings.Join(c.values[flag.Name], ",")}
	value, err := written.resolve()
	err = cmp.Or(err, written.checkWorkingDirectory())
	if err != nil && c.err == nil {
		line := c.keys.Line(flag.Name)
		located := ble.AsError(line.Blame(err)).With("path", c.path)
		located.Message = fmt.Sprintf("%s, line %d: %s", c.path, line, located.Message)
		c.err = located
	}
	return value, nil
}

func (c *configFile) load(parsed *kong.Context) (err error) {
	c.values = map[string][]string{}
	for _, flag := range parsed.Flags() {
		if flag.Name == "config" {
			c.path = fmt.Sprint(parsed.FlagValue(flag))
		}
	}
	if c.path == "" {
		c.path, err = findConfig(configDir())
	}
	if c.path == "" || err != nil {
		return err
	}
	keys := configKeys(parsed.Model)
	var fields []reflect.StructField
	for i, key := range keys {
		tag := reflect.StructTag(fmt.Sprintf("yaml:%q", key))
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Key", i), Type: reflect.TypeFor[[]string](), Tag: tag})
	}
	fields = append(fields, reflect.StructField{Name: "Given", Type: reflect.TypeFor[yamlfile.Keys]()})
	file := reflect.New(reflect.StructOf(fields))
	err = yamlfile.Load(files.Anywhere(), c.path, file.Interface())
	for i, key := range keys {
		c.values[key], _ = reflect.TypeAssert[[]string](file.Elem().Field(i))
	}
	c.keys, _ = reflect.TypeAssert[yamlfile.Keys](file.Elem().FieldByName("Given"))
	return err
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

func configDir() string { return filepath.Join(xdg.ConfigHome, "gattkeeper") }

// findConfig returns the config file in dir, or "" if there is none. Its error is for a file that looks like
// settings and would be ignored, limits and all. The path is good even then, so that a stop can use it.
func findConfig(dir string) (path string, err error) {
	for _, name := range []string{"config.yaml", "config.yml"} {
		// A file that is there and cannot be read is chosen too, so that loading it says why.
		_, err := os.Lstat(filepath.Join(dir, name))
		if !errors.Is(err, fs.ErrNotExist) {
			path = filepath.Join(dir, name)
			break
		}
	}
	entries, _ := os.ReadDir(dir) // most people have no such folder
	for _, entry := range entries {
		other := filepath.Join(dir, entry.Name())
		switch {
		// Some file systems ignore letter case, and then Config.YAML is the file.
		case entry.IsDir() || other == path || sameFile(other, path):
		case path != "" && isMisnamedConfig(entry.Name()):
			return path, ble.Errorf(ble.ConfigError, "%s is not read, because %s is", other, filepath.Base(path)).
				With("path", other).WithHint("Move its settings into %s, and remove it.", filepath.Base(path))
		case path == "" && (isMisnamedConfig(entry.Name()) || isCopyOfConfig(entry.Name())):
			return "", ble.Errorf(ble.ConfigError, "%s is not read, because of its name", other).With("path", other).
				WithHint("Rename it to config.yaml and write it as YAML, or move it out of that folder.")
		}
	}
	return path, nil
}

// isMisnamedConfig is true of config.yaml.txt and settings.json. It is not true of config.work.yaml, which may be
// meant for --config, or of gattkeeper.db, since on some systems the data directory is the same folder.
func isMisnamedConfig(name string) bool {
	stems := []string{"config", "configs", "configuration", "conf", "cfg", "confg", "conifg", "settings", "gattkeeper"}
	formats := []string{"yaml", "yml", "yalm", "ymal", "yam", "json", "toml", "ini", "conf", "cfg", "txt", "rtf"}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("., _-", r) })
	return len(words) > 0 && slices.Contains(stems, words[0]) &&
		!slices.ContainsFunc(words[1:], func(word string) bool { return !slices.Contains(formats, word) })
}

// isCopyOfConfig is true of backups and second downloads, such as config.yaml.bak and config (1).yaml.
func isCopyOfConfig(name string) bool {
	return regexp.MustCompile(`(?i)^config( .*)?\.ya?ml`).MatchString(name)
}
