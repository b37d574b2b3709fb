package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

func TestEveryCommandAndGlobalFlagIsClassified(t *testing.T) {
	model := newParser(&commands{}).Model
	var forEveryCommand []string
	for _, flag := range model.Flags {
		if config.FlagSet(flag) == "" {
			forEveryCommand = append(forEveryCommand, flag.Name)
		} else {
			require.Contains(t, flagSets, config.FlagSet(flag), "the flagset tag of --%s", flag.Name)
		}
	}
	require.ElementsMatch(t, []string{"help", "version", "radio", "data-dir", "config"}, forEveryCommand,
		"a new global flag needs a flagset tag")
	for _, command := range model.Children {
		require.True(t, command.Tag.Has("uses"), "%s needs a uses tag", command.Name)
		require.Subset(t, flagSets, config.UsedSets(command), "the uses tag of %s", command.Name)
		require.Contains(t, []string{"", "works", "refused"}, command.Tag.Get("replay"), command.Name)
		for _, sub := range command.Children {
			require.False(t, sub.Tag.Has("uses"), "%s takes its uses tag from its parent", sub.Name)
		}
	}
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
		config.UnsetEmptyVariables(parser.Model)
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
	path := filepath.Join(dir, "config.yaml")
	parser := newParser(&commands{})
	parsed, err := kong.Trace(parser, []string{"--config", path})
	require.NoError(t, err)
	eachConfigurableFlag(parser.Model, func(flag *kong.Flag) {
		if flag.Name == "config" {
			return
		}
		for _, name := range flag.Envs {
			t.Setenv(name, "")
		}
		want := "name"
		if flag.PlaceHolder == "FILE" || flag.PlaceHolder == "DIR" {
			want = filepath.Join(dir, "name")
		}
		require.NoError(t, os.WriteFile(path, []byte(flag.Name+": name"), 0o600))
		var file config.File
		got, err := file.Resolve(parsed, nil, flag)
		require.NoError(t, err)
		require.NoError(t, file.Err())
		require.Equal(t, want, got, flag.Name)
	})
}

func TestNothingThatAllowsAWriteCanBeConfigured(t *testing.T) {
	keys := config.Keys(newParser(&commands{}).Model)
	require.Subset(t, keys, []string{"radio", "access", "public-url"})
	for _, guard := range []string{"allow-write", "confirm-device", "unlock"} {
		require.NotContains(t, keys, guard)
	}
}
