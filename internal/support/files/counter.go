package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// MayExist is true unless the file is known to be absent.
func MayExist(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Length returns a file's length, or 0 if it is absent.
func Length(path string) (int64, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, Error(path, err)
	}
	return info.Size(), nil
}

// Append adds text to a private file in one write, and makes the file and its folder if they are missing.
func Append(path, text string) error {
	return Change(path, os.O_APPEND, func(file *os.File) error {
		_, err := file.WriteString(text)
		return err
	})
}

// Change opens a private file to write, with further flags, and makes it and its folder if they are missing.
func Change(path string, flags int, change func(*os.File) error) error {
	if err := MakePrivateDir(filepath.Dir(path)); err != nil {
		return Error(filepath.Dir(path), err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
	if err != nil {
		return Error(path, err)
	}
	if err := change(file); err != nil {
		_ = file.Close() // the first failure is the cause
		return Error(path, err)
	}
	return Error(path, file.Close())
}
