package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// pathKeys are the config keys whose whole value is a path.
var pathKeys = []string{"data-dir", "token-file", "evidence-dir", "tls-cert", "tls-key"}

// setting is one key of a config file and its value, as written there.
type setting struct {
	file, key, value string
}

// split divides the value into a prefix, such as "sim:", and a path. The path is "" if the value has none.
func (s setting) split() (prefix, path string) {
	if slices.Contains(pathKeys, s.key) {
		return "", s.value
	}
	kind, file, _ := strings.Cut(strings.TrimSpace(s.value), ":")
	if s.key == "radio" && (strings.EqualFold(kind, "sim") || strings.EqualFold(kind, "replay")) {
		return kind + ":", file
	}
	return "", ""
}

func (s setting) folder() string { return filepath.Dir(files.Anywhere().Abs(s.file)) }

// resolve returns the value with any path in it made absolute. The path then means the same place for every process,
// whatever its working directory and its environment.
func (s setting) resolve() (string, error) {
	prefix, path := s.split()
	if path == "" {
		return s.value, nil
	}
	const home = `^(?:~|\$HOME|\$\{HOME\})(?:[/\\]|$)`
	const variable = `\$[A-Za-z_]\w*|\$\{[^}]*\}|%[A-Za-z_]\w*%|^~[^/\\]+`
	homeSpelling := regexp.MustCompile(home).FindString(path)
	rest := path[len(homeSpelling):]
	if name := regexp.MustCompile(variable).FindString(rest); name != "" {
		return "", ble.Errorf(ble.ConfigError, "%s has the variable %s, which is not expanded",
			s.key, ble.CleanText(name)).
			WithHint("Write the full path, or begin it with ~/ for your home folder.")
	}
	switch {
	case homeSpelling != "":
		folder, err := os.UserHomeDir()
		if err != nil {
			return "", ble.Errorf(ble.ConfigError, "%s is in the home folder, and %w", s.key, err).
				WithHint("Write the full path.")
		}
		return prefix + filepath.Join(folder, rest), nil
	case filepath.IsAbs(path):
		return prefix + path, nil
	case os.IsPathSeparator(path[0]):
		// On Windows this is a full path that lacks only its drive.
		return prefix + filepath.VolumeName(s.folder()) + path, nil
	default:
		return prefix + filepath.Join(s.folder(), path), nil
	}
}

// twoMeanings returns the place that the path means, which starts from the config file's folder, and the place that
// it would mean if it started from the working directory. Both are "" if they are the same, or if there is no path.
func (s setting) twoMeanings() (meant, fromHere string) {
	prefix, path := s.split()
	if path == "" {
		return "", ""
	}
	resolved, _ := s.resolve() // a path with a variable in it resolves to ""
	meant = strings.TrimPrefix(resolved, prefix)
	fromHere = files.Anywhere().Abs(path)
	if s.key == "data-dir" {
		fromHere = kong.ExpandPath(path)
	}
	if meant == fromHere || sameFile(meant, fromHere) {
		return "", ""
	}
	return meant, fromHere
}

// oldDataDir returns the directory that data-dir would mean if it started from the working directory, as it did in
// version 0.1. It returns "" unless that is a different directory and it holds data.
func (s setting) oldDataDir() string {
	if s.key != "data-dir" {
		return ""
	}
	_, fromHere := s.twoMeanings()
	holds := func(name string) bool { return exists(filepath.Join(fromHere, name)) }
	contents := []string{"gattkeeper.db", "outputs", "profiles", "server.url"}
	if fromHere != "" && slices.ContainsFunc(contents, holds) {
		return fromHere
	}
	return ""
}

// checkWorkingDirectory refuses a path whose author seems to have expected it to start from the working directory.
func (s setting) checkWorkingDirectory() error {
	const rule = "A path in a config file starts from that file's folder. "
	meant, fromHere := s.twoMeanings()
	_, path := s.split()
	switch {
	case meant == "":
		return nil
	// It is refused even if both directories have data, since a stop or another process may have created the new one.
	case s.oldDataDir() != "":
		return ble.Errorf(ble.ConfigError, "data-dir means %s, but there is data in %s", meant, fromHere).
			WithHint(rule + "Write the full path of the directory that has your grants and profiles.")
	case s.key == "evidence-dir" && strings.Trim(path, `./\`) == "":
		return ble.Errorf(ble.ConfigError, "evidence-dir would let agents reach %s, and this file in it", meant).
			WithHint(rule + "Write a full path, or remove the key to have mcp use its working directory.")
	case s.key != "data-dir" && !exists(meant) && exists(fromHere):
		return ble.Errorf(ble.ConfigError, "%s means %s, which does not exist, though %s does",
			s.key, meant, fromHere).
			WithHint(rule + "Write the full path.")
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// sameFile reports whether two paths lead to one file or folder. It is false if either does not exist.
func sameFile(one, other string) bool {
	a, _ := os.Stat(one) // os.SameFile is false for a nil result
	b, _ := os.Stat(other)
	return os.SameFile(a, b)
}
