package guardian

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps the parent's console, and its Ctrl-C, from reaching the guardian.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}
