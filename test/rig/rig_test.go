// Package rig runs the tests in ./guest on the real Linux Bluetooth stack, in a virtual machine.
package rig

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func TestOnRealBlueZ(t *testing.T) {
	if testing.Short() {
		t.Skip("takes minutes")
	}
	testenv.Require(t, "qemu-system-x86_64", "cpio", "kmod", "apt-get", "flock")
	target := []string{"GOOS=linux", "GOARCH=amd64"}
	tests := testenv.Build(t, "guest.test", []string{"test", "-c", "-tags", "rigguest"}, "test/rig/guest", target...)

	output, err := exec.CommandContext(t.Context(), "bash", "vm/run", "-t", "540", "-f", tests, "-f", testenv.Gattkeeper(t, target...),
		"--", "guest.test", "-test.v", "-test.timeout", "480s").
		CombinedOutput()
	t.Logf("in the guest:\n%s", output)
	require.NoError(t, err)
	require.Contains(t, string(output), "--- PASS: TestContract")
	require.NotContains(t, string(output), "--- SKIP")
}
