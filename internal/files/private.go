package files

import (
	"os"
	"path/filepath"
)

// MakePrivateDir makes a folder, and any above it that are missing, for this user alone. One that exists is left as it is.
func MakePrivateDir(path string) error {
	var outermost string
	for dir := filepath.Clean(path); dir != outermost; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		outermost = dir
	}
	if err := os.MkdirAll(path, 0o700); err != nil || outermost == "" {
		return err
	}
	return keepPrivate(outermost)
}
