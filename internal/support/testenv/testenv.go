// Package testenv gives tests the programs they need.
package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// Missing skips the test, except in CI, where nothing may be missing.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI lacks %s", what)
	}
	t.Skipf("needs %s", what)
}

// Require calls Missing unless every program is on the PATH.
func Require(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program)
		}
	}
}

// Build compiles a static program, stripped as in a release, with `go` and the given arguments, and returns its path.
func Build(t testing.TB, name string, command []string, pkg string, env ...string) string {
	t.Helper()
	dependOnSources(t)
	path := filepath.Join(t.TempDir(), name)
	command = append(command, "-ldflags=-s -w", "-o", path, "github.com/gattkeeper/gattkeeper/"+pkg)
	build := exec.CommandContext(t.Context(), "go", command...)
	build.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// dependOnSources lists the module's folders, which is how `go test` learns that a
// change to any of their files outdates a cached result.
func dependOnSources(t testing.TB) {
	_, here, _, _ := runtime.Caller(0)
	root := filepath.Join(here, "../../../..")
	require.NoError(t, filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "node_modules") && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	}))
}

// Gattkeeper builds the binary that users run.
func Gattkeeper(t testing.TB, env ...string) string {
	t.Helper()
	return Build(t, "gattkeeper", []string{"build"}, "cmd/gattkeeper", env...)
}
