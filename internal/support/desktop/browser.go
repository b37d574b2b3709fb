// Package desktop brings the console before the person at this machine.
package desktop

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// opener is the command that takes a URL, or nil on a machine with no screen.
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

// Open gives the browser none of our streams, which may be an MCP client's.
func Open(url string) error {
	words := append(opener(), url)
	command := exec.CommandContext(context.Background(), words[0], words[1:]...)
	if err := command.Start(); err != nil {
		return err
	}
	// It may be the browser itself, which outlives us, so nothing waits for this.
	go func() { _ = command.Wait() }()
	return nil
}
