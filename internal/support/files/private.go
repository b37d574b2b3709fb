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
	// It is closed first, so that what is made in it inherits that.
	if outermost != "" {
		if err := os.MkdirAll(outermost, 0o700); err != nil {
			return err
		} else if err := keepPrivate(outermost); err != nil {
			return err
		}
	}
	return os.MkdirAll(path, 0o700)
}
