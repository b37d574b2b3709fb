package desktop

import (
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

func consolesDir(dataDir string) string { return filepath.Join(dataDir, "consoles") }

// AnnounceConsole lets RunningConsole find this process's console. The announcement is a locked file, and the lock
// ends with the process. So a sign-in link never goes to a program that has taken over a dead process's port.
func AnnounceConsole(dataDir, origin string) (withdraw func()) {
	lock := flock.New(filepath.Join(consolesDir(dataDir), url.QueryEscape(origin)))
	// If either fails, `gattkeeper console` serves one of its own.
	_ = files.MakePrivateDir(consolesDir(dataDir))
	held, _ := lock.TryLock()
	return func() {
		_ = lock.Close()
		if held {
			_ = os.Remove(lock.Path())
		}
	}
}

// RunningConsole returns the origin of the newest console that is running, or "".
func RunningConsole(dataDir string) (origin string) {
	var newest time.Time
	announced, _ := os.ReadDir(consolesDir(dataDir)) // there may never have been one
	for _, file := range announced {
		probe := flock.New(filepath.Join(consolesDir(dataDir), file.Name()))
		dead, lockErr := probe.TryRLock()
		_ = probe.Close()
		if info, err := file.Info(); dead {
			_ = os.Remove(probe.Path())
		} else if lockErr == nil && err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
			origin, _ = url.QueryUnescape(file.Name())
		}
	}
	return origin
}
