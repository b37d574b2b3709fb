package files

import (
	"errors"

	"golang.org/x/sys/windows"
)

// keepPrivate does what a mode of 0600 or 0700 does elsewhere. What is later made in a folder inherits it.
func keepPrivate(path string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	// Full access for this user and the system, and nothing inherited from above.
	rights := "D:P(A;OICI;FA;;;" + user.User.Sid.String() + ")(A;OICI;FA;;;SY)"
	descriptor, err := windows.SecurityDescriptorFromString(rights)
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	const everyShare = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.WRITE_DAC|windows.READ_CONTROL, everyShare, nil,
		windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err == nil {
		const protectedList = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
		err = windows.SetKernelObjectSecurity(handle, protectedList, descriptor)
		err = errors.Join(err, windows.CloseHandle(handle))
	}
	// FAT has no permissions, and a share may not let them be changed.
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, windows.ERROR_ACCESS_DENIED) ||
		errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return nil
	}
	return err
}
