//go:build unix

package files

import "golang.org/x/sys/unix"

// CheckWritable says why files cannot be made in a folder, such as a disk that has turned read-only. It writes nothing.
func CheckWritable(dir string) error { return unix.Access(dir, unix.W_OK) }
