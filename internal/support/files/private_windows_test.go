package files

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"
)

func TestWhatIsMadeIsClosedToOtherUsers(t *testing.T) {
	dir, file := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "capture")
	require.NoError(t, MakePrivateDir(filepath.Join(dir, "outputs")))
	require.NoError(t, Anywhere().Write(file, nil))
	for _, path := range []string{dir, file} {
		descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
		require.NoError(t, err)
		require.Regexp(t, `^D:[A-Z]*(\(A;[A-Z]*;\w+;;;(SY|LA|S-1-5-21-[\d-]+)\)){2}$`, descriptor.String())
	}
}
