// Package desktop opens the console in this machine's browser, and finds a console that is already running.
package desktop

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// opener returns the command that opens a URL, or nil on a machine with no screen.
func opener() []string {
	switch chosen, _, _ := strings.Cut(os.Getenv("BROWSER"), string(os.PathListSeparator)); {
	case chosen != "":
		return []string{chosen}
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}

// HasBrowser reports whether Open has anything to try.
func HasBrowser() bool { return opener() != nil }

// Open opens a URL in the browser. The browser gets none of this process's streams, which may be an MCP client's.
func Open(url string) error {
	words := append(opener(), url)
	command := exec.CommandContext(context.Background(), words[0], words[1:]...)
	if err := command.Start(); err != nil {
		return err
	}
	// Nothing waits for this goroutine, because the command may be the browser itself, which outlives this process.
	go func() { _ = command.Wait() }()
	return nil
}
