package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/adrg/xdg"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func defaultDir() string { return filepath.Join(xdg.ConfigHome, "gattkeeper") }

// findFile returns the config file in dir, or "" if there is none.
//
// It returns an error if dir has another file that looks like settings, because any limits in that file would be
// ignored without the owner knowing. The path is valid even then, so that a stop can use it.
func findFile(dir string) (path string, err error) {
	for _, name := range []string{"config.yaml", "config.yml"} {
		// A file that exists but cannot be read is chosen too, so that loading it says why.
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
		// Some file systems ignore letter case, and there Config.YAML is the same file as config.yaml.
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

// isMisnamedConfig is true of names such as config.yaml.txt and settings.json. It is false for config.work.yaml,
// which may be meant for --config. It is also false for gattkeeper.db, since on some systems the data directory is
// the same folder.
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
