package guardian

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// detached takes the guardian out of its parent's console, so that Ctrl-C does not reach it. It also takes it out of
// the parent's job, if the job allows that.
func detached() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
	var job windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	err := windows.QueryInformationJobObject(0, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&job)), uint32(unsafe.Sizeof(job)), nil)
	if err == nil && job.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0 {
		attributes.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
	return attributes
}

// HandOver starts a second guardian on this one's streams, and reports whether this one should now exit.
// That takes the guardian out of its parent's tree, which is what `taskkill /T` ends.
func HandOver() bool {
	const mark = "GATTKEEPER_GUARDIAN_HANDED_OVER"
	if os.Getenv(mark) != "" {
		return false
	}
	second := exec.CommandContext(context.Background(), os.Args[0], os.Args[1:]...)
	second.Env = append(os.Environ(), mark+"=1")
	second.Stdin, second.Stdout = os.Stdin, os.Stdout
	second.SysProcAttr = detached()
	return second.Start() == nil
}
