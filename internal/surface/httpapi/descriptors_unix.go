//go:build unix

package httpapi

import "syscall"

// descriptorLimit is how many files and sockets this process may have open. Go raises it to the hard limit at the start.
func descriptorLimit() int {
	const usual = 1024
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return usual
	}
	return int(min(limit.Cur, mostDescriptors))
}
