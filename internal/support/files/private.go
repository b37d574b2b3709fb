package files

import (
	"os"
	"path/filepath"
)

// MakePrivateDir makes a folder, and any missing folders above it, for this user alone. An existing folder is left as
// it is.
func MakePrivateDir(path string) error {
	var outermost string
	for dir := filepath.Clean(path); dir != outermost; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		outermost = dir
	}
	// The outermost new folder is made private first, so that what is made in it inherits that.
	if outermost != "" {
		if err := os.MkdirAll(outermost, 0o700); err != nil {
			return err
		}
		if err := keepPrivate(outermost); err != nil {
			return err
		}
	}
	return os.MkdirAll(path, 0o700)
}
