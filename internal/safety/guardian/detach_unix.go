//go:build unix

package guardian

import "syscall"

// detached gives the guardian a session of its own, which a signal to the parent's
// process group or terminal does not reach.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// HandOver does nothing here. Only Windows needs it.
func HandOver() bool { return false }
