package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// launch is the command with which a client starts the server.
type launch struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// newLaunch uses full paths, since a client has its own PATH and working directory.
func newLaunch(req Request) (launch, error) {
	self, err := executable()
	if err != nil {
		return launch{}, err
	}
	args := []string{"mcp"}
	kind, file, _ := strings.Cut(req.Radio, ":")
	if strings.EqualFold(kind, "sim") || strings.EqualFold(kind, "replay") {
		args = append(args, "--radio", kind+":"+files.Anywhere().Abs(file))
	} else if req.Radio != "auto" && req.Radio != "" {
		args = append(args, "--radio", req.Radio)
	}
	if req.DataDir != "" {
		args = append(args, "--data-dir", req.DataDir)
	}
	if req.ConfigFile != "" {
		args = append(args, "--config", files.Anywhere().Abs(req.ConfigFile))
	}
	return launch{Command: self, Args: args}, nil
}

// executable returns a path to this program that will still work later.
func executable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(self, string(filepath.Separator)+"go-build") {
		return "", ble.Errorf(ble.ConfigError, "this binary is a temporary one, from `go run`").
			WithHint("Run `go install ./cmd/gattkeeper`, and then `gattkeeper setup`.")
	}
	// A package manager's link on the PATH survives an upgrade. The file that it points to may not.
	if onPath, err := exec.LookPath("gattkeeper"); err == nil {
		found, _ := os.Stat(onPath) // os.SameFile is false for a nil result
		running, _ := os.Stat(self)
		if os.SameFile(found, running) {
			return onPath, nil
		}
	}
	return self, nil
}

// plainWord matches a word that a shell needs no quotes for.
var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func (l launch) commandLine() string { return CommandLine(append([]string{l.Command}, l.Args...)) }

// CommandLine returns a command as one line, quoted for this system's shell.
func CommandLine(words []string) string {
	words = slices.Clone(words)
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
