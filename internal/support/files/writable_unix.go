//go:build unix

package files

import "golang.org/x/sys/unix"

// CheckWritable returns an error if files cannot be made in a folder, as on a disk that has become read-only. It
// writes nothing.
func CheckWritable(dir string) error { return unix.Access(dir, unix.W_OK) }
