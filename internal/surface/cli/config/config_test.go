package config

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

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
		path, err := findFile(dir)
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
	_, err := find(
		".config.yaml.swp",
		"#config.yaml#",
		"config.work.yaml",
		"room.yaml",
		"gattkeeper.db",
		"gattkeeper.db-wal",
	)
	require.NoError(t, err)

	// Whether the file system heeds letter case or not, the file is never ignored.
	found, err := find("Config.YAML")
	require.True(t, err != nil || found == "config.yaml")
}

func readTextLeniently(t *testing.T, text string) map[string][]string {
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return readLeniently(path)
}

func TestALenientReadFindsAKeyDespiteMistakesElsewhere(t *testing.T) {
	for name, text := range map[string]string{
		"an unknown key":           "acess: none\ndata-dir: kept\n",
		"an unknown list below":    "data-dir: kept\nacess:\n  - none\n",
		"an open bracket":          "radio: [demo\ndata-dir: kept\n",
		"an indented key below":    "data-dir: kept\n  access: none\n",
		"the key itself indented":  "radio: demo\n\tdata-dir: kept\n",
		"the key under another":    "settings:\n  data-dir: kept\n",
		"a value on the next line": "radio: [demo\ndata-dir:\n  kept\n",
		"the key twice":            "data-dir: kept\ndata-dir: other\n",
		"a comment":                "radio: [\n# {data-dir: old}\nData_Dir: kept # new\n",
		"a byte order mark":        "\ufeffdata-dir: kept\r\nradio: [\r\n",
		"a Markdown fence":         "```yaml\ndata-dir: kept\n```\n",
		"JSON with an unknown key": `{"raido": "demo", "data-dir": "kept"}`,
		"JSON with no last brace":  `{"radio": "demo", "data-dir": "kept"`,
		"JSON with a comma less":   "{\n  \"radio\": \"demo\"\n  \"data-dir\": \"kept\",\n  \"access\": \"none\"\n}",
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, []string{"kept"}, readTextLeniently(t, text)["data-dir"])
		})
	}
}

func FuzzLenientRead(f *testing.F) {
	f.Add("\ufeffdata-dir: a\n  b: {server: c,")
	f.Fuzz(func(t *testing.T, text string) { require.NotNil(t, readTextLeniently(t, text)) })
}

func FuzzTimeLimit(f *testing.F) {
	f.Add("90s")
	f.Fuzz(func(t *testing.T, limit string) {
		length, _ := parseTimeLimit("limit", limit, time.Hour)
		require.True(t, length == 0 || length >= 10*time.Second && length <= time.Hour)
	})
}

func FuzzDeviceKeys(f *testing.F) {
	f.Add("a4-c1-38-00-00-01=231D39C1D7CC1AB1AEE224CD096DB932")
	f.Fuzz(func(t *testing.T, setting string) {
		keys, err := ParseDeviceKeys([]string{setting})
		if err != nil {
			require.EqualError(t, err, "device key 1 is not ADDRESS=KEY")
		}
		for id, key := range keys {
			require.Regexp(t, regexp.MustCompile(`^([0-9A-F]{2}:){5}[0-9A-F]{2}$`), id)
			require.Len(t, key, 16)
		}
	})
}
