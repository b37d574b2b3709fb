package cli

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandAndGlobalFlagIsClassified(t *testing.T) {
	model := newParser(&commands{}).Model
	var commandNames, flagNames []string
	for _, command := range model.Leaves(false) {
		commandNames = append(commandNames, commandName(command))
	}
	for _, flag := range model.Flags {
		flagNames = append(flagNames, flag.Name)
	}
	require.ElementsMatch(t, commandNames, slices.Collect(maps.Keys(groupsOfCommand)), "update groupsOfCommand")
	require.ElementsMatch(t, flagNames, slices.Collect(maps.Keys(groupOfFlag)), "update groupOfFlag")
}

// eachConfigurableFlag visits the flags that have a variable, and so a config key.
func eachConfigurableFlag(model *kong.Application, visit func(*kong.Flag)) {
	for _, node := range append([]*kong.Node{model.Node}, model.Children...) {
		for _, flag := range node.Flags {
			if len(flag.Envs) > 0 {
				visit(flag)
			}
		}
	}
}

func TestEveryEmptyVariableIsUnset(t *testing.T) {
	parse := func(command string) (grammar commands) {
		parser := newParser(&grammar)
		unsetEmptyVariables(parser.Model)
		_, err := parser.Parse([]string{command})
		require.NoError(t, err)
		return grammar
	}
	for _, command := range []string{"mcp", "serve", "gateway"} {
		want := parse(command)
		eachConfigurableFlag(newParser(&commands{}).Model, func(flag *kong.Flag) {
			for _, name := range flag.Envs {
				if os.Getenv(name) == "" {
					t.Setenv(name, "")
				}
			}
		})
		require.Equal(t, want, parse(command))
	}
}

func TestEveryPathKeyStartsFromTheConfigFilesFolder(t *testing.T) {
	dir := t.TempDir()
	eachConfigurableFlag(newParser(&commands{}).Model, func(flag *kong.Flag) {
		want := "name"
		if flag.Name != "config" && (flag.PlaceHolder == "FILE" || flag.PlaceHolder == "DIR") {
			want = filepath.Join(dir, "name")
		}
		got, err := setting{filepath.Join(dir, "config.yaml"), flag.Name, "name"}.resolve()
		require.NoError(t, err)
		require.Equal(t, want, got, flag.Name)
	})
}

func TestHowAPathInAConfigFileIsRead(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	resolve := func(path string) (string, error) {
		return setting{filepath.Join(dir, "config.yaml"), "radio", "replay:" + path}.resolve()
	}
	for path, want := range map[string]string{
		"~":         home,
		"~/a":       filepath.Join(home, "a"),
		"$HOME/a":   filepath.Join(home, "a"),
		"${HOME}/a": filepath.Join(home, "a"),
		"../a":      filepath.Join(filepath.Dir(dir), "a"),
		"c$/50%/a~": filepath.Join(dir, "c$", "50%", "a~"),
		home:        home,
	} {
		got, err := resolve(path)
		require.NoError(t, err)
		require.Equal(t, "replay:"+want, got)
	}
	for path, variable := range map[string]string{
		"$HOMES/a": "$HOMES", "/srv/${USER}/a": "${USER}", "~/$X": "$X", `%APPDATA%\a`: "%APPDATA%", "~ada/a": "~ada",
	} {
		_, err := resolve(path)
		require.ErrorContains(t, err, "has the variable "+variable)
	}
}

func TestANearMissOfTheConfigFileIsAnError(t *testing.T) {
	find := func(names ...string) (string, error) {
		dir := t.TempDir()
		for _, name := range names {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
		path, err := findConfig(dir)
		return filepath.Base(path), err
	}
	for _, name := range []string{
		"config.yaml.txt", "config.yml.yaml", "config.json", "Config.TOML", "config", ".config.yaml", "config,yaml",
		"settings.yaml", "gattkeeper.yml",
	} {
		_, err := find(name)
		require.ErrorContains(t, err, name+" is not read")
		found, err := find(name, "config.yml")
		require.ErrorContains(t, err, name+" is not read")
		require.Equal(t, "config.yml", found)
	}
	for _, name := range []string{"config.yaml~", "config.yaml.bak", "config.yaml.save", "config (1).yaml"} {
		_, err := find(name)
		require.ErrorContains(t, err, name+" is not read")
		_, err = find(name, "config.yaml")
		require.NoError(t, err)
	}
	_, err := find(".config.yaml.swp", "#config.yaml#", "config.work.yaml", "room.yaml", "gattkeeper.db", "gattkeeper.db-wal")
	require.NoError(t, err)

	// Whether the file system heeds letter case or not, the file is never ignored.
	found, err := find("Config.YAML")
	require.True(t, err != nil || found == "config.yaml")
}
