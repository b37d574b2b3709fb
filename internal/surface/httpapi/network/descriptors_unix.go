//go:build unix

package network

import "syscall"

// descriptorLimit returns how many files and sockets this process may have open. The Go runtime has already raised that
// to the hard limit, when the process started.
func descriptorLimit() int {
	const usual = 1024
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return usual
	}
	return int(min(limit.Cur, maxDescriptors))
}
